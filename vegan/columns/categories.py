"""A column of categories."""

import logging
import unicodedata
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from vegan.columns.cells import refuse_missing
from vegan.columns.limits import MAX_CATEGORIES
from vegan.errors import InputError, suggest

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Category:
    """One of a fixed set of values, as its index.

    Attributes:
        dtype: The name of the column's type, or None to let pandas choose.
        levels, ordered: For the type "category", its own list of values, and whether they rise.
        missing: Whether some rows lack a value.
    """

    name: str
    values: list[Any]
    dtype: str | None = None
    levels: list[Any] | None = None
    ordered: bool = False
    missing: bool = False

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
        values = values if named else _one_spelling(name, column)
        if len(values) > MAX_CATEGORIES or (not named and len(values) > max(10, len(column) / 2)):
            raise InputError(
                f"has {len(values):,} different values in {len(column):,} rows, such as "
                f"{values[0]!r}, so it looks like an ID or a date; leave it out with "
                "--data.ignore, or have an output drawn fresh with --data.ids"
            )
        if all(isinstance(value, float) and value.is_integer() for value in values):
            values = [int(value) for value in values]  # a blank cell makes whole numbers floats
        values.sort(key=lambda value: (isinstance(value, str), value))
        if isinstance(dtype := column.dtype, pd.CategoricalDtype):
            # A filtered frame still lists every name that it once held.
            kept = column if dtype.ordered else column.cat.remove_unused_categories()
            return cls(name, values, "category", kept.cat.categories.tolist(), bool(dtype.ordered))
        chosen = dtype in ("object", "str", "float64", "int64", "bool")
        return cls(name, values, None if chosen else str(dtype))

    @property
    def width(self) -> int:
        return len(self.values)

    distinct = width

    def read(self, column: pd.Series) -> np.ndarray:
        refuse_missing(column)
        codes, seen = pd.factorize(column)
        places = self._places(seen.tolist())
        if unseen := [value for value, place in places if place is None]:
            hint = suggest(unseen[0], self.values)
            raise InputError(f"{unseen[0]!r} was not seen in training; {hint}")
        return np.array([place for _, place in places])[codes]

    def unseen(self, column: pd.Series) -> list[Any]:
        return [value for value, place in self._places(column.unique().tolist()) if place is None]

    def _places(self, cells: list[Any]) -> list[tuple[Any, int | None]]:
        places = {value: place for place, value in enumerate(self.values)}
        folded = {_folded(value): place for value, place in places.items()}
        return [(cell, places.get(cell, folded.get(_folded(cell)))) for cell in cells]

    def coordinate(self, place: Any) -> Any:
        return place

    value = coordinate

    def to_slice(self, places: Tensor) -> Tensor:
        places = places[:, None]
        return torch.where(places.isnan(), places, places == torch.arange(self.width))

    def from_slice(self, part: Tensor) -> Tensor:
        return torch.where(part[:, 0].isnan(), part[:, 0].double(), part.argmax(1).double())

    def typed(self, places: np.ndarray) -> Any:
        dtype = pd.CategoricalDtype(self.levels, self.ordered) if self.levels else self.dtype
        values = pd.Series(self.values, dtype=dtype)
        if self.missing and values.dtype in ("int64", "bool"):
            values = values.convert_dtypes()  # to a type that can be blank
        return values.array.take(np.nan_to_num(places, nan=-1).astype(np.intp), allow_fill=True)

    decode = typed


def _folded(value: object) -> str:
    """Spellings of one word are equal. Single letters keep their case, as grades and codes do."""
    text = " ".join(unicodedata.normalize("NFC", str(value)).split())
    return text.casefold() if len(text) > 1 else text


def _one_spelling(name: str, column: pd.Series) -> list[Any]:
    """The different values, each in its most common spelling."""
    kept: dict[str, Any] = {}
    others = []
    for value in column.value_counts().index.tolist():
        if kept.setdefault(_folded(value), value) is not value:
            others.append(value)
    if others:
        log.warning(
            "Column %r: %r is read as %r, as is any other spelling. Name the column in "
            "--data.categories to keep them apart.",
            *(name, others[0], kept[_folded(others[0])]),
        )
    return list(kept.values())
