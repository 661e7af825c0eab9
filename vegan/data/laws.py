"""Conditional laws whose truth is known, and the data module that draws from them."""

import math
from abc import ABC, abstractmethod
from typing import Any, Literal

import torch
from torch import Tensor

from vegan.columns.kinds import Category, Number
from vegan.columns.schema import Schema
from vegan.data.source import Rows, Source
from vegan.data.vicinal import VicinalDataModule
from vegan.errors import InputError
from vegan.maths.seeds import stream

TEST_ROWS = 1000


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


class Synthetic(VicinalDataModule):
    """A known law, with its truth for scoring.

    Args:
        law: The VE-cGAN paper's sliding cube (Eq. 35), or the GOLD poster's six Gaussians.
        rows: N, the number of training rows.
        dimension: d_y, the cube's number of outputs.
    """

    def __init__(
        self,
        law: Literal["cube", "gaussians"] = "cube",
        rows: int = 1000,
        dimension: int = 4,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if law not in ("cube", "gaussians"):
            raise InputError(f"the law is 'cube' or 'gaussians', not {law!r}")
        if rows < 3 or dimension < 1:
            raise InputError("Synthetic needs at least 3 rows and 1 dimension")
        self.rows = rows
        self.law: Law = Cube(dimension) if law == "cube" else SixGaussians()

    def load(self, schema: Schema | None) -> Source:
        if schema and schema != self.law.schema:
            raise InputError("the model was trained on other columns than this law's")
        train, test = self._draw(self.rows, "train"), self._draw(TEST_ROWS, "test")
        return Source(
            self.law.schema,
            train,
            test,
            density=self.law.density(train.labels),
            name="the known law",
            test_name="a fresh draw",
        )

    def _draw(self, rows: int, purpose: str) -> Rows:
        rng = stream(self.seed, purpose, rows)
        labels = self.law.labels(rows, rng)
        return Rows(labels, self.law.outputs(labels, 1, rng)[:, 0])
