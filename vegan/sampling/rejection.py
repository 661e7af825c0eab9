"""Rejection sampling by GOLD."""

from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.maths import gold
from vegan.maths.label_space import LabelSpace
from vegan.maths.pixels import as_floats
from vegan.maths.vicinity import paper_bandwidth
from vegan.nets.class_critic import ClassCritic
from vegan.nets.generator import Generator

LEVELS, COARSE_LEVELS = torch.linspace(0, 1, 1001), torch.linspace(0, 1, 101)
# From the largest gap seen up to log M. Near M, logit(r) would magnify the critic's mere noise.
MARGIN = 1.0


class Rejector(nn.Module):
    """A critic with its balance, M and quantiles frozen, so that no draw depends on the request."""

    sees_snapped = False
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

    def chances(self, outputs: Tensor, labels: Tensor, level: float) -> Tensor:
        """sigmoid(logit(r) − γ), where γ is the `level` quantile of logit(r) within the class."""
        classes = labels[:, 0].long()
        totals = gold.balanced(self.gold(outputs, classes), self.balance).total
        shifts = self.quantiles[classes, round(level * (len(LEVELS) - 1))]
        return (gold.acceptance_logit(totals, self.log_m) - shifts).sigmoid()


class VicinalRejector(nn.Module):
    """For any labels: a logistic critic, whose logit estimates the vicinal gap of log-densities.

    Attributes:
        anchors: Some training labels.
        quantiles: Of the gap, among draws at each anchor. The last one is the largest.
    """

    sees_snapped = True  # lest it tell a draw by a whole number that is not yet rounded
    anchors: Tensor
    quantiles: Tensor

    def __init__(self, critic: nn.Module, space: LabelSpace, anchors: int) -> None:
        super().__init__()
        self.critic, self.space = critic, space
        self.register_buffer("anchors", torch.zeros(anchors, len(space.classes)))
        self.register_buffer("quantiles", torch.zeros(anchors, len(COARSE_LEVELS)))

    @torch.no_grad()
    def gap(self, outputs: Tensor, labels: Tensor) -> Tensor:
        device = next(self.critic.parameters()).device
        parts = zip(outputs.split(256), labels.split(256), strict=True)
        gaps = [self.critic(as_floats(y).to(device), x.to(device)) for y, x in parts]
        return torch.cat(gaps).float().cpu()

    def calibrate(self, anchors: Tensor, outputs: Tensor) -> None:
        """`outputs` is (anchors, n, *shape) draws of the generator."""
        gaps = self.gap(outputs.flatten(0, 1), anchors.repeat_interleave(outputs.shape[1], 0))
        self.anchors.copy_(anchors)
        self.quantiles.copy_(gaps.view(len(anchors), -1).quantile(COARSE_LEVELS, 1).T)

    def bounds(self, labels: Tensor, level: float) -> tuple[Tensor, Tensor]:
        """log M and the gap's `level` quantile, as kernel averages over the anchors."""
        bandwidth = paper_bandwidth(len(self.anchors), self.space.continuous)
        # Capped, so that classes which no anchor has together take those that are nearest.
        distances = self.space.gaps(labels, self.anchors).clamp(max=20).square().sum(0)
        weights = F.threshold((-distances / (2 * bandwidth**2)).softmax(1), 1e-12, 0.0)
        largest, quantile = (weights @ self.quantiles[:, k] for k in (-1, int(100 * level + 1e-6)))
        return largest + MARGIN, quantile

    def chances(self, outputs: Tensor, labels: Tensor, level: float) -> Tensor:
        log_m, quantile = self.bounds(labels, level)
        logits = gold.acceptance_logit(self.gap(outputs, labels), log_m)
        return (logits - gold.acceptance_logit(quantile, log_m)).sigmoid()


@dataclass
class Rejection:
    """One request, with its tally."""

    FEWEST_TRIES: ClassVar[int] = 2000
    LEAST_RATE: ClassVar[float] = 0.01

    schema: Schema
    generator: Generator
    rejector: Rejector | VicinalRejector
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
            members = self._members(len(labels), rng)[waiting]
            outputs[waiting] = tries = self.generator.by_members(noise, labels[waiting], members)
            if self.rejector.sees_snapped:
                tries = self.schema.codec.snap(tries).nan_to_num()  # as a real blank is
            passed = luck < self.rejector.chances(tries, labels[waiting], self.level)
            self.tried, self.accepted = self.tried + len(passed), self.accepted + int(passed.sum())
            waiting = waiting[~passed]
            if self.tried >= self.FEWEST_TRIES and self.rate < self.LEAST_RATE:
                raise InputError(
                    f"almost nothing passes: {self.accepted:,} of {self.tried:,} draws; "
                    "lower --rejection, or leave it out"
                )
        return outputs.unflatten(0, (-1, n))

    def _members(self, count: int, rng: torch.Generator) -> Tensor:
        if self.generator.members == 1:  # no noise is spent
            return torch.zeros(count, dtype=torch.long)
        return torch.randint(self.generator.members, (count,), generator=rng)
