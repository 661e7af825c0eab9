"""Copies that follow the generator: its running average, and the best state of that average."""

import copy
import math

import torch
from torch import Tensor, nn

from vegan.nets.generator import Generator

# A later state wins unless it is worse than the lowest by this many standard errors. Its rate is
# lower and its average longer, which a few noisy rows cannot see.
TOLERANCE = 0.7
# A run that passes over its rows fewer times than this can hardly overfit, so it tolerates more.
FEW_EPOCHS = 40


class Shadows(nn.Module):
    """Each member keeps its own best state, chosen by its own held-out rows alone.

    Attributes:
        lowest: (members, rows) scores of the state with the lowest mean so far.
    """

    best_step: Tensor
    lowest: Tensor | None

    def __init__(self, generator: Generator) -> None:
        super().__init__()
        self.average = copy.deepcopy(generator).requires_grad_(False).eval()
        self.best = copy.deepcopy(self.average)
        self.lowest = None
        self.register_buffer("best_step", torch.zeros(generator.members, dtype=torch.long))

    def get_extra_state(self) -> Tensor | None:
        return self.lowest

    def set_extra_state(self, state: Tensor | None) -> None:
        self.lowest = state

    def train(self, mode: bool = True) -> "Shadows":
        return super().train(False)

    @property
    def chosen(self) -> Generator:
        """The best state, or the average if nothing was validated."""
        return self.average if self.lowest is None else self.best

    @torch.no_grad()
    def follow(self, generator: Generator, weight: float) -> None:
        torch._foreach_lerp_(list(self.average.parameters()), list(generator.parameters()), weight)
        for ours, theirs in zip(self.average.buffers(), generator.buffers(), strict=True):
            ours.copy_(theirs)

    def waiting(self, step: int, patience: float) -> Tensor:
        """Which members may still improve: those whose best is at most `patience` updates old."""
        return step - self.best_step <= patience

    @torch.no_grad()
    def consider(
        self, scores: Tensor, step: int, patience: float, epochs: float = math.inf
    ) -> None:
        """`scores` is (members, rows), for the average as it now stands in a run of `epochs`."""
        if self.lowest is None:
            self.lowest = scores
            self.best_step.fill_(step)
        lowest = self.lowest.to(scores)
        changes = scores - lowest
        error = changes.std(1, correction=0) / scores.shape[1] ** 0.5
        tolerance = TOLERANCE * max(1, FEW_EPOCHS / epochs)
        improved = (changes.mean(1) <= tolerance * error) & self.waiting(step, patience)
        self.lowest = torch.where(changes.mean(1, keepdim=True) < 0, scores, lowest)
        self.best_step.masked_fill_(improved, step)
        states = self.best.state_dict().values(), self.average.state_dict().values()
        for best, new in zip(*states, strict=True):
            mask = improved.view(-1, *[1] * (best.ndim - 1)) if best.ndim else improved[0]
            best.copy_(torch.where(mask, new, best))
