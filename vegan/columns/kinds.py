"""Choosing a column's kind.

Each kind has `read`, from cells to exact values, and `coordinate`, from those to what a network
sees. One that is drawn also has `to_slice` and `from_slice` for its part of a row, and `typed`.
"""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from vegan.columns.categories import Category
from vegan.columns.cells import NUMBER, first_row
from vegan.columns.dates import Date, holds_compact_dates
from vegan.columns.identifiers import Identifier, holds_identifiers
from vegan.columns.limits import MAX_CATEGORIES
from vegan.columns.numbers import Number, read_numbers
from vegan.columns.times import DateOrder, Time, holds_times
from vegan.errors import InputError, blame, suggest

MAX_EXACT = 2**53  # larger whole numbers change as floats
MANY = 12  # different numbers, which are then no names of categories
WITH_UNIT = (
    r"(?:(?:USD|EUR|GBP|CHF|JPY|CAD|AUD|INR) ?)(-?\d[\d.,]*)|(-?\d[\d.,]*) ?[^\d.,\s-]\D{0,7}"
)
TRENDING = 0.7  # a correlation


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

    def read(self, column: pd.Series) -> np.ndarray:
        return read_numbers(column)

    def value(self, coordinate: Any) -> Any:
        return coordinate * self.scale

    def decode(self, coordinates: np.ndarray) -> np.ndarray:
        return self.value(coordinates.astype(np.float64))


Column = Number | Periodic | Category | Time
Output = Number | Category | Identifier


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


def infer_output(
    name: str, column: pd.Series, category: bool, identifier: bool | None, order: DateOrder
) -> Output:
    """`identifier` is None unless the user has said which columns are IDs."""
    values = column.dropna()
    kind: Any
    if values.empty or category or values.dtype == "category":
        kind = infer_column(name, values, True, None)
    elif not identifier and (holds_times(values) or holds_compact_dates(values)):
        kind = Date.from_times(name, values, order)
    elif identifier or (identifier is None and holds_identifiers(name, values)):
        return Identifier.fit(name, values)
    else:
        kind = infer_column(name, values, _holds_long_codes(values), None)
    return replace(kind, missing=len(values) < len(column))


def follows_any(values: Tensor, labels: list[Tensor]) -> bool:
    """Whether a number follows a label so closely that it ends only where the label does."""
    rows = torch.stack([values, *labels])
    rows = rows[:, ~rows.isnan().any(0)]
    return bool(labels and rows.shape[1] > 2 and (rows.corrcoef()[0, 1:].abs() > TRENDING).any())


def _holds_long_codes(column: pd.Series) -> bool:
    if not pd.api.types.is_integer_dtype(column) or column.between(-MAX_EXACT, MAX_EXACT).all():
        return False
    return column.nunique() <= min(MAX_CATEGORIES, max(10, len(column) // 2))


def read_column(column: Column, frame: pd.DataFrame, missing: bool = False) -> Tensor:
    """Its exact values in a frame, as float64. If `missing` ones are allowed, they become NaN."""
    name = column.name if column.name in frame else find_column(column.name, frame.columns)
    given = frame[name].notna().to_numpy() if missing and frame[name].hasnans else slice(None)
    values = np.full(len(frame), np.nan)
    with blame(f"column {name!r}"):
        values[given] = column.read(frame[name][given])
    return torch.from_numpy(values)


def find_column(name: str, columns: Iterable[str]) -> str:
    """The column of that name, in any letter case where that leaves one."""
    columns = list(columns)
    matches = [column for column in columns if column.casefold() == name.casefold()]
    if name in columns or len(matches) == 1:
        return name if name in columns else matches[0]
    raise InputError(f"there is no column {name!r}; {suggest(name, columns)}")


def _refuse_spoilt_numbers(column: pd.Series) -> None:
    """A stray word or a currency sign must not turn numbers into categories unnoticed."""
    text = column.dropna().astype("str")
    plain = text.str.fullmatch(NUMBER)
    dressed = text.str.fullmatch(
        r"[-−(]?[$€£¥]?\s?-?[\d０-９][\d０-９．,.'’\s\xa0\x{202f}]*[%$€£¥]?[-)]?"
    )
    # Most cells may be one word, such as "<LOD", so the different values count too.
    distinct = plain[~text.duplicated()]
    measured = distinct.sum() >= MANY and distinct.mean() > 0.8
    if not plain.any() and (unit := _with_unit(text)) is not None:
        raise InputError(
            f"{first_row(unit)} has {unit.iloc[0]!r}, a number with its unit; remove the units, "
            "or name the column in --data.categories or --data.ignore"
        )
    if ((plain | dressed).mean() > 0.5 or measured) and not plain.all():
        # Name a word before a decimal comma, which may be fine.
        odd = text[~plain & ~dressed] if (~plain & ~dressed).any() else text[~plain]
        marks = re.fullmatch(r"[-+\d.,]+", odd.iloc[0])
        option = "--data.decimal point or comma" if marks else "it to --data.missing"
        raise InputError(
            f"{first_row(odd)} has the text {odd.iloc[0]!r} where a plain number is expected; "
            f"correct it, give {option}, or name the column in --data.categories or --data.ignore"
        )


def _with_unit(text: pd.Series) -> pd.Series | None:
    """The cells, if they are many different numbers beside one unit."""
    cells = text.drop_duplicates()
    cells = cells[cells.str.fullmatch(WITH_UNIT)]
    units = cells.str.replace(r"[-\d.,\s]", "", regex=True)
    most = len(cells) >= max(MANY, 0.9 * text.nunique())
    return cells if most and units.nunique() == 1 else None
