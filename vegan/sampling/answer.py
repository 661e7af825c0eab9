"""All the draws for a question, a part at a time."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from vegan.errors import InputError
from vegan.sampling.filling import Drawn, Filling
from vegan.sampling.question import Question
from vegan.sampling.request import Noise
from vegan.sampling.where import Where

# Draws are decoded in large parts, because that has a cost for each column.
VALUES_PER_PART = 4_000_000


@dataclass
class Answer:
    """n draws for each condition, in order.

    Attributes:
        paths: The noise of every draw, where they form paths.
    """

    question: Question
    filling: Filling
    n: int
    where: Where | None = None
    paths: Noise | None = None

    def parts(self, seed: object) -> Iterator[Any]:
        """As a user gets them."""
        held: list[Drawn] = []
        first, total = 0, len(self.question.frame) * self.n
        for drawn in self.draws(torch.arange(len(self.question.frame)), seed):
            held.append(drawn)
            count = sum(len(each.outputs) for each in held)
            if count * drawn.outputs[0].numel() >= VALUES_PER_PART or first + count == total:
                slots = torch.arange(first, first + count)
                part = self._present(slots // self.n, Drawn.joined(held), first)
                if self.paths:
                    name = "path" if "path" not in part else "path_number"
                    part.insert(len(self.question.frame.columns), name, (slots % self.n).numpy())
                yield part
                held, first = [], first + count

    def draws(self, conditions: Tensor, seed: object) -> Iterator[Drawn]:
        question, request = self.question, self.filling.request
        plain = question.gives_labels_alone and not (self.where or self.paths)
        for place, rows, start, count in passes(
            conditions, self.n, request.schema.codec.draws_per_pass
        ):
            asked, keys = rows.repeat_interleave(count), (seed, "draws", place, start)
            if plain:  # a generator may then share its work among a condition's draws
                labels = request.schema.coordinates(values := question.taken(rows), len(rows))
                outputs = request.draw(labels, values, count, *keys)
                yield Drawn(question.taken(asked), outputs, torch.zeros(len(asked)))
            elif self.where:
                yield self.where.draw(asked, partial(self._attempt, keys))
            else:
                first = int(rows[0]) * self.n + start
                yield self.draw(
                    asked, keys, self.paths and self.paths.of(slice(first, first + len(asked)))
                )

    def draw(self, asked: Tensor, keys: tuple, noise: Noise | None = None) -> Drawn:
        drawn = self.filling.draw(self.question.taken(asked), len(asked), *keys, noise=noise)
        self.question.note_faults(asked, drawn)
        return drawn

    def _attempt(self, keys: tuple, asked: Tensor, turn: int) -> tuple[Drawn, pd.DataFrame]:
        drawn = self.draw(asked, (*keys, turn))
        return drawn, self._present(asked, drawn, 0)

    def _present(self, asked: Tensor, drawn: Drawn, first: int) -> Any:
        labels = self.filling.labels
        return self.question.present(asked, drawn, first, labels.schema if labels else None)


def passes(conditions: Tensor, n: int, size: int) -> Iterator[tuple[int, Tensor, int, int]]:
    """At most `size` draws each: a count, the conditions, and the first of so many of their n."""
    if n < 1:
        raise InputError(f"n must be at least 1, not {n}")
    for place, rows in enumerate(conditions.split(max(1, size // n))):
        for start in range(0, n, size):
            yield place, rows, start, min(size, n - start)
