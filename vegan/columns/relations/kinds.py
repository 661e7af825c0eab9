"""The kinds of relation. Each computes a column, or tells which rows must be drawn again."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from vegan.columns.dates import Part, calendar
from vegan.columns.numbers import Number, precise
from vegan.columns.times import DAY, WEEK
from vegan.maths.knots import count_below

# Columns by name, as float64: a number, a category's index or a time's seconds. Missing is NaN.
type Values = Mapping[str, Tensor]
BLANK = 1e200  # stands for a missing value where values are compared or saved
FIRST_MONDAY = -3 * DAY


@dataclass(frozen=True, kw_only=True)
class Relation:
    """
    Attributes:
        target: The column that `value` gives, if any.
        text: The relation in words.
        slack: How far rounding to the target's grid may move that value.
        replaces: Whether the target is only ever computed, so that no network learns it.
    """

    text: str
    target: str | None = None
    slack: float | None = None
    replaces: bool = False

    @property
    def inputs(self) -> list[str]:
        """The columns that it reads."""
        raise NotImplementedError

    @property
    def learned(self) -> list[Number]:
        """Columns that a network learns in place of the target."""
        return []

    def split(self, values: Values) -> Values:
        """The values of those columns in real rows."""
        return {}

    def holds(self, values: Values) -> Tensor | bool:
        """Which rows may be kept. It is asked before the target is set."""
        return True

    def value(self, values: Values) -> Tensor:
        raise NotImplementedError


@dataclass(frozen=True, kw_only=True)
class Sum(Relation):
    """The target is a constant plus multiples of other columns."""

    terms: dict[str, float]
    constant: float = 0.0
    replaces: bool = True

    @property
    def inputs(self) -> list[str]:
        return list(self.terms)

    def value(self, values: Values) -> Tensor:
        """A target with blanks of its own is learned too, and stands where anything is blank."""
        result = self.formula(values)
        if self.replaces:
            return result
        own = values[str(self.target)]
        return torch.where((own + result).isnan(), own, result)

    def formula(self, values: Values) -> Tensor:
        terms = (values[name] * precise(weight) for name, weight in self.terms.items())
        return sum(terms, precise(self.constant))

    def solved_for(self, name: str, values: Values) -> tuple[Tensor, Tensor]:
        """One column from all the others, and the log of its slope in the target."""
        target = values[str(self.target)]
        if name == self.target:
            return self.formula(values), torch.zeros_like(target)
        return self._inverted(name, target, values)

    def _inverted(self, name: str, target: Tensor, values: Values) -> tuple[Tensor, Tensor]:
        rest = self.formula({**values, name: torch.zeros_like(target)})
        return (target - rest) / self.terms[name], torch.zeros_like(target)


@dataclass(frozen=True, kw_only=True)
class Product(Sum):
    """The target is a constant times whole powers of other columns."""

    def formula(self, values: Values) -> Tensor:
        factors = (values[name] ** int(power) for name, power in self.terms.items())
        return math.prod(factors, start=precise(self.constant))

    def _inverted(self, name: str, target: Tensor, values: Values) -> tuple[Tensor, Tensor]:
        rest = self.formula({**values, name: torch.ones_like(target)})
        value = (target / rest) ** (1 / self.terms[name])
        return value, (value / target).abs().log().nan_to_num(0, 0, 0)


@dataclass(frozen=True, kw_only=True)
class Gap(Sum):
    """The target lies close to one other column, so the distance between them is learned."""

    parts: list[dict[str, Any]] = field(default_factory=list)

    @property
    def learned(self) -> list[Number]:
        return [Number(**part) for part in self.parts]

    def split(self, values: Values) -> Values:
        (other, _), (gap, sign) = self.terms.items()
        return {gap: sign * (values[str(self.target)] - values[other])}


@dataclass(frozen=True, kw_only=True)
class Calendar(Gap):
    """A date is learned as its week, its weekday and its time of day, which keeps their cycles."""

    low: float
    high: float

    def split(self, values: Values) -> Values:
        left, parts = values[str(self.target)] - FIRST_MONDAY, {}
        for name, length in self.terms.items():
            parts[name] = left if length == 1 else (left / length).floor()
            left = left - length * parts[name]
        return parts

    def holds(self, values: Values) -> Tensor:
        """The first and last weeks may be partial. Only a trend takes a date further."""
        value = self.value(values)
        beyond = torch.maximum(precise(self.low) - value, value - precise(self.high))
        return ~((beyond > 0) & (beyond < WEEK))


@dataclass(frozen=True, kw_only=True)
class Weekdays(Relation):
    """A date falls only on these days, where Monday is 0."""

    date: str
    days: list[float]

    @property
    def inputs(self) -> list[str]:
        return [self.date]

    def holds(self, values: Values) -> Tensor:
        days = calendar(values[self.date], "weekday")
        return places_among([*self.days, BLANK], days) <= len(self.days)


@dataclass(frozen=True, kw_only=True)
class Order(Relation):
    """`high` is at least the sum of `lows`. As a last resort, the target is moved to meet that.

    Attributes:
        within: Labels whose trend would close the gap, with the range in which the order applies.
    """

    high: str
    lows: list[str]
    strict: bool
    within: dict[str, list[float]] = field(default_factory=dict)

    @property
    def inputs(self) -> list[str]:
        return [name for name in (self.high, *self.lows) if name != self.target]

    def gap(self, values: Values) -> Tensor:
        gap = values[self.high] - sum(values[name] for name in self.lows)
        for name, ends in self.within.items():
            low, high = precise(ends)
            gap = gap.masked_fill((values[name] < low) | (values[name] > high), math.nan)
        return gap * (gap.abs() > 1e-13 * values[self.high].abs())  # a sum's rounding is a tie

    def holds(self, values: Values) -> Tensor:
        gap = self.gap(values)
        return ~(gap <= 0 if self.strict else gap < 0)

    def value(self, values: Values) -> Tensor:
        gap, own = self.gap(values), values[str(self.target)]
        return torch.where(gap < 0, own - gap if self.target == self.high else own + gap, own)


@dataclass(frozen=True, kw_only=True)
class Lookup(Relation):
    """Each of the sorted `keys` of `source`, or of that `part` of its date, fixes `fixed`."""

    source: str
    fixed: str
    keys: list[float]
    results: list[float]
    part: Part | None = None

    @property
    def inputs(self) -> list[str]:
        return [self.source] if self.target else [self.source, self.fixed]

    def holds(self, values: Values) -> Tensor | bool:
        return bool(self.target) or marked(self.value(values)) == marked(values[self.fixed])

    def value(self, values: Values) -> Tensor:
        source = calendar(values[self.source], self.part) if self.part else values[self.source]
        own, listed = values[self.fixed], places_among(self.keys, source) < len(self.keys)
        return torch.where(listed & ~own.isnan(), look_up(self.keys, self.results, source), own)


@dataclass(frozen=True, kw_only=True)
class Exclusion(Relation):
    """Values of two columns that never occur together.

    Attributes:
        states: For each column, some sorted values. The place after the last is any other value.
        pairs: The places that exclude each other.
    """

    states: dict[str, list[float]]
    pairs: list[list[int]]

    @property
    def inputs(self) -> list[str]:
        return list(self.states)

    def holds(self, values: Values) -> Tensor:
        first, second = (places_among(each, values[name]) for name, each in self.states.items())
        width = len(self.states[self.inputs[1]]) + 1
        cells = sorted(float(row * width + column) for row, column in self.pairs)
        return places_among(cells, (first * width + second).double()) == len(cells)


def look_up(keys: list[float], results: list[float], values: Tensor) -> Tensor:
    """NaN for a value that is not among the sorted keys."""
    known = precise([math.nan if each == BLANK else each for each in (*results, BLANK)])
    return known[places_among(keys, values)]


def taken(values: Values, rows: Tensor | slice) -> dict[str, Tensor]:
    return {name: each[rows] for name, each in values.items()}


def marked(values: Tensor) -> Tensor:
    return torch.where(values.isnan(), precise(BLANK), values)


def places_among(states: list[float], values: Tensor) -> Tensor:
    """Each value's place in a sorted list, or the list's length if it is not there."""
    known, values = precise(states), marked(values)
    places = count_below(known, values).clamp(max=len(states) - 1)
    return torch.where(known[places] == values, places, len(states))


RELATIONS = {
    kind.__name__: kind
    for kind in (Sum, Product, Gap, Calendar, Weekdays, Order, Lookup, Exclusion)
}
