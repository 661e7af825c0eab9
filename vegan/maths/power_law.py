"""The paper's fit of an error against the number of rows."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats


class PowerLaw(NamedTuple):
    L0: float
    alpha: float
    alpha_low: float
    alpha_high: float


def fit_power_law(sizes: ArrayLike, errors: ArrayLike) -> PowerLaw:
    """log L̄ = log L̄₀ − α·log N (Section 6), where L̄ is the mean of the runs at each size.

    The 95% interval carries the spread over seeds through the fit, with Student's t. It is NaN
    where a size has one run.
    """
    distinct = np.unique(sizes)
    runs = [np.asarray(errors)[np.asarray(sizes) == size] for size in distinct]
    x, y = np.log(distinct), np.log([each.mean() for each in runs])
    weights = (x - x.mean()) / np.square(x - x.mean()).sum()
    alpha, margin = -float(weights @ y), math.nan
    if min(map(len, runs)) > 1:
        variances = [each.var(ddof=1) / len(each) / each.mean() ** 2 for each in runs]
        freedom = sum(len(each) - 1 for each in runs)
        margin = stats.t.ppf(0.975, freedom) * math.sqrt(weights**2 @ variances)
    return PowerLaw(math.exp(y.mean() + alpha * x.mean()), alpha, alpha - margin, alpha + margin)
