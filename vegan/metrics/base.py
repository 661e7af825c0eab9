"""What most metrics share."""

from typing import Any

import torch
from torch import Tensor
from torchmetrics import Metric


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
