"""Missing values: the codes that stand for them, named or likely."""

import logging
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from vegan.columns.cells import MISSING, NUMBER
from vegan.columns.times import holds_times
from vegan.errors import InputError
from vegan.maths.knots import FREQUENT

# Nines, and the ends of integer types. Fill values of floats are huge instead.
CODE = r"-9+(\.9+)?|9{2,}(\.9+)?|-?3276[78]|65535|-?214748364[78]|4294967295"
HUGE, FAR = 1e19, 3  # the last counts ranges of the other values

log = logging.getLogger(__name__)


def blank_out(frame: pd.DataFrame, codes: Collection[str]) -> pd.DataFrame:
    """Make the cells that equal any of `codes` missing, and among dates the usual words too."""
    numbers = [float(code) for code in codes if re.fullmatch(NUMBER, code)]
    frame = frame.copy(deep=False)
    for name, column in frame.items():
        if pd.api.types.is_any_real_numeric_dtype(column):
            as_held = np.array(numbers, "float32" if column.dtype == "float32" else "float64")
            found = column.isin(as_held) if numbers else None
        elif holds_times(column):
            found = column.astype("str").str.lower().isin([*MISSING, *codes])
        else:
            found = column.isin(codes)
        if found is not None and found.any():
            frame[name] = column.mask(found)
    return frame


def usable_rows(
    frame: pd.DataFrame, labels: list[str], outputs: list[str], unlabelled: bool
) -> tuple[pd.DataFrame, str]:
    """The rows with an output and, unless `unlabelled` ones count, every label; and a note."""
    no_label = frame[labels].isna().any(axis=1) & (not unlabelled)
    no_output = frame[outputs].isna().all(axis=1) & ~no_label
    counts = {"lack a label": no_label.sum(), "have no output at all": no_output.sum()}
    if not (reasons := " and ".join(f"{n:,} {why}" for why, n in counts.items() if n)):
        return frame, ""
    if (lost := no_label | no_output).all():
        raise InputError(f"no row is left to use: {reasons}")
    return frame[~lost], f"Of {len(frame):,} rows, {reasons}, and are left out."


def question_codes(frame: pd.DataFrame, data: Collection[str], source: str) -> None:
    """Stop at a value that is probably a code for "missing", and point out any that may be one.

    `data` lists the values that the user has said are none.
    """
    found: dict[str, list[str]] = {}
    known = [float(each) for each in data if re.fullmatch(NUMBER, each)]
    for name, column in frame.items():
        if pd.api.types.is_any_real_numeric_dtype(column):
            values, counts = np.unique(_finite(column), return_counts=True)
            new = ~np.isclose(values[:, None], known, rtol=1e-6, atol=0).any(1)
            if code := _probable_code(values[new], counts[new]):
                raise InputError(
                    f"{source}: {code} in column {name!r} looks like a code for a missing value; "
                    f"add --data.missing {code} if it is, or --data.not_missing {code} if not"
                )
            code = _possible_code(values[new], counts[new])
        else:
            words = (each for each in column.dropna()[:10_000].unique() if each not in data)
            code = next((w for w in words if str(w).lower() in set(MISSING) - {"none", ""}), None)
        if code:
            found.setdefault(code, []).append(name)
    for code, names in found.items():
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        log.warning(
            "%s: %s in column %r%s may be a code for a missing value. It is taken as data, "
            "unless you add --data.missing %s.",
            *(source, code, names[0], others, code),
        )


def _finite(column: pd.Series) -> np.ndarray:
    values = column.dropna().to_numpy(np.float64)
    return values[np.isfinite(values)]


def _probable_code(values: np.ndarray, counts: np.ndarray) -> str | None:
    """An extreme that is written as codes are, far from all the other values."""
    if len(values) < 3:
        return None
    ends = (values[0], counts[0], values[1:]), (values[-1], counts[-1], values[:-1])
    for code, count, rest in ends:
        gap, huge = np.abs(rest - code).min(), abs(code) >= HUGE > 1e3 * np.abs(rest).max()
        round_negative = code <= -9 and code % 1 == 0 and count >= FREQUENT and len(rest) > 10
        only_negative = code < 0 <= rest.min() and gap > 10 * np.median(np.diff(rest))
        written = huge or round_negative or re.fullmatch(CODE, f"{code:.10g}")
        ranges = 1 if f"{code:g}".startswith("-99") else FAR  # nines may also cap real values
        if written and (only_negative or gap > ranges * np.ptp(rest)):
            return repr(float(code)).removesuffix(".0")
    return None


def _possible_code(values: np.ndarray, counts: np.ndarray) -> str | None:
    """A whole number that repeats at an extreme, apart from the others."""
    if len(values) < 6:
        return None
    gaps = np.diff(values)
    usual = 10 * np.quantile(gaps[1:-1], 0.9)
    if (
        values[0] < 0
        and values[0] % 1 == 0
        and counts[0] > 1
        and (gaps[0] > usual or values[1] >= 0)
    ):
        return f"{values[0]:.0f}"
    nines = re.fullmatch(r"9{2,}(\.9+)?", f"{values[-1]:.12g}")
    return nines[0] if nines and gaps[-1] > usual else None
