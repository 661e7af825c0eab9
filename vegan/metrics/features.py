"""Distances between two sets of feature vectors. Fréchet's and the kernel one are torchmetrics'."""

import warnings
from typing import Any

import torch
from torch import Tensor, nn
from torchmetrics import Metric
from torchmetrics.image.fid import FrechetInceptionDistance
from torchmetrics.image.kid import KernelInceptionDistance
from torchmetrics.utilities import dim_zero_cat

from vegan.maths.seeds import seeded

KERNEL_SUBSETS, KERNEL_ROWS = 10, 1000


class Coverage(Metric):
    """The share of real rows with a draw as near as their k-th real neighbour (Naeem et al., 2020).

    >>> coverage = Coverage(neighbours=1)
    >>> coverage.update(torch.tensor([[0.0], [1.0], [8.0], [9.0]]), real=True)
    >>> coverage.update(torch.tensor([[0.5]]), real=False)
    >>> coverage.compute()
    tensor(0.5000)
    """

    full_state_update = False
    higher_is_better = True
    real: list[Tensor]
    drawn: list[Tensor]

    def __init__(self, neighbours: int = 5, **options: Any) -> None:
        super().__init__(**options)
        self.neighbours = neighbours
        for name in ("real", "drawn"):
            self.add_state(name, [], dist_reduce_fx="cat")

    def update(self, features: Tensor, real: bool) -> None:
        (self.real if real else self.drawn).append(features)

    def compute(self) -> Tensor:
        real, drawn = dim_zero_cat(self.real), dim_zero_cat(self.drawn)
        reach = torch.cdist(real, real).kthvalue(min(self.neighbours + 1, len(real))).values
        return (torch.cdist(real, drawn).amin(1) <= reach).float().mean()


def compare_features(drawn: Tensor, real: Tensor) -> dict[str, float]:
    """`frechet`, `kernel` and `coverage`, for two (rows, features) sets of at least 2 rows."""
    given: Any = nn.Identity()
    given.num_features = real.shape[1]
    subset = min(len(drawn), len(real), KERNEL_ROWS)
    with warnings.catch_warnings(action="ignore"):  # that it keeps the features
        kernel = KernelInceptionDistance(given, KERNEL_SUBSETS, subset, sync_on_compute=False)
    metrics: dict[str, Metric] = {
        "frechet": FrechetInceptionDistance(given, sync_on_compute=False),
        "kernel": kernel,
        "coverage": Coverage(sync_on_compute=False),
    }
    figures = {}
    for name, metric in metrics.items():
        metric.update(real.double(), real=True)
        metric.update(drawn.double(), real=False)
        with seeded("subsets"):
            value = metric.compute()
        figures[name] = float(value[0] if name == "kernel" else value)
    return figures
