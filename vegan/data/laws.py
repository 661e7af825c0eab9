"""Conditional laws whose truth is known."""

import math
from abc import ABC, abstractmethod

import torch
from torch import Tensor

from vegan.columns.kinds import Category, Number
from vegan.columns.schema import Schema


class Law(ABC):
    """Labels and outputs are encoded as `schema` says."""

    schema: Schema

    @abstractmethod
    def labels(self, rows: int, rng: torch.Generator) -> Tensor:
        """Random labels."""

    @abstractmethod
    def density(self, labels: Tensor) -> Tensor:
        """p(x), up to a constant."""

    @abstractmethod
    def grid(self, rows: int) -> Tensor:
        """Evenly likely labels, over which a mean stands for the expectation."""

    @abstractmethod
    def outputs(self, labels: Tensor, n: int, rng: torch.Generator) -> Tensor:
        """(rows, n, width) true draws."""


class Cube(Law):
    """Eq. 35: x ~ N(0, 1), and y = s(x)/2 + U([0, ½]^d), where s is the sigmoid."""

    CENTER, SCALE = 0.5, 0.18  # about the mean and the standard deviation of each output

    def __init__(self, dimension: int) -> None:
        self.dimension = dimension
        outputs = [
            Number(f"y{place}", "float64", self.CENTER, self.SCALE, 0.0, 1.0, 0.0, 1.0)
            for place in range(dimension)
        ]
        self.schema = Schema([Number("x", "float64", 0.0, 1.0, -4.0, 4.0)], outputs)

    def labels(self, rows: int, rng: torch.Generator) -> Tensor:
        return torch.randn(rows, 1, generator=rng)

    def density(self, labels: Tensor) -> Tensor:
        return (-labels[:, 0].square() / 2).exp()

    def grid(self, rows: int) -> Tensor:
        return torch.special.ndtri((torch.arange(rows)[:, None] + 0.5) / rows)

    def corner(self, labels: Tensor) -> Tensor:
        """s(x)/2, from which the paper's error L measures its norms."""
        return (labels.sigmoid() / 2 - self.CENTER) / self.SCALE

    def outputs(self, labels: Tensor, n: int, rng: torch.Generator) -> Tensor:
        offsets = torch.rand(len(labels), n, self.dimension, generator=rng)
        return self.corner(labels)[:, None] + offsets / (2 * self.SCALE)


class SixGaussians(Law):
    """The GOLD poster's 2-D example: six Gaussians of spread 0.5, in two classes of three.

    We place them evenly on a circle of radius 3, with the classes taking turns.
    """

    SPREAD, RADIUS, SCALE = 0.5, 3.0, 2.0

    def __init__(self) -> None:
        angles = (torch.arange(2)[:, None] + 2 * torch.arange(3)) * math.tau / 6
        self.centres = torch.stack([angles.cos(), angles.sin()], -1) * self.RADIUS / self.SCALE
        outputs = [Number(name, "float64", 0.0, self.SCALE, -5.0, 5.0) for name in ("y0", "y1")]
        self.schema = Schema([Category("label", [0, 1])], outputs)

    def labels(self, rows: int, rng: torch.Generator) -> Tensor:
        return torch.randint(2, (rows, 1), generator=rng).float()

    def density(self, labels: Tensor) -> Tensor:
        return torch.ones(len(labels))

    def grid(self, rows: int) -> Tensor:
        return torch.arange(rows)[:, None] % 2.0

    def outputs(self, labels: Tensor, n: int, rng: torch.Generator) -> Tensor:
        modes = torch.randint(3, (len(labels), n), generator=rng)
        noise = torch.randn(len(labels), n, 2, generator=rng) * self.SPREAD / self.SCALE
        return self.centres[labels.long(), modes] + noise
