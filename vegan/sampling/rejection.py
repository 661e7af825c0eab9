"""Rejection sampling by GOLD."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn

from vegan.errors import InputError
from vegan.maths import gold
from vegan.nets.class_critic import ClassCritic
from vegan.nets.generator import Generator

LEVELS = torch.linspace(0, 1, 1001)


class Rejector(nn.Module):
    """A critic with its balance, M and quantiles frozen, so that no draw depends on the request."""

    balance: Tensor
    log_m: Tensor
    quantiles: Tensor

    def __init__(self, critic: ClassCritic, classes: int) -> None:
        super().__init__()
        self.critic = critic
        self.register_buffer("balance", torch.ones(()))
        self.register_buffer("log_m", torch.zeros(()))
        self.register_buffer("quantiles", torch.zeros(classes, len(LEVELS)))

    def gold(self, outputs: Tensor, classes: Tensor) -> gold.Gold:
        return self.critic.head.generated(self.critic.score(outputs), classes)

    def calibrate(self, outputs: Tensor) -> None:
        """`outputs` is (classes, n, *shape) draws of the generator."""
        count, n = outputs.shape[:2]
        estimate = self.gold(outputs.flatten(0, 1), torch.arange(count).repeat_interleave(n))
        # Only ACGAN's two terms are on different scales; the other heads give the gap itself.
        self.balance.fill_(gold.balance(estimate) if self.critic.head.blocks == 1 else 1.0)
        totals = gold.balanced(estimate, self.balance).total
        self.log_m.fill_(totals.max())
        logits = gold.acceptance_logit(totals, self.log_m).view(count, n)
        self.quantiles.copy_(logits.quantile(LEVELS, 1).T)

    def chances(self, outputs: Tensor, classes: Tensor, level: float) -> Tensor:
        """sigmoid(logit(r) − γ), where γ is the `level` quantile of logit(r) within the class."""
        totals = gold.balanced(self.gold(outputs, classes), self.balance).total
        shifts = self.quantiles[classes, round(level * (len(LEVELS) - 1))]
        return (gold.acceptance_logit(totals, self.log_m) - shifts).sigmoid()


@dataclass
class Rejection:
    """One request, with its tally."""

    FEWEST_TRIES: ClassVar[int] = 2000
    LEAST_RATE: ClassVar[float] = 0.01

    generator: Generator
    rejector: Rejector
    level: float
    tried: int = 0
    accepted: int = 0

    @property
    def rate(self) -> float:
        return self.accepted / self.tried

    def draw(self, labels: Tensor, n: int, rng: torch.Generator) -> Tensor:
        """(rows, n, *shape) accepted draws."""
        labels = labels.repeat_interleave(n, 0)
        outputs = torch.empty(len(labels), *self.generator.layout.shape)
        waiting = torch.arange(len(labels))
        while len(waiting):
            # Noise is drawn for every slot, so that none depends on which others are filled.
            noise = torch.randn(len(labels), self.generator.latent, generator=rng)[waiting]
            luck = torch.rand(len(labels), generator=rng)[waiting]
            outputs[waiting] = tries = self.generator(noise, labels[waiting])
            passed = luck < self.rejector.chances(tries, labels[waiting, 0].long(), self.level)
            self.tried, self.accepted = self.tried + len(passed), self.accepted + int(passed.sum())
            waiting = waiting[~passed]
            if self.tried >= self.FEWEST_TRIES and self.rate < self.LEAST_RATE:
                raise InputError(
                    f"almost nothing passes: {self.accepted:,} of {self.tried:,} draws; "
                    "lower --rejection, or leave it out"
                )
        return outputs.unflatten(0, (-1, n))
