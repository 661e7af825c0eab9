"""Problems to compare conditional samplers on: known laws, and tables that scikit-learn ships."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import torch
from sklearn import datasets

from benchmarks.random_laws import RandomLaw
from vegan.metrics import EnergyScore, IntervalCoverage, SlicedWasserstein2

Law = Callable[[np.ndarray, np.random.Generator], np.ndarray]


@dataclass(frozen=True)
class Problem:
    """`target` is (conditions, outputs) held-out rows, or (conditions, n, outputs) true draws."""

    labels: pd.DataFrame
    outputs: pd.DataFrame
    conditions: pd.DataFrame
    target: np.ndarray

    @property
    def n(self) -> int:
        return self.target.shape[1] if self.target.ndim == 3 else 200

    def score(self, draws: np.ndarray) -> dict[str, float]:
        """Sliced W2 to a law, or the energy score on a table, in each output's spread."""
        scale = self.outputs.std().to_numpy()
        pair = [torch.tensor(each / scale).float() for each in (draws, self.target)]
        if self.target.ndim == 3:
            return {"error": SlicedWasserstein2()(*pair).item()}
        return {"error": EnergyScore()(*pair).item(), "coverage": IntervalCoverage()(*pair).item()}


def ripple(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A wave with heavy tails beside a skewed output. Only two of the labels matter."""
    tails = rng.standard_t(5, len(x)) * (0.1 + 0.1 * np.abs(x[:, 1]))
    return np.stack([np.sin(3 * x[:, 0]) + tails, rng.lognormal(0.3 * x[:, 1], 0.4)], 1)


def islands(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Three clusters in the plane, whose shares and angle follow the label."""
    island = (x * [-1, 0, 1] + rng.gumbel(size=(len(x), 3))).argmax(1)
    angle = 2 * np.pi * island / 3 + 0.3 * x[:, 0]
    return np.stack([np.cos(angle), np.sin(angle)], 1) + rng.normal(0, 0.1, (len(x), 2))


def walk(x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A path of 24 skewed steps, whose drift and roughness follow two labels."""
    steps = (rng.gamma(2, size=(len(x), 24)) - 2) * np.exp(0.3 * x[:, 1:])
    return (steps + np.tanh(x[:, :1]) * np.cos(np.arange(24) / 4)).cumsum(1)


def from_law(law: Law, labels: int, seed: int) -> Problem:
    rng = np.random.default_rng(seed)
    x, asked = rng.normal(size=(3000, labels)), rng.uniform(-1.5, 1.5, (20, labels))
    truth = law(asked.repeat(2000, 0), rng).reshape(20, 2000, -1)
    frames = (
        pd.DataFrame(v).add_prefix(p) for v, p in ((x, "x"), (law(x, rng), "y"), (asked, "x"))
    )
    return Problem(*frames, truth)


def random_problem(seed: int) -> Problem:
    law = RandomLaw(seed)
    return from_law(law, law.labels, seed)


def from_table(load: Callable, labels: list[str] | None, seed: int) -> Problem:
    """Without `labels`, every column but the target is one."""
    table = load(as_frame=True).frame.sample(frac=1, random_state=seed)
    labels = labels or list(table.columns.drop("target"))
    test, train = table[: len(table) // 4], table[len(table) // 4 :]
    outputs = table.columns.drop(labels)
    return Problem(train[labels], train[outputs], test[labels], test[outputs].to_numpy(float))


PROBLEMS: dict[str, Callable[[int], Problem]] = {
    "ripple": partial(from_law, ripple, 5),
    "islands": partial(from_law, islands, 1),
    "walk": partial(from_law, walk, 2),
    "diabetes": partial(from_table, datasets.load_diabetes, None),
    "tumours": partial(from_table, datasets.load_breast_cancer, ["mean radius", "target"]),
    "cultivars": partial(from_table, datasets.load_wine, ["alcohol", "target"]),
}
