"""The kinds of column. Each turns a value into a coordinate, and an output into its slice."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from vegan.columns.cells import MISSING, NUMBER, first_row
from vegan.columns.limits import MAX_CATEGORIES
from vegan.columns.times import Time
from vegan.errors import InputError, blame, suggest

MAX_MAGNITUDE = 1e150  # its square is still a float
# A standard deviation of this many typical deviations marks heavy tails; a normal law has 1.5.
HEAVY, POWER = 10, 5


@dataclass(frozen=True)
class Number:
    """A real or whole number, standardised.

    Attributes:
        low, high: The range seen in training.
        floor, ceiling: Limits that no draw passes, if any.
        median, unit: For a heavy-tailed column, where and on what scale its tails are pulled in.
    """

    name: str
    dtype: str
    center: float
    scale: float
    low: float
    high: float
    floor: float | None = None
    ceiling: float | None = None
    integer: bool = False
    median: float = 0.0
    unit: float | None = None
    width: ClassVar[int] = 1

    @classmethod
    def fit(cls, name: str, column: pd.Series) -> Self:
        values = _numbers(column)
        low, high = float(values.min()), float(values.max())
        counts = np.unique(values, return_counts=True)[1]
        floor = low if _is_limit(counts) else 0.0 if low >= 0 else None
        ceiling = high if _is_limit(counts[::-1]) else None
        median, unit = _tails(values)
        tamed = power_transform((values - median) / unit, 1 / POWER) if unit else values
        center, scale = float(tamed.mean()), float(tamed.std()) if high > low else abs(low) or 1.0
        integer = bool((values == values.round()).all())
        dtype = str(getattr(column.dtype, "numpy_dtype", column.dtype))
        dtype = "float64" if dtype == "object" else dtype
        return cls(name, dtype, center, scale, low, high, floor, ceiling, integer, median, unit)

    def coordinate(self, value: Any) -> Any:
        if self.unit is not None:
            value = power_transform((value - self.median) / self.unit, 1 / POWER)
        return (value - self.center) / self.scale

    def value(self, coordinate: Any) -> Any:
        tamed = coordinate * self.scale + self.center
        return (
            tamed if self.unit is None else power_transform(tamed, POWER) * self.unit + self.median
        )

    def encode(self, column: pd.Series) -> np.ndarray:
        return self.coordinate(_numbers(column))

    def decode(self, coordinates: np.ndarray) -> np.ndarray:
        return self.typed(self.from_slice(torch.from_numpy(coordinates)[:, None]).numpy())

    def to_slice(self, coordinates: Tensor) -> Tensor:
        return coordinates[:, None]

    def from_slice(self, part: Tensor) -> Tensor:
        values = self.value(part[:, 0].double())
        # Compared as encoded, so that a draw at a limit comes back as exactly that limit.
        for limit, passed in ((self.floor, torch.le), (self.ceiling, torch.ge)):
            if limit is not None:
                edge = torch.as_tensor(self.coordinate(limit), dtype=torch.float64).float()
                values = torch.where(passed(part[:, 0], edge), limit, values)
        return values.round() + 0.0 if self.integer else values  # adding zero turns −0 into 0

    def typed(self, values: np.ndarray) -> np.ndarray:
        if np.issubdtype(self.dtype, np.integer):
            values = values.clip(np.iinfo(self.dtype).min, np.iinfo(self.dtype).max)
        return values.astype(self.dtype)


@dataclass(frozen=True)
class Periodic:
    """A number that wraps, as an angle in radians."""

    name: str
    period: float

    @property
    def scale(self) -> float:
        return self.period / math.tau

    def coordinate(self, value: Any) -> Any:
        return value % self.period / self.period * math.tau

    def encode(self, column: pd.Series) -> np.ndarray:
        return self.coordinate(_numbers(column))

    def decode(self, coordinates: np.ndarray) -> np.ndarray:
        return coordinates.astype(np.float64) * self.scale


@dataclass(frozen=True)
class Category:
    """One of a fixed set of values, as its index."""

    name: str
    values: list[Any]
    categorical: bool = False

    @classmethod
    def fit(cls, name: str, column: pd.Series, named: bool = True) -> Self:
        """`named` says that the user asked for categories, so many small ones are no mistake."""
        refuse_missing(column)
        values = column.drop_duplicates().tolist()
        if not all(isinstance(value, str | int | float) for value in values):
            raise InputError(
                f"holds {type(values[0]).__name__} values, neither numbers nor text; "
                "convert it, or leave it out with --data.ignore"
            )
        if len(values) > MAX_CATEGORIES or (not named and len(values) > max(10, len(column) / 2)):
            raise InputError(
                f"has {len(values):,} different values in {len(column):,} rows, such as "
                f"{values[0]!r}, so it looks like an ID or a date; leave it out with --data.ignore"
            )
        if all(isinstance(value, float) and value.is_integer() for value in values):
            values = [int(value) for value in values]  # a blank cell makes whole numbers floats
        values.sort(key=lambda value: (isinstance(value, str), value))
        return cls(name, values, isinstance(column.dtype, pd.CategoricalDtype))

    def coordinate(self, place: Any) -> Any:
        return place

    def encode(self, column: pd.Series) -> np.ndarray:
        refuse_missing(column)
        places = {value: place for place, value in enumerate(self.values)}
        codes, seen = pd.factorize(column)
        for value in seen.tolist():
            if value not in places and str(value) not in places:
                raise InputError(
                    f"{value!r} was not seen in training; {suggest(value, self.values)}"
                )
        found = [places.get(value, places.get(str(value))) for value in seen.tolist()]
        return np.array(found)[codes]

    def decode(self, coordinates: np.ndarray) -> Any:
        values = pd.Series(self.values, dtype="category" if self.categorical else None)
        return values.array.take(coordinates.astype(np.intp))

    typed = decode

    @property
    def width(self) -> int:
        return len(self.values)

    def to_slice(self, places: Tensor) -> Tensor:
        places = places[:, None]
        return torch.where(places.isnan(), places, places == torch.arange(self.width))

    def from_slice(self, part: Tensor) -> Tensor:
        return part.argmax(1).double()


Column = Number | Periodic | Category | Time


def infer_column(name: str, column: pd.Series, category: bool, period: float | None) -> Column:
    """Choose a kind from the values, unless the user named a category or a period."""
    if column.empty:
        raise InputError("is blank")
    if category or column.dtype in ("bool", "boolean", "category"):
        return Category.fit(name, column)
    if period is not None:
        if not 0 < period < math.inf:
            raise InputError(f"a period must be positive, not {period}")
        return Periodic(name, float(period))
    if pd.api.types.is_numeric_dtype(column) or pd.api.types.infer_dtype(column) in (
        "decimal", "floating", "integer", "mixed-integer-float"
    ):  # fmt: skip
        return Number.fit(name, column)
    _refuse_spoilt_numbers(column)
    return Category.fit(name, column, named=False)


def encode_column(column: Column, frame: pd.DataFrame, missing: bool = False) -> Tensor:
    """Its coordinates in a frame. If `missing` values are allowed, they become NaN."""
    name = column.name if column.name in frame else find_column(column.name, frame.columns)
    given = frame[name].notna().to_numpy() if missing and frame[name].hasnans else slice(None)
    encoded = np.full(len(frame), np.nan, np.float32)
    with blame(f"column {name!r}"):
        encoded[given] = column.encode(frame[name][given])
    return torch.from_numpy(encoded)


def find_column(name: str, columns: Iterable[str]) -> str:
    """The column of that name, in any letter case where that leaves one."""
    columns = list(columns)
    matches = [column for column in columns if column.casefold() == name.casefold()]
    if name in columns or len(matches) == 1:
        return name if name in columns else matches[0]
    raise InputError(f"there is no column {name!r}; {suggest(name, columns)}")


def power_transform(x: Any, power: float) -> Any:
    """sign(x)·((1 + |x|)^power − 1), for numbers, arrays or tensors. 1/power undoes it.

    >>> power_transform(-3, 0.5), power_transform(-1, 2)
    (-1.0, -3)
    """
    return ((x > 0) * 2 - 1) * ((1 + abs(x)) ** power - 1)


def _tails(values: np.ndarray) -> tuple[float, float | None]:
    """Standardised as it is, a heavy-tailed column would have all its usual values at one point."""
    median = float(np.median(values))
    deviations = np.abs(values[values != median] - median)
    unit = float(np.median(deviations)) if len(deviations) else math.inf
    return (median, unit) if values.std() > HEAVY * unit else (0.0, None)


def _is_limit(counts: np.ndarray) -> bool:
    """Whether rows pile up at an extreme, as at 100% or five stars. `counts` starts from there."""
    if len(counts) <= 2:
        return True
    share = counts[0] / counts.sum()
    return bool(counts[0] >= 5 and (share >= 0.05 or (share >= 0.01 and counts[0] > 2 * counts[1])))


def _refuse_spoilt_numbers(column: pd.Series) -> None:
    """A stray word or a currency sign must not turn numbers into categories unnoticed."""
    text = column.dropna().astype("str")
    plain = text.str.fullmatch(NUMBER)
    dressed = text.str.fullmatch(
        r"[-−(]?[$€£¥]?\s?-?[\d０-９][\d０-９．,.'’\s\xa0\x{202f}]*[%$€£¥]?[-)]?"
    )
    if (plain | dressed).mean() > 0.5 and not plain.all():
        # Name a word before a decimal comma, which may be fine.
        odd = text[~plain & ~dressed] if (~plain & ~dressed).any() else text[~plain]
        marks = re.fullmatch(r"[-+\d.,]+", odd.iloc[0])
        option = "--data.decimal point or comma" if marks else "it to --data.missing"
        raise InputError(
            f"{first_row(odd)} has the text {odd.iloc[0]!r} where a plain number is expected; "
            f"correct it, give {option}, or name the column in --data.categories or --data.ignore"
        )


def _numbers(column: pd.Series) -> np.ndarray:
    if not pd.api.types.is_numeric_dtype(column):
        text = column.astype("str")
        text = text.mask(text.str.lower().isin(MISSING))
        odd = text[text.notna() & ~text.str.fullmatch(NUMBER)]
        if len(odd):
            raise InputError(f"{first_row(odd)} has the text {odd.iloc[0]!r}, not a number")
        column = text.astype("float64")
    refuse_missing(column)
    values = column.to_numpy(np.float64)
    if (huge := np.abs(values) > MAX_MAGNITUDE).any():
        raise InputError(f"{first_row(column[huge])} is infinite, or beyond {MAX_MAGNITUDE:g}")
    return values


def refuse_missing(column: pd.Series) -> None:
    if len(blank := column[column.isna()]):
        raise InputError(
            f"{len(blank):,} of {len(column):,} values are missing, first in {first_row(blank)}; "
            "fill them, or drop those rows"
        )
