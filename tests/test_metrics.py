import math

import pytest
import torch

from vegan import metrics


def test_energy_score_and_crps_of_a_normal_at_its_mean():
    draws, observed = torch.randn(500, 200, 1), torch.zeros(500, 1)
    expected = (math.sqrt(2) - 1) / math.sqrt(math.pi)
    assert metrics.EnergyScore()(draws, observed) == pytest.approx(expected, abs=0.005)
    assert metrics.CRPS()(draws, observed) == pytest.approx(expected, abs=0.005)


def test_energy_score_in_two_dimensions_is_unbiased_with_few_draws():
    score = metrics.EnergyScore()(torch.randn(100_000, 3, 2), torch.randn(100_000, 2))
    assert score == pytest.approx(math.sqrt(math.pi) / 2, abs=0.01)


def test_coverage_of_draws_half_as_wide_as_the_truth():
    covered = metrics.IntervalCoverage(0.9)(torch.randn(5000, 400, 1) / 2, torch.randn(5000, 1))
    assert covered == pytest.approx(math.erf(1.645 / 2 / math.sqrt(2)), abs=0.02)


def test_coverage_is_right_for_whole_numbers():
    values = torch.poisson(torch.full((10_000, 51, 1), 0.5))
    assert metrics.IntervalCoverage()(values[:, 1:], values[:, 0]) == pytest.approx(0.9, abs=0.01)


def test_spreads():
    draws = torch.randn(2000, 200, 2) / 2
    assert metrics.Spread()(draws, torch.randn(2000, 200, 2)) == pytest.approx(0.5, abs=0.01)
    assert metrics.SpreadSkill()(draws, torch.randn(2000, 2)) == pytest.approx(0.5, abs=0.02)


def test_transport_distances_of_a_shift():
    points, shift = torch.randn(2, 100, 4), torch.tensor([3.0, 0, 4, 0])
    assert metrics.Wasserstein2()(points + shift, points) == pytest.approx(5, rel=1e-4)
    assert metrics.SlicedWasserstein2(4000)(points + shift, points) == pytest.approx(2.5, rel=0.03)


def test_the_papers_error_compares_norms_alone():
    directions = torch.nn.functional.normalize(torch.randn(2, 3, 5000, 6), dim=-1)
    radii = torch.linspace(0, 1, 5000)[:, None]
    error = metrics.NormError()(2 * radii * directions[0], radii * directions[1])
    assert error == pytest.approx(1 / math.sqrt(3), abs=1e-3)


def test_updates_of_unequal_size_are_pooled():
    draws, observed, metric = torch.randn(10, 5, 2), torch.randn(10, 2), metrics.CRPS()
    metric.update(draws[:1], observed[:1])
    metric.update(draws[1:], observed[1:])
    assert metric.compute() == pytest.approx(metrics.CRPS()(draws, observed).item())


def test_mismatched_shapes_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        metrics.CRPS()(torch.randn(10, 5, 2), torch.randn(10, 1))
