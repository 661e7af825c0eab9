"""The one-dimensional laws behind the chain."""

import numpy as np
import pytest
import torch
from scipy import stats

from vegan.maths.binned_mixture import BinnedMixture
from vegan.maths.curvature import curved_dependence
from vegan.maths.knots import fit_knots, spread_edges

EDGES, FACTORS = [-3.0, -1.0, 0.5, 0.5, 3.0], [1.0, 4.0, 9.0, 0.25]
WEIGHTS, LOCATIONS, RATES = [0.3, 0.7], [-1.0, 1.0], [4.0, 1.5]


def law(rows):
    parts = (
        torch.tensor(each)[None, :, None].expand(1, -1, rows)
        for each in (WEIGHTS, LOCATIONS, RATES, FACTORS)
    )
    return BinnedMixture(*parts, torch.tensor([EDGES]))


def naive_cdf(points):
    def mixture(x):
        return sum(
            w * stats.logistic.cdf(x, m, 1 / r)
            for w, m, r in zip(WEIGHTS, LOCATIONS, RATES, strict=True)
        )

    def mass(x):
        bins = zip(FACTORS, EDGES, EDGES[1:], strict=False)
        return sum(f * (mixture(np.clip(x, a, b)) - mixture(a)) for f, a, b in bins)

    return mass(np.asarray(points)) / mass(EDGES[-1])


def test_a_cells_probability_is_the_naive_one_however_narrow():
    low = torch.tensor([[-3.0, -0.5, 2.0, 0.5]])
    high = low + torch.tensor([2.0, 1e-4, 1e-4, 2.5])
    expected = naive_cdf(high.double()) - naive_cdf(low.double())
    np.testing.assert_allclose(law(4).log_probability(low, high).exp(), expected, rtol=1e-3)


def test_draws_follow_that_law():
    draws = law(20_000).draw(torch.rand(1, 20_000))[0]
    assert stats.kstest(draws.numpy(), naive_cdf).statistic < 0.012


def test_knots_keep_frequent_values_with_their_shares_and_no_rare_one():
    rare = np.random.default_rng(0).normal(size=700)
    values, levels = fit_knots(np.r_[rare, [0.0] * 295, [9.0] * 5], 256)
    assert np.ptp(levels[values == 0]) == pytest.approx(0.295)
    assert np.ptp(levels[values == 9]) == pytest.approx(0.005)
    assert not np.isin(values, rare).any()
    edges = levels[spread_edges(values, levels, 5)]
    assert set(levels[values == 0]) <= set(edges)


def test_knots_leave_a_gap_between_clusters_empty():
    rng = np.random.default_rng(0)
    values, levels = fit_knots(np.r_[rng.random(330), 5 + rng.random(670)], 256)
    assert np.interp([1, 5], values, levels) == pytest.approx([0.33, 0.33], abs=1e-9)


def test_a_curve_between_outputs_is_told_from_a_line_and_from_a_curve_in_the_label():
    x, a, b = torch.randn(3, 1500, 1)
    straight = torch.cat([a + (2 * x).sin(), a + 0.3 * b + x**2], 1)
    assert curved_dependence(x, straight) < 0.05
    assert curved_dependence(x, torch.cat([a + x, a**2 + 0.3 * b], 1)) > 0.3
