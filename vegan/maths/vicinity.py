"""Vicinal estimation: how a label is blurred, by how much, and how two labels overlap."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from vegan.maths.devices import beside
from vegan.maths.label_space import LabelSpace

MAX_LINKED_LABELS = 20_000


def paper_bandwidth(rows: int, dimensions: int = 1, constant: float = 0.4) -> float:
    """The rate N^(−1/(6+2·d_x)) behind Corollary 2, with the constant of Section 6.

    >>> paper_bandwidth(256)
    0.2
    """
    return constant * rows ** (-1 / (6 + 2 * dimensions))


@dataclass(frozen=True)
class Vicinity(ABC):
    """The auxiliary distribution q_x of Eq. 8. Classes are never blurred, and angles wrap.

    `bandwidth` is in encoded units: standard deviations of a number, radians of an angle.
    """

    VOLUME: ClassVar[float]  # of the kernel in one dimension, at unit bandwidth and height

    space: LabelSpace
    bandwidth: float | Tensor

    @property
    def peak(self) -> float:
        """‖q̃‖∞ of Eq. 11."""
        return float(self.VOLUME * self.bandwidth) ** -self.space.continuous

    @abstractmethod
    def _noise(self, shape: torch.Size, rng: torch.Generator | None) -> Tensor:
        """Draws from the kernel at unit bandwidth."""

    @abstractmethod
    def _density(self, gaps: Tensor) -> Tensor:
        """The kernel at gaps shaped (columns, ...), scaled to peak at 1."""

    @abstractmethod
    def _overlap(self, gaps: Tensor) -> Tensor:
        """The kernel convolved with itself, likewise."""

    def perturb(self, labels: Tensor, rng: torch.Generator | None = None) -> Tensor:
        """Algorithm 1: x' ~ q_x."""
        steps = self._noise(labels.shape, rng) * (torch.tensor(self.space.classes) == 0)
        moved = labels + self.bandwidth * beside(labels, steps)
        return torch.where(beside(labels, self.space.periodic), moved % math.tau, moved)

    def weights(self, auxiliary: Tensor, labels: Tensor) -> Tensor:
        """q_x(x') up to a constant, shaped (..., auxiliary labels, labels)."""
        return self._density(self.space.gaps(auxiliary, labels))

    def draw_back(
        self, auxiliary: Tensor, candidates: Tensor, rng: torch.Generator | None = None
    ) -> Tensor:
        """Algorithm 2: for each x', one of its (rows, k, columns) candidates, by Eq. 10.

        Let the label that x' came from be one candidate, and the others be random training labels.
        The pick then has exactly the law of that label given x', whatever the label density.
        """
        weights = self.weights(auxiliary[:, None], candidates)[:, 0]
        return candidates.take_along_dim(pick(weights, rng)[:, None, None], 1)[:, 0]

    def pair_weights(self, labels: Tensor) -> Tensor:
        """The exact critic's K for (..., rows, columns) labels, with a zero diagonal.

        The overlap of two vicinities alone would weight labels by their squared density, which
        starves rare ones. Dividing by the root of both densities gives about ρ = p̃.
        """
        overlap = self._overlap(self.space.gaps(labels, labels))
        root = overlap.sum(-1).clamp_(min=1).rsqrt_()
        weights = overlap.mul_(root[..., :, None]).mul_(root[..., None, :])
        weights.diagonal(dim1=-2, dim2=-1).zero_()
        return weights


class Gaussian(Vicinity):
    """q_x = N(x, σ²I), where σ is the bandwidth."""

    VOLUME = math.sqrt(math.tau)

    def _noise(self, shape: torch.Size, rng: torch.Generator | None) -> Tensor:
        return torch.randn(shape, generator=rng)

    def _density(self, gaps: Tensor) -> Tensor:
        return _decay(gaps.square_().sum(0) / (2 * self.bandwidth**2))

    def _overlap(self, gaps: Tensor) -> Tensor:
        return _decay(gaps.square_().sum(0) / (4 * self.bandwidth**2))


class Box(Vicinity):
    """q_x is uniform on x + [−κ, κ]^d, where κ is the bandwidth."""

    VOLUME = 2.0

    def _noise(self, shape: torch.Size, rng: torch.Generator | None) -> Tensor:
        return 2 * torch.rand(shape, generator=rng) - 1

    def _density(self, gaps: Tensor) -> Tensor:
        # The margin keeps a label inside its own box after rounding.
        return (gaps.amax(0) <= self.bandwidth + 1e-6).float()

    def _overlap(self, gaps: Tensor) -> Tensor:
        return (1 - gaps / (2 * self.bandwidth)).clamp_(min=0).prod(0)


VICINITIES: dict[str, type[Gaussian] | type[Box]] = {"gaussian": Gaussian, "box": Box}


def pick(weights: Tensor, rng: torch.Generator | None = None) -> Tensor:
    """One column of each row, in proportion to the weights. Far faster than `multinomial`."""
    total = weights.cumsum(-1)
    level = beside(total, 1 - torch.rand(len(weights), 1, generator=rng)) * total[:, -1:]
    return torch.searchsorted(total, level)[:, 0]


def _decay(exponent: Tensor) -> Tensor:
    """exp(−exponent), cut to zero before it reaches subnormal numbers, which are very slow."""
    return F.threshold(exponent.clamp_(max=30).neg_().exp_(), 1e-12, 0.0)


def silverman_bandwidth(rows: int, dimensions: int) -> float:
    """CcGAN's σ (Ding et al., 2023), for standardised labels. With one, it is 1.06·N^(−1/5)."""
    return (4 / (dimensions + 2) / rows) ** (1 / (dimensions + 4))


def largest_gap(space: LabelSpace, labels: Tensor) -> float:
    """The longest edge of the labels' minimum spanning tree, classes aside.

    On a line, that is the largest gap between neighbours. Distances are along the widest column,
    as a box vicinity measures them.
    """
    points = (labels * (torch.tensor(space.classes) == 0))[:MAX_LINKED_LABELS].unique(dim=0)
    reach, linked = torch.full((len(points),), math.inf), torch.zeros(len(points))
    newest, longest = 0, 0.0
    for _ in range(len(points) - 1):
        linked[newest] = math.inf
        reach = torch.minimum(reach, space.gaps(points[newest, None], points).amax(0)[0])
        newest = int((reach + linked).numpy().argmin())
        longest = max(longest, float(reach[newest]))
    return longest
