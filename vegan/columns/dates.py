"""Dates and times as outputs: numbers of seconds, which come back as they were written."""

import re
import warnings
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
import torch
from pandas.tseries.api import guess_datetime_format
from torch import Tensor

from vegan.columns.numbers import Number
from vegan.columns.times import CLOCK, DAY, ZONE, DateOrder, as_seconds

type Part = Literal["weekday", "day", "month", "year"]
COMPACT = "%Y%m%d"


@dataclass(frozen=True)
class Date(Number):
    """Seconds from 1970 on the local clock.

    Attributes:
        form: How text or a whole number is written, as for `strftime`. Otherwise it is "date" or
            "time" for those objects, and None where `dtype` is a datetime type.
        order: How the training column wrote day and month.
        monthly: Whether every date is the first of its month.
    """

    form: str | None = None
    order: DateOrder = None
    monthly: bool = False

    @classmethod
    def from_times(cls, name: str, column: pd.Series, order: DateOrder) -> Self:
        seconds, order = as_seconds(_spelt(column), order, strict=True)
        return cls.fit(
            name,
            pd.Series(seconds),
            dtype=str(column.dtype),
            low=float(seconds.min()),
            high=float(seconds.max()),
            form=_form(column, order, seconds),
            order=order,
            monthly=bool((calendar(torch.from_numpy(seconds), "day") == 1).all())
            and not (seconds % DAY).any(),
        )

    def read(self, column: pd.Series) -> np.ndarray:
        return as_seconds(_spelt(column), self.order)[0]

    def rounded(self, values: Tensor) -> Tensor:
        if not self.monthly:
            return super().rounded(values)
        later = values + 15 * DAY
        return ((later / DAY).floor() + 1 - calendar(later, "day")) * DAY

    def typed(self, values: np.ndarray) -> Any:
        places, seconds = pd.factorize((values * 1000).round())  # writing each once is far faster
        times = pd.Series(pd.to_datetime(seconds.astype(np.int64), unit="ms"))
        dtype = pd.api.types.pandas_dtype(self.dtype)
        if zone := getattr(dtype, "tz", None):
            times = times.dt.tz_localize(zone, np.zeros(len(times), bool), "shift_forward")
        if self.form in ("date", "time"):
            times = getattr(times.dt, self.form)
        elif self.form:
            times = times.dt.strftime(self.form)
        return times.astype(dtype).array.take(places, allow_fill=True)


def holds_compact_dates(column: pd.Series) -> bool:
    """Whole numbers such as 20240131. Few other numbers of eight digits are valid dates."""
    if not pd.api.types.is_any_real_numeric_dtype(column):
        return False
    if not (column.between(18000101, 22001231) & (column % 1 == 0)).all():
        return False
    distinct = _spelt(column.drop_duplicates())
    return len(distinct) > 2 and pd.to_datetime(distinct, errors="coerce").notna().all()


def calendar(seconds: Tensor, part: Part) -> Tensor:
    """Monday is 0. The others are Hinnant's `civil_from_days`, in operations that ONNX has."""

    def whole(number: Tensor, divisor: float) -> Tensor:
        return (number / divisor).floor()

    days = whole(seconds, DAY)
    if part == "weekday":
        return days + 3 - 7 * whole(days + 3, 7)
    era = whole(days + 719_468, 146_097)
    day = days + 719_468 - 146_097 * era
    year = whole(day - whole(day, 1460) + whole(day, 36_524) - whole(day, 146_096), 365)
    day = day - (365 * year + whole(year, 4) - whole(year, 100))
    month = whole(5 * day + 2, 153)  # from March
    if part == "day":
        return day - whole(153 * month + 2, 5) + 1
    next_year = whole(month, 10)
    return month + 3 - 12 * next_year if part == "month" else year + 400 * era + next_year


def _spelt(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_any_real_numeric_dtype(column):
        return column
    text = column.astype("int64").astype("str")
    return text.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)


def _form(column: pd.Series, order: DateOrder, seconds: np.ndarray) -> str | None:
    """The form of the longest example, or ISO 8601 if pandas cannot name it."""
    if pd.api.types.is_any_real_numeric_dtype(column):
        return COMPACT
    if (kind := pd.api.types.infer_dtype(column)) != "string":
        return kind if kind in ("date", "time") else None
    text = column[:1000].astype("str")
    example = text.iloc[text.str.len().argmax()]
    zone = re.search(rf"{CLOCK}(?P<zone>{ZONE})$", example)
    suffix = zone["zone"] if zone else ""
    example = example.removesuffix(suffix)
    with warnings.catch_warnings(action="ignore"):
        form = guess_datetime_format(example, dayfirst=order == "day-first")
    if not form:
        clock = "%H:%M:%S" if (seconds % 60).any() or example.count(":") > 1 else "%H:%M"
        dated = "%Y-%m-%d" + f" {clock}" * bool((seconds % DAY).any())
        form = clock if ((seconds >= 0) & (seconds < DAY)).all() else dated
    return form + suffix * bool(text.str.endswith(suffix).all())
