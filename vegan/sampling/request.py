"""One request for draws at whole labels, in which those that break a relation are drawn again."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from vegan.columns.relations import Values, taken
from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.maths.seeds import stream
from vegan.nets.generator import Generator
from vegan.sampling.rejection import Rejection
from vegan.sampling.timeline import Timeline

MAX_ROUNDS, MAX_TRIES, MAX_ROWS = 40, 64, 8192
LOCAL_ROUNDS = 2  # in which only the columns at fault, and later ones, get new noise
PATIENCE = 8  # rounds in which no draw gets better

log = logging.getLogger(__name__)


class Noise(NamedTuple):
    """What makes each of some draws.

    Attributes:
        own: (rows, latent), standard normal.
        drift: (rows, 2, latent), likewise, for two more draws whose difference widens the first.
    """

    own: Tensor
    members: Tensor
    drift: Tensor | None = None

    def of(self, rows: Tensor | slice) -> "Noise":
        drift = None if self.drift is None else self.drift[rows]
        return Noise(self.own[rows], self.members[rows], drift)


def even_noise(generator: Generator, n: int) -> Noise:
    """n draws that cover the noise's law more evenly than chance would, for each member in turn."""
    sobol = torch.quasirandom.SobolEngine(generator.latent, scramble=True, seed=0)
    own = torch.special.ndtri(sobol.draw(n).clamp(1e-6, 1 - 1e-6))
    return Noise(own, torch.arange(n) * generator.members // n)


@dataclass
class Request:
    """
    Attributes:
        mends: Whether those draws are drawn again.
        unmet: How many draws still broke a relation after the last round.
    """

    schema: Schema
    generator: Generator
    rejection: Rejection | None = None
    timeline: Timeline | None = None
    mends: bool = True
    unmet: int = 0

    @torch.no_grad()
    def draw(
        self,
        labels: Tensor,
        values: Values | None,
        n: int,
        *keys: object,
        noise: Noise | None = None,
    ) -> Tensor:
        """(rows · n, *shape) draws. Relations and horizons need the labels' exact `values`."""
        generator, rng = self.generator, stream(*keys)
        if noise is None and not (values is not None and (self.schema.relations or self.timeline)):
            draw = self.rejection.draw if self.rejection else generator.draw_mixed
            return self._finite(draw(labels, n, rng).flatten(0, 1))
        slots = torch.arange(len(labels) * n)
        if noise is None:
            own = torch.randn(len(slots), generator.latent, generator=rng)
            first = torch.randint(generator.members, (), generator=rng)
            noise = Noise(own, (slots + first) % generator.members)
        labels, values = labels[slots // n], taken(values or {}, slots // n)
        outputs = self._finite(self._generate(labels, values, noise, rng))
        if self.schema.relations and self.mends:
            self._mend(outputs, labels, values, noise, keys)
        return outputs

    def _generate(
        self, labels: Tensor, values: Values, noise: Noise, rng: torch.Generator
    ) -> Tensor:
        if self.rejection:
            outputs = self.rejection.draw(labels, 1, rng)[:, 0]
        else:
            outputs = self.generator.dealt(noise.own, labels, noise.members)
        if not (self.timeline and (date := self.schema.date)):
            return outputs
        factors = self.timeline.widening(values[date.name] - date.end)
        return self._widened(outputs, labels, factors, noise, rng) if factors.any() else outputs

    def _widened(
        self, outputs: Tensor, labels: Tensor, factors: Tensor, noise: Noise, rng: torch.Generator
    ) -> Tensor:
        """The difference of two draws has their scale and dependence, at each condition."""
        generator, layout = self.generator, self.generator.layout
        shape = len(labels), 2, generator.latent
        pair = torch.randn(shape, generator=rng) if noise.drift is None else noise.drift
        first, second = (generator.dealt(each, labels, noise.members) for each in pair.unbind(1))
        limits = layout.floor, layout.ceiling
        numbers, floor, ceiling = outputs[:, : layout.numbers], *map(torch.tensor, limits)
        change = factors * (first - second)[:, : layout.numbers].nan_to_num() / 2**0.5
        inside = (numbers > floor) & (numbers < ceiling)  # a spike at a limit stays there
        numbers.add_(change * inside).clamp_(floor, ceiling)
        return outputs

    def _mend(
        self, outputs: Tensor, labels: Tensor, values: Values, noise: Noise, keys: tuple
    ) -> None:
        """Drawing whole rows again would favour the earlier values at which faults are rare."""
        codec, generator, rng = self.schema.table, self.generator, stream(*keys, "again")
        faults, last_gain = codec.faults(outputs, values), 0
        blamed = torch.stack([generator.noise_from(columns) for columns in codec.sources]).float()
        for turn in range(MAX_ROUNDS):
            if not len(slots := faults.nonzero()[:, 0]) or turn - last_gain > PATIENCE:
                break
            # A round costs much the same for few rows as for many, so each gets several tries.
            count = min(2 ** (turn + 1), MAX_TRIES, max(1, MAX_ROWS // len(slots)))
            # Each slot has its own noise, so that no draw depends on which others are made again.
            shape, rows = (count, generator.latent), slots.repeat_interleave(count)
            fresh = [torch.randn(shape, generator=stream(*keys, turn, s)) for s in slots.tolist()]
            old, own = noise.of(rows), torch.cat(fresh)
            if turn < LOCAL_ROUNDS:
                broken = codec.broken(outputs[slots], taken(values, slots))
                own = own.where((broken @ blamed > 0).repeat_interleave(count, 0), old.own)
            again = Noise(own, old.members, old.drift if turn < LOCAL_ROUNDS else None)
            tries = self._generate(labels[rows], exact := taken(values, rows), again, rng)
            least, best = codec.faults(tries, exact).view(-1, count).min(1)
            better = (least < faults[slots]).nonzero()[:, 0]
            outputs[slots[better]] = tries[count * better + best[better]]
            faults[slots[better]], last_gain = least[better], turn if len(better) else last_gain
        self.unmet += int((faults >= 1).sum())

    def _finite(self, outputs: Tensor) -> Tensor:
        blanks = any(self.generator.layout.missing)
        if outputs.isinf().any() if blanks else not outputs.sum().isfinite():
            raise InputError("the draws are not finite; is a condition far out of range?")
        return outputs

    def report(self) -> None:
        if self.unmet:
            log.warning(
                "At some conditions no draw met every relation of the training rows; "
                "%d draws are only as near as was found.",
                self.unmet,
            )
