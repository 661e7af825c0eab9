"""Metrics of draws against one observed row a condition, shaped (conditions, outputs)."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric

from vegan.maths.scores import crps, energy_score, rank_levels
from vegan.maths.seeds import stream
from vegan.metrics.base import MeanOverConditions


class EnergyScore(MeanOverConditions):
    """E‖g − y‖ − E‖g − g'‖/2, which only the true law minimises."""

    def score(self, draws: Tensor, target: Tensor) -> Tensor:
        return energy_score(draws, target)


class CRPS(MeanOverConditions):
    """The continuous ranked probability score, as a mean over the outputs."""

    def score(self, draws: Tensor, target: Tensor) -> Tensor:
        return crps(draws, target)


class IntervalCoverage(MeanOverConditions):
    """The share of observed values inside the draws' central interval. It should equal `level`."""

    higher_is_better = None

    def __init__(self, level: float = 0.9, **options: Any) -> None:
        super().__init__(**options)
        self.level = level

    def score(self, draws: Tensor, target: Tensor) -> Tensor:
        levels = rank_levels(draws, target, stream("ties", int(self.count)))
        return (levels - 0.5).abs() <= self.level / 2


class SpreadSkill(Metric):
    """The draws' spread over the error of their mean: 1 is right, and near 0 is collapse."""

    full_state_update = False
    variance: Tensor
    error: Tensor

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.add_state("variance", torch.tensor(0.0), dist_reduce_fx="sum")
        self.add_state("error", torch.tensor(0.0), dist_reduce_fx="sum")

    def update(self, draws: Tensor, target: Tensor) -> None:
        # The mean of n draws has an error of its own, which the factor allows for.
        self.variance += draws.var(1).sum() * (1 + 1 / draws.shape[1])
        self.error += (draws.mean(1) - target).square().sum()

    def compute(self) -> Tensor:
        return (self.variance / self.error).sqrt()
