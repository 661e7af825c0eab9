"""What the searches share: the table, and the relations that they have found so far."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from graphlib import TopologicalSorter
from itertools import batched
from typing import Any

import torch
from torch import Tensor

from vegan.columns.relations.kinds import Relation, Values
from vegan.maths.seeds import stream

SAMPLE_ROWS = 5000
# A wide table is searched in stretches of this many neighbouring columns, so that cost is linear.
STRETCH = 100
# A relation counts once chance would give any of its kind less than once in e^SURE tables.
SURE = 8


class Found:
    """
    Attributes:
        values: Every row. A relation is checked on these.
        sample: Some of the `searched` rows, in a random order. Candidates come from these.
    """

    def __init__(
        self, columns: Mapping[str, Any], values: Values, labels: Collection[str], searched: Tensor
    ) -> None:
        self.columns, self.values, self.labels = columns, values, labels
        self.rows, self.searched = len(searched), searched
        rows = torch.randperm(self.rows, generator=stream("relations"))
        rows = rows[searched[rows]][:SAMPLE_ROWS]
        self.sample = {name: each[rows] for name, each in values.items()}
        self.relations: list[Relation] = []
        self.replaced: set[str] = set()
        self._reads: dict[str, set[str]] = {}

    def stretches(self, names: Sequence[str], size: int = STRETCH) -> Iterator[list[str]]:
        """Each has the labels first, unless they are too many to repeat."""
        labels = [name for name in names if name in self.labels][: size // 2]
        for others in batched([name for name in names if name not in labels], size - len(labels)):
            yield [*labels, *others]

    def evidence(self, candidates: int) -> float:
        """The −log of a chance that is small enough, among so many candidates."""
        return SURE + math.log(max(candidates, 1))

    def may_set(self, target: str, inputs: Collection[str]) -> bool:
        """Whether it is a learned output that none of these inputs is computed from."""
        if target in self.labels or target in self.replaced:
            return False
        return target not in _ancestors(inputs, self._reads)

    def entangled(self, a: str, b: str) -> bool:
        """Whether formulas compute one from the other, or both from some third column."""
        formulas = {name: self._reads[name] for name in self.replaced}
        return not _ancestors([a], formulas).isdisjoint(_ancestors([b], formulas))

    def add(self, relation: Relation) -> None:
        self.relations.append(relation)
        if relation.target:
            self._reads.setdefault(relation.target, set()).update(relation.inputs)
            self.replaced |= {relation.target} if relation.replaces else set()

    def in_order(self) -> list[Relation]:
        """So that each column is final before anything reads it."""
        order = {name: n for n, name in enumerate(TopologicalSorter(self._sorted()).static_order())}
        return sorted(
            self.relations, key=lambda r: (order.get(r.target or "", math.inf), not r.replaces)
        )

    def _sorted(self) -> dict[str, list[str]]:
        return {name: sorted(inputs) for name, inputs in self._reads.items()}


def _ancestors(names: Collection[str], reads: Mapping[str, set[str]]) -> set[str]:
    waiting, seen = set(names), set()
    while waiting:
        seen |= waiting
        waiting = {each for name in waiting for each in reads.get(name, ())} - seen
    return seen
