"""A model's outputs between tensors and the form that users get: one codec for each kind."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from vegan.columns.kinds import Category, Column, Identifier, Number, Output, read_column
from vegan.columns.relations import Calendar, Lookup, Relation, Values
from vegan.maths.label_space import LabelSpace
from vegan.maths.pixels import as_bytes
from vegan.nets.layout import Layout

# Draws pass through the network in parts that stay in the processor's cache.
ROWS_PER_PASS, PIXELS_PER_PASS = 4096, 2**17
MENDED = 1e-3


class Images(NamedTuple):
    """uint8 NHWC `images`, and a row of `conditions` for each."""

    images: np.ndarray
    conditions: pd.DataFrame


class Codec(ABC):
    """
    Attributes:
        noun: What the draws are called in messages.
        names: The names that the draws take beside the conditions' columns.
    """

    noun: str
    names: list[str]
    draws_per_pass: int
    relations: Sequence[Relation] = ()

    @abstractmethod
    def layout(self, labels: LabelSpace) -> Layout: ...

    @abstractmethod
    def values(self, outputs: Tensor, labels: Values) -> Tensor:
        """A generator's outputs in their own units, by operations that ONNX has."""

    @abstractmethod
    def present(self, given: pd.DataFrame, outputs: Tensor, labels: Values, first: int) -> Any:
        """What `sample` returns for these conditions and draws, from place `first` of a request."""

    @abstractmethod
    def join(self, parts: Iterable[Any]) -> Any:
        """Several results of `present` as one."""

    def as_items(self, outputs: Tensor, labels: Values) -> Tensor:
        """A generator's outputs as a `Dataset` would hold them."""
        return self.values(outputs.cpu(), labels).to(outputs.device)

    def faults(self, outputs: Tensor, labels: Values) -> Tensor:
        """For each draw, the relations it breaks. One that `values` mends counts as `MENDED`."""
        return torch.zeros(outputs.shape[0])

    def stored(self, outputs: Tensor) -> Tensor:
        """A generator's outputs in the form in which training rows are kept."""
        return outputs

    def snap(self, outputs: Tensor) -> Tensor:
        """A generator's outputs, moved to the nearest that a user could get."""
        return outputs


class ImageCodec(Codec):
    noun = "images"

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape, self.names = tuple(shape), ["file", "images"]
        self.draws_per_pass = PIXELS_PER_PASS // math.prod(shape[1:])

    def layout(self, labels: LabelSpace) -> Layout:
        return Layout(labels, self.shape)

    def values(self, outputs: Tensor, labels: Values) -> Tensor:
        return as_bytes(outputs).permute(0, 2, 3, 1)

    def present(self, given: pd.DataFrame, outputs: Tensor, labels: Values, first: int) -> Images:
        return Images(self.values(outputs, labels).contiguous().numpy(), given)

    @staticmethod
    def join(parts: Iterable[Images]) -> Images:
        images, conditions = zip(*parts, strict=True)
        return Images(np.concatenate(images), pd.concat(conditions, ignore_index=True))

    def as_items(self, outputs: Tensor, labels: Values) -> Tensor:
        return (outputs + 1) / 2

    def stored(self, outputs: Tensor) -> Tensor:
        return as_bytes(outputs)


class TableCodec(Codec):
    """A row holds the learned numbers, then each category as a one-hot vector. Missing is NaN.

    IDs are not learned, and nor is a column that a relation computes.

    Attributes:
        numbers, categories: The learned columns. `learned` has both, in a row's order.
        slices: Where each of those lies in a row, by name.
    """

    noun, draws_per_pass = "rows", ROWS_PER_PASS

    def __init__(
        self, columns: Sequence[Output], relations: Sequence[Relation], labels: Sequence[Column]
    ) -> None:
        self.columns, self.names = columns, [column.name for column in columns]
        self.relations, self.label_names = relations, [column.name for column in labels]
        self.drawn = {c.name: c for c in columns if not isinstance(c, Identifier)}
        needed = {name for each in relations if each.learned for name in each.inputs}
        self._read = [*self.drawn.values(), *(c for c in labels if c.name in needed)]
        replaced = {each.target for each in relations if each.replaces}
        learned = [column for name, column in self.drawn.items() if name not in replaced]
        learned += [column for each in relations for column in each.learned]
        learned = learned or list(self.drawn.values())[:1]  # a network needs an output
        self.numbers = [column for column in learned if isinstance(column, Number)]
        self.categories = [column for column in learned if isinstance(column, Category)]
        self.learned: list[Number | Category] = [*self.numbers, *self.categories]
        ends = zip(self.learned, accumulate(column.width for column in self.learned), strict=True)
        self.slices = {column.name: slice(end - column.width, end) for column, end in ends}
        self.width = sum(column.width for column in learned)

    def layout(self, labels: LabelSpace) -> Layout:
        def encoded(field: str, absent: float) -> tuple[float, ...]:
            values = [(c, getattr(c, field)) for c in self.numbers]
            return tuple(absent if value is None else c.coordinate(value) for c, value in values)

        return Layout(
            labels,
            (self.width,),
            tuple(column.width for column in self.categories),
            floor=encoded("floor", -math.inf),
            ceiling=encoded("ceiling", math.inf),
            low=encoded("low", 0),
            high=encoded("high", 0),
            distinct=tuple(column.distinct for column in self.learned),
            missing=tuple(column.missing for column in self.learned),
            spike=max((column.spike for column in self.numbers), default=0.0),
        )

    def encode(self, frame: pd.DataFrame) -> Tensor:
        return self.encode_values({c.name: read_column(c, frame, missing=True) for c in self._read})

    def encode_values(self, values: Values) -> Tensor:
        values = dict(values)
        for relation in self.relations:
            values |= relation.split(values)
        return self._encoded(values)

    def decode(self, outputs: Tensor, labels: Values | None = None, first: int = 0) -> pd.DataFrame:
        """(rows, width) outputs under their own names, units and types."""
        values = self.complete(outputs, labels or {})[0]
        columns = {
            column.name: column.fresh(first, len(outputs))
            if isinstance(column, Identifier)
            else column.typed(values[column.name].numpy())
            for column in self.columns
        }
        return pd.DataFrame(columns, copy=False)

    def complete(self, outputs: Tensor, given: Values) -> tuple[Values, Tensor]:
        """Every column's exact values, and each row's `faults`.

        `given` has the labels. Any outputs among it are kept, except where they are NaN.
        """
        values = self._with_given(outputs, given)
        faults = (self._apply(relation, values, given) for relation in self.relations)
        return values, sum(faults, super().faults(outputs, given))

    def broken(self, outputs: Tensor, given: Values) -> Tensor:
        """(rows, relations): each relation's part in `faults`."""
        values, none = self._with_given(outputs, given), super().faults(outputs, given)
        return torch.stack([none + self._apply(each, values, given) for each in self.relations], 1)

    @cached_property
    def origins(self) -> dict[str, set[int]]:
        """For each drawn column, the places in `learned` of the columns that make it."""
        origins = {column.name: {place} for place, column in enumerate(self.learned)}
        for relation in self.relations:
            if relation.target and relation.replaces:
                origins[relation.target] = self._origins_of(relation.inputs, origins)
        return origins

    @cached_property
    def sources(self) -> list[set[int]]:
        """The same for each relation."""
        return [self._origins_of([*r.inputs, r.target], self.origins) for r in self.relations]

    @staticmethod
    def _origins_of(names: Iterable[Any], origins: dict[str, set[int]]) -> set[int]:
        return {place for name in names for place in origins.get(name, ())}

    def _with_given(self, outputs: Tensor, given: Values) -> dict[str, Tensor]:
        values = self.learned_values(outputs)
        held = {k: v.where(~v.isnan(), values[k]) for k, v in given.items() if k in values}
        return {**given, **values, **held}

    def _apply(self, relation: Relation, values: dict[str, Tensor], given: Values) -> Any:
        """Set the relation's target among `values`, and return each row's fault."""
        faults: Any = 0.0
        held = given.get(relation.target or "")
        if isinstance(holds := relation.holds(values), Tensor):
            if held is not None and isinstance(relation, Calendar):  # any date may be given
                holds = holds | ~held.isnan()
            faults = (~holds).float() * (MENDED if relation.target and not relation.replaces else 1)
        if not relation.target:
            return faults
        column = self.drawn[relation.target]
        value = exact = relation.value(values)
        if isinstance(column, Number) and not isinstance(relation, Lookup):
            rounded = column.rounded(value)
            off_grid = (rounded - value).abs() > (relation.slack or math.inf)
            kept = value == values.get(relation.target, math.nan)
            value = torch.where(kept | off_grid, value, rounded)
            faults = faults + (off_grid | ~column.within_limits(value)).float()
        if held is not None:
            met = (value == held) | ((exact - held).abs() <= (relation.slack or 1e-9 * held.abs()))
            value, faults = (
                held.where(~held.isnan(), value),
                faults + (~met & ~held.isnan()).float(),
            )
        values[relation.target] = value
        return faults

    def learned_values(self, outputs: Tensor) -> dict[str, Tensor]:
        return {c.name: c.from_slice(outputs[:, self.slices[c.name]]) for c in self.learned}

    def faults(self, outputs: Tensor, labels: Values) -> Tensor:
        return self.complete(outputs, labels)[1]

    def values(self, outputs: Tensor, labels: Values) -> Tensor:
        """An ID is NaN."""
        values, blank = self.complete(outputs, labels)[0], outputs[:, 0].double() * math.nan
        return torch.stack([values.get(name, blank) for name in self.names], 1)

    def present(
        self, given: pd.DataFrame, outputs: Tensor, labels: Values, first: int
    ) -> pd.DataFrame:
        return pd.concat([given, self.decode(outputs, labels, first)], axis=1)

    def join(self, parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(parts, ignore_index=True)

    def snap(self, outputs: Tensor) -> Tensor:
        values = self.learned_values(outputs.flatten(0, -2).float().cpu())
        return self._encoded(values).view(outputs.shape).to(outputs.device)

    def _encoded(self, values: Values) -> Tensor:
        rows = torch.empty(len(values[self.learned[0].name]), self.width)
        for column in self.learned:
            coordinates = column.coordinate(values[column.name]).float()
            rows[:, self.slices[column.name]] = column.to_slice(coordinates)
        return rows
