import math

import pytest
import torch
from scipy.stats import ks_2samp

from vegan.data import Batch
from vegan.maths.label_space import LabelSpace
from vegan.maths.vicinity import Box, Gaussian, paper_bandwidth

LINE = LabelSpace((0,), (False,))
MIXED = LabelSpace((0, 0, 3), (False, True, False))


def test_bandwidth_follows_the_papers_rate():
    assert paper_bandwidth(1000) == pytest.approx(0.4 * 1000 ** (-1 / 8))
    assert paper_bandwidth(1000, 3) == pytest.approx(0.4 * 1000 ** (-1 / 12))


@pytest.mark.parametrize(("kernel", "spread"), [(Gaussian, 0.3), (Box, 0.3 / 3**0.5)])
def test_perturbing_blurs_numbers_wraps_angles_and_keeps_classes(kernel, spread):
    moved = kernel(MIXED, 0.3).perturb(torch.tensor([[1.0, 0.0, 2.0]]).repeat(20_000, 1))
    assert moved[:, 0].std() == pytest.approx(spread, rel=0.02)
    assert 0 <= moved[:, 1].min() < moved[:, 1].max() <= math.tau
    assert (moved[:, 1] > math.pi).float().mean() == pytest.approx(0.5, abs=0.02)
    assert moved[:, 2].eq(2).all()


@pytest.mark.parametrize("kernel", [Gaussian, Box])
def test_both_sides_see_one_law_of_a_skewed_label(kernel):
    labels = torch.empty(40_000, 1).exponential_()
    batch = Batch(labels, labels, kernel(LINE, 0.6))
    low = batch.auxiliary[:, 0] < 0.3
    real, generated = labels[low, 0], batch.generator_labels[low, 0]
    assert ks_2samp(real, generated).pvalue > 0.01
    assert (real == generated).float().mean() < 0.2
    # The same test rejects the shortcut of adding noise a second time.
    assert ks_2samp(real, batch.vicinity.perturb(batch.auxiliary)[low, 0]).pvalue < 1e-10


def test_labels_are_drawn_back_within_a_class_and_a_member():
    labels = torch.stack([torch.arange(40.0) / 1000, torch.zeros(40), torch.arange(40.0) % 3], 1)
    back = Batch(labels, labels, Gaussian(MIXED, 0.3), members=2).generator_labels
    assert back[:, 2].equal(labels[:, 2])
    assert back[:20, 0].max() < back[20:, 0].min()


@pytest.mark.parametrize("kernel", [Gaussian, Box])
def test_pair_weights_are_the_overlap_over_the_roots_of_the_densities(kernel):
    vicinity, labels = kernel(LINE, 0.5), torch.randn(12, 1)
    density = vicinity.weights(torch.linspace(-6, 6, 24_001)[:, None], labels)
    overlap = density.T @ density
    overlap /= overlap.diagonal().mean()
    expected = (overlap / overlap.sum(0).outer(overlap.sum(0)).sqrt()).fill_diagonal_(0)
    torch.testing.assert_close(vicinity.pair_weights(labels), expected, atol=2e-3, rtol=0)


def test_pairs_meet_across_the_wrap_but_not_across_classes():
    labels = torch.tensor([[0, 0.05, 1], [0, math.tau - 0.05, 1], [0, 0.05, 2], [0, 3, 1]])
    weights = Gaussian(MIXED, 0.2).pair_weights(labels)[0]
    assert weights[1] > 0.4
    assert weights[2:].eq(0).all()
