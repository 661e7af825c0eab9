"""Draws for rows that give any of the columns."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import torch
from torch import Tensor

from vegan.columns.relations import Solver, Values, marked, taken
from vegan.errors import InputError
from vegan.maths.seeds import stream
from vegan.nets.chain import ChainGenerator
from vegan.sampling.particles import IMPOSSIBLE, Swarm, follow_chain, follow_draws
from vegan.sampling.request import Noise, Request

CHAIN_PARTICLES, OTHER_PARTICLES = (1, 32, 128, 512, 2048, 8192), (256, 256, 1024, 1024, 4096)
PER_NUMBER = 8  # particles from which a covariance is estimated
# A rare value may have a rare cause, whose absence even weights would not show. So a row gets
# particles by its rarity, and the more so the fewer rows there are to pay for.
MAX_RARITY, EFFORT_ROWS, LEAST_EFFORT, MOST_EFFORT = 256, 1024, 0.5, 4.0
HOPELESS = 30_000  # particles of one condition, none of which met the relations
PARTICLES_PER_PASS = 8192


class Drawn(NamedTuple):
    """Draws with their `values`: every label, and any outputs that were held, or else NaN.

    Attributes:
        faults: How many relations each breaks, where its given cells left no way to meet them.
    """

    values: dict[str, Tensor]
    outputs: Tensor
    faults: Tensor

    def of(self, rows: Tensor) -> "Drawn":
        return Drawn(taken(self.values, rows), self.outputs[rows], self.faults[rows])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        names = {name: None for part in parts for name in part.values}
        blanks = [part.faults.double() * torch.nan for part in parts]
        values = {
            name: torch.cat([p.values.get(name, b) for p, b in zip(parts, blanks, strict=True)])
            for name in names
        }
        outputs, faults = [part.outputs for part in parts], [part.faults for part in parts]
        return cls(values, torch.cat(outputs), torch.cat(faults))

    @classmethod
    def in_order(cls, parts: list[tuple[Tensor, Self]]) -> Self:
        """From parts that each come with their rows' places."""
        places, drawn = zip(*parts, strict=True)
        return cls.joined(list(drawn)).of(torch.cat(places).argsort())  # type: ignore[return-value]


@dataclass
class Filling:
    """
    Attributes:
        labels: The same for the model of the labels, if there is one.
    """

    request: Request
    labels: "Filling | None" = None
    _chain: ChainGenerator | None = field(init=False)

    def __post_init__(self) -> None:
        self.schema, generator = self.request.schema, self.request.generator
        exact = isinstance(generator, ChainGenerator) and not generator.rotation
        self._chain = generator if exact else None  # type: ignore[assignment]

    @torch.no_grad()
    def draw(self, given: Values, rows: int, *keys: object, noise: Noise | None = None) -> Drawn:
        """One draw for each row. `given` has every label, with NaN for a cell to be drawn."""
        outputs = [each for name, each in given.items() if name not in self.schema.label_names]
        held = _any_known(outputs, rows)
        if not held.any():
            return self._at_labels(given, rows, keys, noise)
        if self.request.rejection or noise:
            option = "paths" if noise else "rejection"
            raise InputError(f"{option} cannot go with given outputs; give labels alone")
        parts = [(places := held.nonzero()[:, 0], self._filtered(taken(given, places), keys))]
        if len(places := (~held).nonzero()[:, 0]):
            parts.append((places, self._at_labels(taken(given, places), len(places), keys, None)))
        return Drawn.in_order(parts)

    def _at_labels(self, given: Values, rows: int, keys: tuple, noise: Noise | None) -> Drawn:
        values, faults = {name: given[name] for name in self.schema.label_names}, torch.zeros(rows)
        if len(gaps := _any_blank(values, rows).nonzero()[:, 0]):
            model = self._label_model()
            drawn = model.draw(taken(values, gaps), len(gaps), *keys, "labels")
            exact = model.schema.table.complete(drawn.outputs, drawn.values)[0]
            values = {name: each.index_put((gaps,), exact[name]) for name, each in values.items()}
            faults[gaps] = drawn.faults
        labels = self.schema.coordinates(values, rows)
        return Drawn(values, self.request.draw(labels, values, 1, *keys, noise=noise), faults)

    def _label_model(self) -> "Filling":
        if self.labels is None:
            raise InputError(
                "the model has not learned its labels' own mix, so give every label, or add that "
                "with vegan fit --config RUN/config.yaml --ckpt_path last"
            )
        return self.labels

    def _filtered(self, given: Values, keys: tuple) -> Drawn:
        """Rows get more particles while they seem to need them. Equal rows decide together."""
        schemas = [each.schema for each in (self.labels, self) if each]
        columns = {c.name: c for s in schemas for c in s.table.learned} | self.schema.columns
        solver = Solver([each for s in schemas for each in s.relations], columns, given)
        table = torch.stack([marked(each) for each in given.values()], 1)
        conditions = table.unique(dim=0, return_inverse=True)[1]
        known = solver.start(given)
        reach, needed = self._reach(known, solver)
        tried, waiting, parts = torch.zeros(len(table)), reach.argsort(stable=True), []
        effort = min(max(EFFORT_ROWS / len(table), LEAST_EFFORT), MOST_EFFORT)
        levels = CHAIN_PARTICLES if self._chain else OTHER_PARTICLES
        most = levels[-2]  # only a broken relation earns the last level
        for turn, count in enumerate(levels):
            last = turn == len(levels) - 1
            ready = needed[waiting] <= count if not last else torch.ones_like(waiting).bool()
            if not len(rows := waiting[ready]):
                continue
            batches = enumerate(rows.split(max(1, PARTICLES_PER_PASS // count)))
            results = [
                self._follow(taken(known, each), given.keys(), count, solver, (*keys, turn, k))
                for k, each in batches
            ]
            drawn = Drawn.joined([each for each, _ in results])
            uneven, rarity = torch.cat([each for _, each in results]).T
            wanted = uneven.maximum(effort * rarity.clamp(max=MAX_RARITY))
            needed[rows] = _means(wanted, conditions[rows]).clamp(max=most)
            failed = drawn.faults >= 1
            tried.index_add_(0, conditions[rows], torch.where(failed, count, -torch.inf))
            again = (needed[rows] > count) | (failed & (tried[conditions[rows]] < HOPELESS))
            done = (~again | last).nonzero()[:, 0]
            parts.append((rows[done], drawn.of(done)))
            waiting = waiting[~torch.isin(waiting, rows[done])]
        return Drawn.in_order(parts)

    def _reach(self, known: Values, solver: Solver) -> tuple[Tensor, Tensor]:
        """How far along the chain each row gives a cell, and the fewest particles that it needs."""
        rows = len(next(iter(known.values())))
        if not self._chain:
            open_labels = _any_blank({name: known[name] for name in self.schema.label_names}, rows)
            least = float(PER_NUMBER * self.schema.layout.numbers)
            return open_labels.int(), torch.full((rows,), least)
        learned, blank = self.schema.table.learned, torch.full((rows,), torch.nan)
        names = [*self.schema.label_names, *(learned[c].name for c in self._chain.wiring.order)]
        present = torch.stack([~known.get(name, blank).isnan() for name in names], 1)
        reach = (present * torch.arange(1, len(names) + 1)).amax(1)
        unsolved = _any_blank({name: known[name] for name in solver.names}, rows)
        return reach, 1.0 + ((reach > present.sum(1)) | unsolved)

    def _follow(
        self, known: Values, asked: Collection[str], count: int, solver: Solver, keys: tuple
    ) -> tuple[Drawn, Tensor]:
        """A draw for each row, and the (rows, 2) `needed` and `rarity` of its swarm."""
        generator, codec, rng = self.request.generator, self.schema.table, stream(*keys)
        rows = len(next(iter(known.values())))
        size = -(-rows // generator.members) * generator.members
        shuffled = torch.randperm(size, generator=rng)  # which also deals the rows to the members
        values = taken(known, (shuffled % rows).repeat_interleave(count))
        swarm = Swarm(values, count, torch.zeros(size), torch.zeros(size), solver, rng)
        names = self.schema.label_names
        if _any_blank({name: known[name] for name in names}, rows).any():
            self._label_model()._follow_labels(swarm)
        labels = self.schema.coordinates(swarm.values, size * count)
        if self._chain:
            outputs = follow_chain(swarm, self._chain, codec, labels, thin=True)
        else:
            outputs = follow_draws(swarm, generator, codec, labels)
        kept = {*names, *codec.slices, *asked}
        values = {name: each for name, each in swarm.values.items() if name in kept}
        faults = codec.faults(outputs, values)
        ties = 1e-5 * torch.rand(size, swarm.count, generator=rng)
        best = (faults.view(size, -1) + ties).argmin(1) + swarm.count * torch.arange(size)
        own = shuffled.argsort()[:rows]
        needs = torch.stack([swarm.needed, swarm.rarity], 1)
        return Drawn(values, outputs, faults).of(best[own]), needs[own]

    def _follow_labels(self, swarm: Swarm) -> None:
        """Give every particle its labels, from this model of them."""
        assert self._chain is not None
        codec, none = self.schema.table, torch.zeros(len(swarm.needed) * swarm.count, 1)
        outputs = follow_chain(swarm, self._chain, codec, none, thin=False)
        values, faults = codec.complete(outputs, swarm.values)
        for name in codec.names:
            swarm.learn(name, values[name])
        swarm.resample(IMPOSSIBLE * (faults >= 1))


def _any_blank(values: Values, rows: int) -> Tensor:
    return torch.stack([torch.zeros(rows), *values.values()]).isnan().any(0)


def _any_known(columns: list[Tensor], rows: int) -> Tensor:
    return ~torch.stack([torch.full((rows,), torch.nan), *columns]).isnan().all(0)


def _means(numbers: Tensor, groups: Tensor) -> Tensor:
    return (groups.bincount(numbers) / groups.bincount())[groups].float()
