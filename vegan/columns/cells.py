"""Text cells to numbers, truth values and text. A column's values decide, never its name."""

from collections.abc import Collection

import pandas as pd
import pyarrow as pa

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?")
FORMULA_START = r"[=+\-@\t\r]"
NUMBER = r"(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)"
COMMA_DECIMAL = r"(?i)[+-]?\d*,\d+(e[+-]?\d+)?"
COMMA_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"
# Leading zeros, or more digits than an integer holds, mark a code that must stay as it is written.
CODE = r"0\d+|\d{19,}"


def type_cells(
    cells: pd.DataFrame, text: Collection[str] = (), codes: Collection[str] = ()
) -> pd.DataFrame:
    comma = _has_decimal_commas(cells.head(1000))
    text, codes = ({name.casefold() for name in names} for names in (text, codes))
    columns = {}
    for name, column in cells.items():
        typed = as_text(column) if name.casefold() in text else _typed(column, comma)
        if name.casefold() in codes and typed.dtype == "float64" and (typed % 1 != 0).any():
            typed = as_text(column)
        columns[name] = typed
    return pd.DataFrame(columns)


def _has_decimal_commas(cells: pd.DataFrame) -> bool:
    """True where some cell can only be read so. "1,234" alone settles nothing, and stays text."""
    flat = pd.concat([column for _, column in cells.items()], ignore_index=True)
    commas = flat[flat.str.fullmatch(COMMA_DECIMAL)]
    if commas.str.fullmatch(COMMA_THOUSANDS).all():
        return False
    return len(commas) > flat.str.fullmatch(r"[+-]?\d*\.\d+").sum()


def _typed(cells: pd.Series, comma: bool) -> pd.Series:
    lower = cells.str.lower()
    missing = lower.isin(MISSING)
    if lower.isin(("true", "false")).all():
        return lower == "true"
    values = cells.mask(missing)
    if comma:
        # Beside decimal commas a point may mark thousands, so it is not read as a decimal.
        values = values.str.replace(".", "·").str.replace(",", ".")
    # With a blank among them, whole numbers become floats, which hold 15 digits.
    code = CODE + r"|\d{16,}" if missing.any() else CODE
    if missing.all() or values.str.fullmatch(code).any():
        return as_text(cells)
    numbers = pa.array(values.str.removeprefix("+"))
    # A cast that fails is slow on a long column, so a short stretch is tried first.
    for kind in (pa.int64(), pa.float64()):
        try:
            numbers[:100].cast(kind)
            return numbers.cast(kind).to_pandas().set_axis(cells.index)
        except pa.ArrowInvalid:
            continue
    return as_text(cells)


def as_text(cells: pd.Series) -> pd.Series:
    """Only a blank is missing here: "NA" and "None" are common names of categories."""
    return cells.mask(cells == "").str.replace(f"^'({FORMULA_START})", r"\1", regex=True)
