"""Batches whose auxiliary labels follow a chosen law ρ (Eq. 17), in place of the labels' own."""

import math
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from vegan.data.batch import Batch
from vegan.maths.seeds import stream
from vegan.maths.vicinity import Vicinity, pick

REFERENCE_ROWS = 4096


@dataclass(frozen=True)
class Rho:
    """Numbers are N(0, 1), or uniform over their range. Angles and classes are always uniform.

    Attributes:
        labels: Every row's labels.
        density: p(x) at each of them, up to a constant.
    """

    law: Literal["normal", "uniform"]
    labels: Tensor
    density: Tensor

    def redraw(self, batch: Batch, index: Tensor) -> Batch:
        """Draw x' ~ ρ, then a real row and the generator's label, each by q̃_x'(x_i)/p(x_i).

        The batch, whose row numbers are `index`, is the pool that they are drawn from.
        """
        rng = stream(batch.seed, "rho", batch.number)
        pool = batch.by_member(batch.labels)
        auxiliary = batch.by_member(self._sample(batch.vicinity, len(batch.labels), rng))
        weights = batch.vicinity.weights(auxiliary, pool)
        if (empty := weights.amax(-1, keepdim=True) == 0).any():
            # No row is near this x', so one of the pool's own labels stands in.
            auxiliary = torch.where(empty, pool, auxiliary)
            weights = batch.vicinity.weights(auxiliary, pool)
        weights = (weights / batch.by_member(self.density[index])[:, None]).flatten(0, 1)
        rows = torch.arange(len(weights))
        real, generated = (rows - rows % pool.shape[1] + pick(weights, rng) for _ in range(2))
        drawn = batch.with_rows(real)
        drawn.auxiliary, drawn.generator_labels = auxiliary.flatten(0, 1), batch.labels[generated]
        return drawn

    def _sample(self, vicinity: Vicinity, rows: int, rng: torch.Generator) -> Tensor:
        space = vicinity.space
        uniform = torch.rand(rows, len(space.classes), generator=rng)
        if self.law == "normal":
            numbers = torch.randn(uniform.shape, generator=rng)
        else:
            numbers = torch.lerp(self.labels.amin(0), self.labels.amax(0), uniform)
        classes = torch.tensor(space.classes)
        others = torch.where(torch.tensor(space.periodic), math.tau * uniform, numbers)
        return torch.where(classes > 0, (uniform * classes).floor(), others)


def estimate_density(labels: Tensor, vicinity: Vicinity) -> Tensor:
    """A kernel estimate of p(x) at each label, up to a constant."""
    reference = labels[torch.randperm(len(labels), generator=stream("density"))[:REFERENCE_ROWS]]
    sums = [vicinity.weights(part, reference).sum(1) for part in labels.split(256)]
    return torch.cat(sums).clamp(min=1)
