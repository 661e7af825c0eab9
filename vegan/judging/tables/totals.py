"""Totals over windows of time, which only draws whose errors persist can get right."""

from dataclasses import dataclass

import torch

from vegan.columns.kinds import Date
from vegan.columns.times import DAY, WEEK, YEAR
from vegan.judging.tables.accuracy import Accuracy
from vegan.judging.tables.trial import Trial, count
from vegan.maths.scores import rank_levels
from vegan.maths.seeds import stream
from vegan.sampling.timeline import moments, series_of

WINDOWS = {"day": DAY, "week": WEEK, "quarter": YEAR / 4, "year": YEAR}
LEAST_ROWS = 4  # in a window


@dataclass
class Totals:
    window: str
    metrics: dict[str, float]


def score_totals(trial: Trial, accuracy: Accuracy) -> Totals | None:
    """The share of real totals inside the paths' 90% band, and inside that of independent rows."""
    real, rows = accuracy.real, count(accuracy.real)
    names = [c.name for c in trial.plain.table.numbers if not isinstance(c, Date)]
    if trial.series is None or not names:
        return None
    times, series = moments(trial.schema, real), series_of(trial.series, real, rows)
    for window, length in WINDOWS.items():  # noqa: B007
        turns = ((times - times.min() // DAY * DAY) // length).long()
        windows, ids = (turns * (series.max() + 1) + series).unique(return_inverse=True)
        if len(windows) > 1 and rows >= LEAST_ROWS * len(windows):
            break
    else:
        return None
    target = torch.stack([real[name] for name in names], 1)
    drawn = torch.stack([accuracy.drawn[name] for name in names], 2).nan_to_num()
    drawn, rng = drawn * ~target.isnan()[:, None], stream("totals")
    shuffles = torch.rand(drawn.shape[:2], generator=rng).argsort(1)
    sums = [
        each.new_zeros(len(windows), *each.shape[1:]).index_add_(0, ids, each)
        for each in (target.nan_to_num(), drawn, drawn.take_along_dim(shuffles[..., None], 1))
    ]
    paths, alone = (
        ((rank_levels(each, sums[0], rng) - 0.5).abs() <= 0.45).double() for each in sums[1:]
    )
    # What happened is one path, so its figure varies as those of the drawn paths do.
    levels = (sums[1].argsort(1).argsort(1) + 0.5) / drawn.shape[1]
    error = ((levels - 0.5).abs() <= 0.45).double().mean((0, 2)).std().item()
    return Totals(
        window,
        {
            "windows": len(windows),
            "total_coverage90": paths.mean().item(),
            "total_coverage90_error": max(error, 0.3 / len(windows) ** 0.5),
            "independent_total_coverage90": alone.mean().item(),
        },
    )
