"""torchmetrics Metrics. Draws are shaped (conditions, draws, outputs)."""

from vegan.metrics.capacity import FittingCapacity
from vegan.metrics.draws import (
    CRPS,
    EnergyScore,
    IntervalCoverage,
    NormError,
    SlicedWasserstein2,
    Spread,
    SpreadSkill,
    Wasserstein2,
)
from vegan.metrics.features import Coverage
