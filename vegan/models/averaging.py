"""Copies that follow the generator: its EMA, and the best state of that EMA."""

import copy
from typing import Self

import torch
from torch import Tensor, nn

from vegan.nets.generator import Generator

# A later state wins unless it is worse than the lowest by this many standard errors. Its rate is
# lower and its average longer, which a few noisy rows cannot see.
TOLERANCE = 0.7
# A run that passes over its rows fewer times than this can hardly overfit, so it tolerates more.
FEW_EPOCHS = 40


class FrozenCopy(nn.Module):
    """A copy of a generator that takes no gradients and stays in `eval` mode."""

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.generator = copy.deepcopy(generator).requires_grad_(False).eval()

    def train(self, mode: bool = True) -> Self:
        return super().train(False)


class EMA(FrozenCopy):
    @torch.no_grad()
    def update(self, latest: Generator, weight: float) -> None:
        """Move the parameters towards the latest ones by `weight`. Buffers are copied."""
        torch._foreach_lerp_(list(self.generator.parameters()), list(latest.parameters()), weight)
        for ours, theirs in zip(self.generator.buffers(), latest.buffers(), strict=True):
            ours.copy_(theirs)


class BestState(FrozenCopy):
    """Each part of a generator, such as a member, keeps the best state on its own held-out rows.

    Attributes:
        step: The update at which each part's state was kept.
        lowest: (parts, rows) scores of the state with the lowest mean so far.
    """

    step: Tensor
    lowest: Tensor | None

    def __init__(self, generator: Generator) -> None:
        super().__init__(generator)
        self.lowest = None
        self.register_buffer("step", torch.zeros(generator.parts, dtype=torch.long))

    def get_extra_state(self) -> Tensor | None:
        return self.lowest

    def set_extra_state(self, state: Tensor | None) -> None:
        self.lowest = state

    def improving(self, step: int, patience: float) -> Tensor:
        """Which parts may still improve: those whose best is at most `patience` updates old."""
        return step - self.step <= patience

    @torch.no_grad()
    def consider(
        self,
        candidate: Generator,
        scores: Tensor,
        step: int,
        patience: float,
        epochs: float,
        tolerance: float = TOLERANCE,
    ) -> None:
        """`scores` are the candidate's, shaped (parts, rows), in a run of so many `epochs`."""
        if self.lowest is None:
            self.lowest = scores
            self.step.fill_(step)
        lowest = self.lowest.to(scores)
        changes = scores - lowest
        error = changes.std(1, correction=0) / scores.shape[1] ** 0.5
        tolerance *= max(1, FEW_EPOCHS / epochs)
        improved = (changes.mean(1) <= tolerance * error) & self.improving(step, patience)
        self.lowest = torch.where(changes.mean(1, keepdim=True) < 0, scores, lowest)
        self.step.masked_fill_(improved, step)
        self.generator.take(candidate, improved)
