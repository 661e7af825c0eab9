"""A vicinal batch."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import torch
from torch import Tensor

from vegan.maths.devices import beside
from vegan.maths.seeds import stream
from vegan.maths.vicinity import Vicinity

CANDIDATES = 64


@dataclass
class Batch:
    """Real rows with their raw labels, and perturbed labels that are drawn when first read.

    The rows are in `members` equal blocks, one for each network of an ensemble.

    Attributes:
        number: How many batches came before it in the run.
        seed: The seed of the perturbed labels, which differs between processes.
        pool: Where some rows are unlabelled, the outputs of as many rows again, labelled or not.
        pool_labels: The pool's labels, with NaN where a label is unknown or hidden.
        observed: Where the table has missing values, 1 for each output that is there and 0 for the
            others, which are 0 in `outputs` too.
    """

    labels: Tensor
    outputs: Tensor
    vicinity: Vicinity
    members: int = 1
    number: int = 0
    seed: int = 0
    pool: Tensor | None = None
    pool_labels: Tensor | None = None
    observed: Tensor | None = None

    @cached_property
    def fake_labels(self) -> Tensor:
        """The labels of the step's draws: the rows' own, unless `draw` sets others."""
        return self.labels

    @cached_property
    def auxiliary(self) -> Tensor:
        """Algorithm 1: x' ~ q_x, which is all that a learned critic sees of the label."""
        return self.vicinity.perturb(self.labels, stream(self.seed, "perturb", self.number))

    @cached_property
    def generator_labels(self) -> Tensor:
        """Algorithm 2: x ~ q̃_x', for the generator. Given x', it has the law of `labels`."""
        rng = stream(self.seed, "draw back", self.number)
        rows = len(self.labels)
        block = rows // self.members
        own = torch.arange(rows)[:, None]
        offsets = torch.randperm(block - 1, generator=rng)[: CANDIDATES - 1] + 1
        candidates = own - own % block + (own + torch.cat([offsets.new_zeros(1), offsets])) % block
        candidates = self.labels[beside(self.labels, candidates)]
        return self.vicinity.draw_back(self.auxiliary, candidates, rng)

    def by_member(self, rows: Tensor) -> Tensor:
        return rows.unflatten(0, (self.members, -1))

    def with_rows(self, index: Tensor) -> "Batch":
        rows = {"labels": self.labels, "outputs": self.outputs, "observed": self.observed}
        taken: dict[str, Any] = {k: v[index] for k, v in rows.items() if v is not None}
        return replace(self, **taken)

    def masked(self, draws: Tensor) -> Tensor:
        """(rows, ..., width) draws, set to 0 where their rows' values are missing."""
        if self.observed is None:
            return draws
        return draws * self.observed.view(len(draws), *[1] * (draws.ndim - 2), -1)

    def to(self, device: torch.device | str, non_blocking: bool = False) -> "Batch":
        tensors = {name: value for name, value in vars(self).items() if isinstance(value, Tensor)}
        moved = replace(self)
        vars(moved).update({k: v.to(device, non_blocking=non_blocking) for k, v in tensors.items()})
        return moved
