"""What is judged: real rows as exact values, and a way to draw at their labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Protocol

import torch
from torch import Tensor

from vegan.columns.kinds import Category
from vegan.columns.relations import Values, taken
from vegan.columns.schema import Schema
from vegan.maths.seeds import stream
from vegan.sampling.paths import path_noise
from vegan.sampling.request import Noise
from vegan.sampling.sampler import Sampler

ROWS_PER_PASS = 8192


class Draw(Protocol):
    def __call__(self, rows: Values, n: int, purpose: str, blanks: bool) -> Values:
        """Every column of n draws at the labels of each of these rows, in order."""


@dataclass(frozen=True)
class Fold:
    """
    Attributes:
        train: Rows that `draw` learned from, in a random order.
        test: Rows that it did not.
        clusters: For each test row, a number that it shares with rows that err alike.
    """

    train: Values
    test: Values
    clusters: Tensor
    draw: Draw

    def first(self, rows: int) -> "Fold":
        """With at most so many test rows, in whole clusters."""
        kept = self.clusters.argsort(stable=True)[:rows]
        return replace(self, test=taken(self.test, kept), clusters=self.clusters[kept])


@dataclass(frozen=True)
class Trial:
    """
    Attributes:
        folds: Where accuracy is scored.
        lookalikes: Where draws should pass for the test rows. A forecast's errors all lean one way
            and would give it away, so for a date label these are blocks of the past.
        own_rows: Where the test rows come from the same table as the training rows, if anywhere.
        series: The labels that tell series apart, if draws form paths through time.
    """

    schema: Schema
    folds: Sequence[Fold]
    lookalikes: Sequence[Fold]
    own_rows: Sequence[Fold]
    series: list[str] | None = None

    @cached_property
    def plain(self) -> Schema:
        """Without relations, so that computed columns are judged too."""
        return replace(self.schema, relations=[])

    def encoded(self, values: Values) -> Tensor:
        return self.plain.table.encode_values(values)

    def label_features(self, values: Values) -> Tensor:
        return self.plain.layout.labels.features(self.plain.coordinates(values, count(values)))

    def is_category(self, name: str) -> bool:
        return isinstance(self.schema.columns[name], Category)


def count(values: Values) -> int:
    return len(next(iter(values.values())))


def joined(parts: Sequence[Values]) -> dict[str, Tensor]:
    return {name: torch.cat([part[name] for part in parts]) for name in parts[0]}


def spaced[Item](items: Sequence[Item], most: int) -> list[Item]:
    """At most so many, evenly spread."""
    places = torch.linspace(0, len(items) - 1, min(most, len(items))).round().long()
    return [items[place] for place in places.tolist()]


def mean_and_error(values: Tensor, clusters: Tensor) -> tuple[float, float]:
    """The standard error allows for rows of a cluster erring alike."""
    if len(values) < 2:
        return values.mean().item(), torch.inf
    ids = clusters.unique(return_inverse=True)[1]
    sums = ids.bincount((values - values.mean()).double())
    if len(sums) < 2:  # one cluster would excuse any fault
        sums = values - values.mean()
    error = (sums.var() * len(sums)).sqrt().nan_to_num(torch.inf).item() / len(values)
    return values.mean().item(), error


def drawing(sampler: Sampler, member: int | None = None) -> Draw:
    """Draws as users get them, from one member or from all."""
    schema, generator = sampler.schema, sampler.generator

    def draw(rows: Values, n: int, purpose: str, blanks: bool) -> Values:
        request, rng = sampler.request(blanks=blanks), stream("judging", purpose, member)
        slots = torch.arange(count(rows) * n)
        labels = {name: rows[name] for name in schema.label_names}
        if purpose == "paths":
            noise = path_noise(schema, generator, sampler.timeline, labels, n, rng)
        else:
            own = torch.randn(len(slots), generator.latent, generator=rng)
            noise = Noise(own, torch.randint(generator.members, slots.shape, generator=rng))
        if member is not None:
            noise.members.fill_(member)
        parts = []
        for place, part in enumerate(slots.split(ROWS_PER_PASS)):
            given = taken(labels, part // n)
            encoded = schema.coordinates(given, len(part))
            outputs = request.draw(encoded, given, 1, purpose, place, noise=noise.of(part))
            values = schema.table.complete(outputs, given)[0]
            parts.append({name: values[name] for name in schema.columns})
        if blanks and not generator.learns_blanks:  # it cannot be blamed for having none
            return {k: v + 0 * rows[k][slots // n] for k, v in joined(parts).items()}
        return joined(parts)

    return draw


def by_folds(folds: Sequence[Fold], part: Callable[[Fold], Values]) -> dict[str, Tensor]:
    return joined([part(fold) for fold in folds])
