"""One request for draws, in which those that break a relation are drawn again."""

import logging
from dataclasses import dataclass

import torch
from torch import Tensor

from vegan.columns.codecs import Codec
from vegan.columns.relations import Values
from vegan.errors import InputError
from vegan.maths.seeds import stream
from vegan.nets.generator import Generator
from vegan.sampling.rejection import Rejection

MAX_ROUNDS, MAX_TRIES, MAX_ROWS = 40, 64, 8192
PATIENCE = 8  # rounds in which no draw gets better

log = logging.getLogger(__name__)


@dataclass
class Request:
    """
    Attributes:
        unmet: How many draws still broke a relation after the last round.
    """

    codec: Codec
    generator: Generator
    rejection: Rejection | None
    unmet: int = 0

    def draw(self, labels: Tensor, values: Values | None, n: int, *keys: object) -> Tensor:
        """(rows · n, *shape) draws. Relations are checked given the labels' exact `values`."""
        draw = self.rejection.draw if self.rejection else self.generator.draw_mixed
        outputs = draw(labels, n, rng := stream(*keys)).flatten(0, 1)
        blanks = any(self.generator.layout.missing)
        if outputs.isinf().any() if blanks else not outputs.sum().isfinite():
            raise InputError("the draws are not finite; is a condition far out of range?")
        if values is None or not self.codec.relations:
            return outputs

        def count_faults(tries: Tensor, slots: Tensor) -> Tensor:
            return self.codec.faults(tries, {k: each[slots // n] for k, each in values.items()})

        faults, last_gain = count_faults(outputs, torch.arange(len(outputs))), 0
        for turn in range(MAX_ROUNDS):
            if not len(slots := faults.nonzero()[:, 0]) or turn - last_gain > PATIENCE:
                break
            # A round costs much the same for few rows as for many, so each gets several tries.
            count = min(2 ** (turn + 1), MAX_TRIES, max(1, MAX_ROWS // len(slots)))
            tries = self._again(labels[slots // n], slots, count, rng, (*keys, turn))
            least, best = count_faults(tries, slots.repeat_interleave(count)).view(-1, count).min(1)
            better = (least < faults[slots]).nonzero()[:, 0]
            outputs[slots[better]] = tries[count * better + best[better]]
            faults[slots[better]], last_gain = least[better], turn if len(better) else last_gain
        self.unmet += int((faults >= 1).sum())
        return outputs

    def _again(
        self, labels: Tensor, slots: Tensor, count: int, rng: torch.Generator, keys: tuple
    ) -> Tensor:
        """Each slot has its own noise, so that no draw depends on which others are made again."""
        if self.rejection:
            return self.rejection.draw(labels, count, rng).flatten(0, 1)
        generator = self.generator
        shape = count, generator.latent
        noise = [torch.randn(shape, generator=stream(*keys, slot)) for slot in slots.tolist()]
        members = (slots[:, None] + torch.arange(count)).flatten() % generator.members
        return generator.by_members(torch.cat(noise), labels.repeat_interleave(count, 0), members)

    def report(self) -> None:
        if self.unmet:
            log.warning(
                "At some conditions no draw met every relation of the training rows; "
                "%d draws are only as near as was found.",
                self.unmet,
            )
