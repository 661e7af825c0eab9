"""Whether a table's numbers follow the seasons, or only wander."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd
from torch import Tensor

from vegan.columns.times import YEAR, Time

PERIODS = 24  # in a year
# The ratio of those differences from which a number wanders. Two years show a season more surely.
WANDERING, WANDERING_IN_TWO_YEARS = 1.2, 0.7


def without_false_season(parts: Sequence[Time], dates: Tensor, numbers: Tensor) -> list[Time]:
    """A date's parts, with the trend for the season if all (rows, columns) numbers wander.

    A number wanders if it differs more from a year before than from a quarter of a year before.
    A season would forecast it to repeat last year's course.
    """
    first, trended = parts[0], parts[0].period is None
    if all(part.period != YEAR for part in parts):
        return list(parts)
    periods = ((dates - first.start) * PERIODS / YEAR).long().numpy()
    means = pd.DataFrame(numbers.numpy()).groupby(periods).mean().reindex(range(periods.max() + 1))
    changes = means.diff(min(PERIODS, len(means) - 1)), means.diff(PERIODS // 4)
    yearly, quarterly = (each.var() if trended else (each**2).mean() for each in changes)
    if not (yearly > (WANDERING_IN_TWO_YEARS if trended else WANDERING) * quarterly).all():
        return list(parts)
    return [replace(first, period=None), *(p for p in parts if p.period not in (None, YEAR))]
