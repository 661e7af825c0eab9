"""torchmetrics Metrics. Draws are shaped (conditions, draws, outputs)."""

from vegan.metrics.capacity import FittingCapacity
from vegan.metrics.features import Coverage
from vegan.metrics.laws import NormError, SlicedWasserstein2, Spread, Wasserstein2
from vegan.metrics.rows import CRPS, EnergyScore, IntervalCoverage, SpreadSkill

__all__ = [
    "CRPS",
    "Coverage",
    "EnergyScore",
    "FittingCapacity",
    "IntervalCoverage",
    "NormError",
    "SlicedWasserstein2",
    "Spread",
    "SpreadSkill",
    "Wasserstein2",
]
