"""Metrics of draws against true draws, both shaped (conditions, draws, outputs)."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from vegan.maths.seeds import stream
from vegan.metrics.base import MeanOverConditions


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
