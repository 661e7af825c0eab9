"""Dates and times as labels: a slow trend, and the yearly, weekly and daily cycles they span."""

import math
import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from vegan.columns.cells import MISSING, first_row
from vegan.errors import InputError

DateOrder = Literal["day-first", "month-first"] | None

DAY = 86_400.0
WEEK, YEAR = 7 * DAY, 365.2425 * DAY
CLOCK = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AaPp][Mm])?"
YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b"
MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]*"
DATE = (
    rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|{YEAR_LAST[1:]}|"
    rf"\d\d?[- ]{MONTH}[- ](\d{{4}}|\d\d)|{MONTH} \d\d?,? \d{{4}}"
)
ZONE = r" ?(Z|UTC|[+-]\d\d(:?\d\d)?)"
SERIALS = 18_264, 73_051  # 1950 to 2100
COMPACT_DATES = 1800_01_01, 2200_12_31
DATE_NAME = r"(?i)(^|[\W_])(date|datetime|datum|fecha|timestamp)($|[\W_])"
DOTTED_CLOCK = r"^(\d\d?)\.([0-5]\d)\.([0-5]\d)$"


@dataclass(frozen=True)
class Time:
    """One coordinate of a column of times, which counts seconds from 1970 on the local clock.

    Attributes:
        start, end: The range seen in training. The trend holds its level beyond them.
        period: A cycle's length, or None for the trend.
        order: How the training column wrote day and month, for conditions that leave it open.
    """

    name: str
    start: float
    end: float
    period: float | None = None
    order: DateOrder = None

    def coordinate(self, seconds: Any) -> Any:
        if self.period is not None:
            return (seconds - self.start) % self.period / self.scale
        return ((seconds - self.start) / self.scale).clip(0, 4) - 2

    def value(self, coordinate: Any) -> Any:
        """To within the precision of a coordinate. A cycle gives times in its first turn."""
        return self.start + (coordinate + (0 if self.period else 2)) * self.scale

    def read(self, column: pd.Series) -> np.ndarray:
        clock = self.is_clock
        if clock and pd.api.types.infer_dtype(column) == "string":
            column = column.astype("str").str.replace(DOTTED_CLOCK, r"\1:\2:\3", regex=True)
        if not clock and len(odd := column[column.astype("str").str.fullmatch(CLOCK)]):
            raise InputError(f"{first_row(odd)} has the time {odd.iloc[0]}, but no date")
        return as_seconds(column, self.order)[0]

    def decode(self, coordinates: np.ndarray) -> Any:
        return pd.to_datetime(self.value(coordinates.astype(np.float64)).round(), unit="s")

    @property
    def range(self) -> str:
        return f"{as_day(self.start)} to {as_day(self.end)}"

    @property
    def is_clock(self) -> bool:
        """Whether the column holds times of day, without dates."""
        return self.period == DAY and self.start >= 0 and self.end < DAY

    @property
    def scale(self) -> float:
        """Seconds in one unit of the coordinate."""
        return (self.end - self.start + 1e-3) / 4 if self.period is None else self.period / math.tau


def as_day(seconds: float) -> str:
    return str(np.datetime64(int(seconds // DAY), "D"))


def fit_times(name: str, column: pd.Series, order: DateOrder) -> list[Time]:
    """The longest scale comes first. Between one and two years, a trend would mimic the seasons."""
    seconds, order = as_seconds(column, order, strict=True)
    start, end = float(seconds.min()), float(seconds.max())
    if start >= 0 and end < DAY:  # times of day, without dates
        return [Time(name, 0.0, end, DAY)]
    periods: list[float | None] = [] if 0.9 * YEAR <= end - start < 1.9 * YEAR else [None]
    spanned = {
        YEAR: end - start >= 0.9 * YEAR,
        WEEK: end - start >= 2 * WEEK,
        DAY: end - start >= DAY,
    }
    periods += [each for each, seen in spanned.items() if seen and np.ptp(seconds % each) > 0]
    return [Time(name, start, end, period, order) for period in periods]


def holds_times(column: pd.Series) -> bool:
    if (kind := pd.api.types.infer_dtype(column)) != "string":
        return kind in ("datetime64", "datetime", "date", "time")
    text = column.dropna()[:1000].astype("str")
    return (
        text.str.fullmatch(rf"({DATE})([ T]{CLOCK}({ZONE})?|T\d\d)?|{CLOCK}|{DOTTED_CLOCK}").mean()
        > 0.5
    )


def holds_serial_dates(name: str, column: pd.Series) -> bool:
    """A spreadsheet's count of days. Only the name tells it from any other number."""
    numbers = pd.api.types.is_any_real_numeric_dtype(column)
    return bool(numbers and re.search(DATE_NAME, name) and column.between(*SERIALS).all())


def as_seconds(
    column: pd.Series, order: DateOrder = None, strict: bool = False
) -> tuple[np.ndarray, DateOrder]:
    """Also returns the order of day and month, which the column may overrule unless `strict`.

    An offset such as +01:00 is left out.
    """
    column = spelt(column)
    if isinstance(column.dtype, pd.DatetimeTZDtype) or pd.api.types.is_datetime64_dtype(column):
        times = column.dt.tz_localize(None)
    elif pd.api.types.is_any_real_numeric_dtype(column) and column.between(*SERIALS).all():
        times = pd.to_datetime(column.astype(float), unit="D", origin="1899-12-30").dt.round("s")
    else:
        text = column.astype("str").drop_duplicates()  # parsing each once is far faster
        places = pd.Index(text).get_indexer(column.astype("str"))
        text = text.str.replace(rf"({CLOCK}){ZONE}$", r"\1", regex=True)
        text, order = _year_first(_clock_with_colons(text), order, strict)
        text = text.str.replace(rf"^(\d\d?[- ]{MONTH}[- ])([5-9]\d)\b", r"\g<1>19\2", regex=True)
        text = text.mask(text.str.fullmatch(CLOCK), "1970-01-01 " + text)
        known = text.where(text.str.fullmatch(rf"({DATE})([ T]{CLOCK}|T\d\d)?"))
        times = pd.to_datetime(known, format="mixed", errors="coerce").iloc[places]
        times = times.set_axis(column.index)
    if len(odd := column[times.isna()]):
        blank = pd.isna(odd.iloc[0]) or str(odd.iloc[0]).lower() in MISSING
        fault = "is missing" if blank else f"has {str(odd.iloc[0])!r}, which is no date or time"
        raise InputError(f"{first_row(odd)} {fault}; write it as YYYY-MM-DD HH:MM")
    return (times.to_numpy("datetime64[ms]").astype(np.int64) / 1000), order


def spelt(column: pd.Series) -> pd.Series:
    """Whole numbers such as 20240131 as 2024-01-31. Any other column stays as it is."""
    if not (
        pd.api.types.is_any_real_numeric_dtype(column) and column.between(*COMPACT_DATES).all()
    ):
        return column
    text = column.astype("int64").astype("str")
    return text.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)


def _clock_with_colons(text: pd.Series) -> pd.Series:
    """A column of values such as 18.00.00 holds times, if any of them cannot be a date."""
    no_date = r"^00?\.|\.(?:00|3[2-9]|[45]\d)\.|^(?:1[3-9]|2\d)\.(?:1[3-9]|[23]\d)\."
    if text.str.fullmatch(DOTTED_CLOCK).all() and text.str.contains(no_date).any():
        return text.str.replace(".", ":")
    return text


def _year_first(text: pd.Series, order: DateOrder, strict: bool) -> tuple[pd.Series, DateOrder]:
    """Rewrite 31/12/2024 or 12/31/24. Where no number passes 12, `order` must say which it is."""
    some = text[text.str.match(YEAR_LAST)]
    if some.empty:
        return text, order
    first, second = (
        some.str.replace(YEAR_LAST + ".*", group, regex=True).astype(int)
        for group in (r"\1", r"\2")
    )
    if order is None and len(short := some[some.str.match(r"\d\d[-/]\d\d[-/]\d\d\b")]) == len(some):
        raise InputError(
            f"{first_row(short)} has {short.iloc[0]!r}, where the year may be first or last; write "
            "YYYY-MM-DD, or if it is last, fit with --data.date_order day-first or month-first"
        )
    if max(first.max(), second.max()) > 12 and not (strict and order):
        order = "day-first" if (first > 12).sum() >= (second > 12).sum() else "month-first"
    elif order is None and len(open_ := some[first != second]):
        raise InputError(
            f"{first_row(open_)} has {open_.iloc[0]!r}, and no row says whether the day or the "
            "month comes first; write YYYY-MM-DD, or fit with --data.date_order day-first or "
            "month-first"
        )
    rewritten = r"\3-\2-\1" if order == "day-first" else r"\3-\1-\2"
    text = text.str.replace(YEAR_LAST, rewritten, regex=True)
    # Years of two digits lie from 1950 to 2049.
    text = text.str.replace(r"^([5-9]\d)-(\d)", r"19\1-\2", regex=True)
    return text.str.replace(r"^(\d\d)-(\d)", r"20\1-\2", regex=True), order
