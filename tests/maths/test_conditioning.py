import pytest
import torch

from vegan.maths.conditioning import condition_mixture, systematic_resample


def conditioned(draws, given):
    rng, given = torch.Generator().manual_seed(0), torch.tensor([given] * len(draws)).double()
    draws, even = draws.double(), torch.zeros(draws.shape[:2])
    return condition_mixture(0 * draws, draws, given, even, rng).values


def test_a_gaussian_gives_the_regression_even_far_in_its_tail():
    draws = torch.randn(1500, 512, 2) @ torch.tensor([[1, 0.8], [0, 0.6]])
    for first in (0.5, 5.0):
        values = conditioned(draws, [first, torch.nan])
        assert values[:, 0].numpy() == pytest.approx(first, abs=1e-5)
        assert (values[:, 1].mean(), values[:, 1].std()) == pytest.approx(
            (0.8 * first, 0.6), abs=0.05
        )


def test_a_ring_keeps_both_its_branches():
    angles = torch.rand(1000, 512) * 2 * torch.pi
    second = conditioned(torch.stack([angles.cos(), angles.sin()], 2), [0.6, torch.nan])[:, 1]
    assert (second.abs() - 0.8).abs().mean() < 0.05
    assert (second > 0).double().mean() == pytest.approx(0.5, abs=0.06)


def test_resampling_gives_each_particle_its_share_to_within_one():
    weights = torch.rand(50, 6).softmax(1)
    counts = torch.nn.functional.one_hot(systematic_resample(weights, 40, torch.Generator()), 6)
    assert (counts.sum(1) - 40 * weights).abs().max() < 1
