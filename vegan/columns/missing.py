"""Missing values: the codes that stand for them, named or likely."""

import logging
import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from vegan.columns.cells import MISSING, NUMBER
from vegan.columns.times import holds_times
from vegan.errors import InputError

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


def point_out_codes(frame: pd.DataFrame, source: str) -> None:
    """Say which values look like a code for "missing", since they would be learned as data."""
    found: dict[str, list[str]] = {}
    for name, column in frame.items():
        if code := _likely_code(column.dropna()):
            found.setdefault(code, []).append(name)
    for code, names in found.items():
        others = f" and {len(names) - 1} more" if len(names) > 1 else ""
        log.warning(
            "%s: %s in column %r%s looks like a code for a missing value. It is taken as data, "
            "unless you add --data.missing %s.",
            *(source, code, names[0], others, code),
        )


def _likely_code(column: pd.Series) -> str | None:
    """A usual word, or a whole number that repeats at an extreme, far from all the others."""
    if not pd.api.types.is_any_real_numeric_dtype(column):
        words = (each for each in column[:10_000].unique() if str(each).lower() in MISSING)
        return next((each for each in words if each.lower() not in ("none", "")), None)
    values, counts = np.unique(column.to_numpy(np.float64), return_counts=True)
    if len(values) < 6 or not np.isfinite(values).all():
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
