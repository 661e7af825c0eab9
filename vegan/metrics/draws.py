"""Metrics of draws, against one observed row for each condition or against true draws."""

from typing import Any

import numpy as np
import torch
from torch import Tensor
from torchmetrics import Metric

from vegan.maths.scores import crps, energy_score, rank_levels
from vegan.maths.seeds import stream


class MeanOverConditions(Metric):
    """The mean of whatever `score` returns, over all updates and all processes."""

    full_state_update = False
    higher_is_better: bool | None = False
    total: Tensor
    count: Tensor

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self.add_state("total", torch.tensor(0.0), dist_reduce_fx="sum")
        self.add_state("count", torch.tensor(0), dist_reduce_fx="sum")

    def score(self, draws: Tensor, target: Tensor) -> Tensor:
        raise NotImplementedError

    def update(self, draws: Tensor, target: Tensor) -> None:
        if draws.ndim != 3 or (len(draws), draws.shape[-1]) != (len(target), target.shape[-1]):
            raise ValueError(f"draws of shape {draws.shape} do not fit a target of {target.shape}")
        scores = self.score(draws, target)
        self.total += scores.sum()
        self.count += scores.numel()

    def compute(self) -> Tensor:
        return self.total / self.count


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


class Spread(MeanOverConditions):
    """Drawn over true standard deviation: 1 is right, and near 0 is collapse."""

    higher_is_better = None

    def score(self, draws: Tensor, target: Tensor) -> Tensor:
        return draws.std(1) / target.std(1)


class Wasserstein2(MeanOverConditions):
    """W2 by exact transport. Finite draws put a floor under it, a high one in many dimensions."""

    def score(self, draws: Tensor, target: Tensor) -> Tensor:
        import ot

        pairs = zip(_arrays(draws), _arrays(target), strict=True)
        # At POT's default limit on iterations it would only warn, and return a wrong value.
        squares = [ot.emd2([], [], ot.dist(a, b), numItermax=10**9) for a, b in pairs]
        return draws.new_tensor(squares).clamp(min=0).sqrt()


class SlicedWasserstein2(MeanOverConditions):
    """The root mean square of W2 along fixed random directions. A shift by v gives ‖v‖/√d."""

    def __init__(self, directions: int = 128, **options: Any) -> None:
        super().__init__(**options)
        self.directions = directions

    def score(self, draws: Tensor, target: Tensor) -> Tensor:
        axes = torch.randn(draws.shape[-1], self.directions, generator=stream("directions"))
        axes = (axes / axes.norm(dim=0)).to(draws)
        return _line_w2(draws @ axes, target @ axes)


class NormError(MeanOverConditions):
    """The paper's error L (Section 6): W2 between the laws of ‖y − s(x)/2‖.

    Give it draws and truth from which s(x)/2 has been subtracted. It sees a norm only, so read
    it beside sliced W2 and spread.
    """

    def score(self, draws: Tensor, target: Tensor) -> Tensor:
        return _line_w2(draws.norm(dim=-1, keepdim=True), target.norm(dim=-1, keepdim=True))


def _line_w2(draws: Tensor, target: Tensor) -> Tensor:
    """For each condition, the root mean square of each column's W2."""
    import ot

    # NumPy sorts far faster than POT's own argsort.
    pairs = zip(np.sort(_arrays(draws), 1), np.sort(_arrays(target), 1), strict=True)
    squares = [ot.wasserstein_1d(a, b, p=2, require_sort=False).mean() for a, b in pairs]
    return draws.new_tensor(squares).sqrt()


def _arrays(tensor: Tensor) -> np.ndarray:
    return tensor.detach().cpu().double().numpy()
