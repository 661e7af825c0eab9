import math

import numpy as np
import pytest
import torch
from scipy.optimize import minimize_scalar

from vegan.maths import bounds
from vegan.maths.label_space import LabelSpace
from vegan.maths.losses import gradient_penalty
from vegan.maths.power_law import fit_power_law
from vegan.maths.vicinity import largest_gap, silverman_bandwidth


def least(function):
    found = minimize_scalar(lambda log: function(math.exp(log)), bounds=(-20, 20), method="bounded")
    return math.exp(found.x), found.fun


def test_theorem_4_by_hand():
    complexity = 4 * math.sqrt(2 * math.log(8)) + math.sqrt(2 * math.log(20))
    assert bounds.bound(9, 100, 4, 2, 6, delta=0.1) == pytest.approx(2 * (1.8 * complexity + 2))


def test_t_star_minimises_theorem_4_and_gives_corollary_1():
    constants = 5000, 16, 2.5, 30.0
    time, value = least(lambda time: bounds.bound(time, *constants))
    assert bounds.t_star(*constants) == pytest.approx(time, rel=1e-4)
    assert bounds.stopped_bound(*constants) == pytest.approx(value)


@pytest.mark.parametrize("dimensions", [1, 3])
def test_the_optimal_peak_gives_the_rates_of_corollary_2(dimensions):
    def optimum(rows):
        stopped = bounds.stopped_bound(rows, 4, 1, 1)
        peak, value = least(lambda peak: bounds.unblurred_bound(stopped, 2, peak, dimensions))
        assert bounds.optimal_peak(stopped, 2, dimensions) == pytest.approx(peak, rel=1e-4)
        return np.log10([value, peak ** (-1 / dimensions), bounds.t_star(rows, 4, peak, 1)])

    rate = bounds.error_exponent(dimensions)
    assert optimum(10**5) - optimum(10**4) == pytest.approx(
        [-rate, -rate, 1 / (3 + dimensions)], abs=1e-4
    )


def test_ccgans_rules_of_thumb():
    assert silverman_bandwidth(100_000, 1) == pytest.approx(0.106, abs=1e-3)
    labels = torch.tensor([[0.0], [0.1], [2.1], [2.0], [2.5]])
    assert largest_gap(LabelSpace((0,), (False,)), labels) == pytest.approx(1.9)
    corner = torch.tensor([[0.0, 0, 0], [1, 0, 1], [1, 3, 0]])
    assert largest_gap(LabelSpace((0, 0, 2), (False,) * 3), corner) == 3


def test_gradient_penalty_of_a_linear_critic():
    penalty = gradient_penalty(lambda y: y @ torch.tensor([3.0, 4.0]), *torch.randn(2, 5, 2))
    assert penalty.tolist() == pytest.approx([16] * 5)


def test_a_power_law_is_recovered_and_its_interval_covers():
    sizes, rng = np.repeat([1000, 4000, 16_000], 4), np.random.default_rng(0)
    assert fit_power_law(sizes, 3 * sizes**-0.4)[:2] == pytest.approx((3, 0.4))
    fits = [fit_power_law(sizes, sizes**-0.4 * rng.normal(1, 0.1, 12)) for _ in range(400)]
    assert np.mean([fit.alpha_low < 0.4 < fit.alpha_high for fit in fits]) == pytest.approx(
        0.95, abs=0.03
    )
