"""A column that names its rows. It is not learned: each draw gets a new value."""

import re
import uuid
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from vegan.columns.cells import NUMBER
from vegan.columns.numbers import holds_whole_numbers

LEAST_ROWS = 12
# Whole numbers that all differ are IDs if they fill much of their range, as chance would not.
MAX_SPAN, EXPECTED_REPEATS = 2.5, 10
RANK_NAME = "(?i)rank|place|position"
ID_NAME = r"(?i:(^|[\W_])(id|key|uuid|no|nr|number))$|[a-z](Id|ID)$"
UUID = r"(?i)[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}"


@dataclass(frozen=True)
class Identifier:
    """Counts up from `start`, which is a round number above every ID seen in training.

    Attributes:
        prefix, digits: Text IDs are this prefix and a number of at least so many digits. Without
            a prefix they are numbers, and without digits they are UUIDs.
    """

    name: str
    dtype: str
    start: int
    prefix: str | None = None
    digits: int = 0

    @classmethod
    def fit(cls, name: str, column: pd.Series) -> Self:
        if pd.api.types.is_any_real_numeric_dtype(column):
            narrow = column.dtype.itemsize < 8  # it may have no room for new values
            dtype = "int64" if narrow else str(column.dtype)
            return cls(name, dtype, _above(int(column.max()), int(column.min())) % (9 * 10**18))
        text = column.astype("str")
        if text.str.fullmatch(UUID).all():
            return cls(name, "str", 0, "")
        prefix = text.iloc[0].rstrip("0123456789")
        numbers = text.str.removeprefix(prefix)
        if not (text.str.startswith(prefix) & numbers.str.fullmatch(r"\d{1,18}")).all():
            return cls(name, "str", 1, f"{name}-", 1)
        digits, numbers = int(numbers.str.len().min()), numbers.astype("int64")
        return cls(name, "str", _above(int(numbers.max()), int(numbers.min())), prefix, digits)

    def fresh(self, first: int, count: int) -> Any:
        """The IDs of the draws from place `first` of a request."""
        numbers = pd.Series(np.arange(count) + (self.start + first))
        if self.prefix is None:
            return numbers.astype(self.dtype).array
        if not self.digits:
            return numbers.map(lambda n: str(uuid.uuid5(uuid.NIL, f"{self.name}{n}"))).array
        return (self.prefix + numbers.astype("str").str.zfill(self.digits)).array


def holds_identifiers(name: str, column: pd.Series) -> bool:
    """No value repeats, and the values are text, or whole numbers that are no measurements."""
    if len(column) < LEAST_ROWS or column[:1000].duplicated().any():
        return False
    if pd.api.types.infer_dtype(column) == "string":
        text = column[:1000].astype("str")
        codes = text.str.fullmatch(r"\d+").all()
        numeric = text.str.fullmatch(rf"{NUMBER}|\W?\s?-?\d[\d,.\s]*\D{{0,6}}").mean() > 0.5
        return (codes or not numeric) and column.is_unique
    if not holds_whole_numbers(column):
        return False
    span = float(column.max()) - float(column.min()) + 1
    counting = span <= MAX_SPAN * len(column) and len(column) ** 2 / (2 * span) > EXPECTED_REPEATS
    meaningful = column.between(1800, 2200).all() or re.search(RANK_NAME, name)
    return bool((counting and not meaningful) or re.search(ID_NAME, name)) and column.is_unique


def _above(high: int, low: int) -> int:
    step = 10 ** max(0, len(str(high - low)) - 1)
    return (high // step + 1) * step + 1
