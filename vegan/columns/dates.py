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

from vegan.columns.numbers import Number, holds_whole_numbers, precise
from vegan.columns.times import (
    CLOCK,
    COMPACT_DATES,
    DAY,
    SERIALS,
    YEAR,
    ZONE,
    DateOrder,
    as_seconds,
    spelt,
)
from vegan.maths.knots import FREQUENT

type Part = Literal["weekday", "day", "month", "year"]
COMPACT, MONTH = "%Y%m%d", YEAR / 12
SERIAL_OF_1970 = 25_569
# Forms that pandas does not guess.
RARE_FORMS = "%d-%b-%y", "%d %b %y", "%d/%m/%y", "%m/%d/%y", "%d.%m.%y", "%I:%M %p", "%I:%M:%S %p"


@dataclass(frozen=True)
class Date(Number):
    """Seconds from 1970 on the local clock.

    Attributes:
        form: How text or a whole number is written, as for `strftime`. Otherwise it is "date" or
            "time" for those objects, and None where `dtype` is a datetime type.
        order: How the training column wrote day and month.
        months: If every date starts or ends a month: the step in months, the offset from January
            1970, and 1 for ends or 0 for starts.
    """

    form: str | None = None
    order: DateOrder = None
    months: list[int] | None = None

    @classmethod
    def from_times(cls, name: str, column: pd.Series, order: DateOrder) -> Self:
        seconds, order = as_seconds(column, order, strict=True)
        distinct, counts = np.unique(seconds, return_counts=True)
        # A rare first or last date may be someone's birthday, so it is not kept.
        low = distinct[: 1 if counts[0] >= FREQUENT else 2].mean()
        high = distinct[-1 if counts[-1] >= FREQUENT else -2 :].mean()
        return cls.fit(
            name,
            pd.Series(seconds),
            dtype=str(column.dtype),
            low=float(low),
            high=float(high),
            form=_form(column, order, seconds),
            order=order,
            months=_months(distinct),
        )

    def read(self, column: pd.Series) -> np.ndarray:
        return as_seconds(column, self.order)[0]

    def rounded(self, values: Tensor) -> Tensor:
        if not self.months:
            return super().rounded(values)
        step, offset, shift = self.months
        index = ((values / precise(MONTH) - offset) / step).round() * step + offset
        middle = index * precise(MONTH) + 15 * DAY
        return ((middle / DAY).floor() + 1 - calendar(middle, "day") - shift) * DAY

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


def written_like(examples: pd.Series, order: DateOrder, seconds: np.ndarray) -> Any:
    """These times in the type and the form of some others."""
    if pd.api.types.is_any_real_numeric_dtype(examples):
        if examples.between(*SERIALS).all():
            return seconds / DAY + SERIAL_OF_1970
        examples = examples.astype("Int64")
    return Date.from_times("", examples, as_seconds(examples, order)[1]).typed(seconds)


def holds_compact_dates(column: pd.Series) -> bool:
    """Whole numbers such as 20240131. Few other numbers of eight digits are valid dates."""
    if not (holds_whole_numbers(column) and column.between(*COMPACT_DATES).all()):
        return False
    distinct = spelt(column.drop_duplicates())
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


def _months(seconds: np.ndarray) -> list[int] | None:
    if (seconds % DAY).any() or len(seconds) < 3:
        return None
    for shift in (0, 1):
        if (calendar(torch.from_numpy(seconds + shift * DAY), "day") == 1).all():
            index = (seconds / MONTH).round().astype(int)
            step = int(np.gcd.reduce(np.diff(index)))
            return [step, int(index[0] % step), shift]
    return None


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
    first = pd.Series(pd.to_datetime(seconds[: len(text)], unit="s"))
    form = form or next((f for f in RARE_FORMS if (first.dt.strftime(f) == text.array).all()), None)
    if not form:
        clock = "%H:%M:%S" if (seconds % 60).any() or example.count(":") > 1 else "%H:%M"
        dated = "%Y-%m-%d" + f" {clock}" * bool((seconds % DAY).any())
        form = clock if ((seconds >= 0) & (seconds < DAY)).all() else dated
    return form + suffix * bool(text.str.endswith(suffix).all())
