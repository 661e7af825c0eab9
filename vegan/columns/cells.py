"""Text cells to numbers, truth values and text. A column's values decide, never its name."""

from collections.abc import Collection

import pandas as pd
import pyarrow as pa

from vegan.errors import InputError

MISSING = ("", "na", "n/a", "n.a.", "#n/a", "nan", "<na>", "null", "none", "-", "--", "—", ".", "?")
MARKS: dict[str | None, tuple[str, str | None]] = {"point": (".", ","), "comma": (",", ".")}
FORMULA_START = r"[=+\-@\t\r]"
NUMBER = r"(?i)[+-]?((\d+\.?\d*|\.\d+)(e[+-]?\d+)?|inf|infinity)"
COMMA_DECIMAL = r"(?i)[+-]?\d*,\d+(e[+-]?\d+)?"
COMMA_THOUSANDS = r"[+-]?[1-9]\d{0,2},\d{3}"
# Leading zeros, or more digits than an integer holds, mark a code that must stay as it is written.
CODE = r"0\d+|\d{19,}"


def type_cells(
    cells: dict[str, pd.Series],
    text: Collection[str] = (),
    codes: Collection[str] = (),
    decimal: str | None = None,
    missing: Collection[str] = (),
) -> pd.DataFrame:
    """`cells` is emptied as its columns are typed, so that a long table is never held twice."""
    marks = MARKS.get(decimal) or _decimal_mark([column[:1000] for column in cells.values()])
    text, codes = ({name.casefold() for name in names} for names in (text, codes))
    columns = {}
    for name in list(cells):
        column = cells.pop(name)
        column = column.mask(column.isin(missing), "") if missing else column
        typed = as_text(column) if name.casefold() in text else _typed(column, *marks)
        if name.casefold() in codes and typed.dtype == "float64" and (typed % 1 > 0).any():
            typed = as_text(column)
        columns[name] = typed
    return pd.DataFrame(columns, copy=False)


def _decimal_mark(heads: list[pd.Series]) -> tuple[str, None]:
    """A comma where some cell can only be read so. "1,234" settles nothing, and stays text."""
    flat = pd.concat([pd.Series(dtype="str"), *heads], ignore_index=True)
    commas = flat[flat.str.fullmatch(COMMA_DECIMAL)]
    settled = not commas.str.fullmatch(COMMA_THOUSANDS).all()
    points = flat.str.fullmatch(r"[+-]?\d*\.\d+").sum()
    return ("," if settled and len(commas) > points else "."), None


def _typed(cells: pd.Series, decimal: str, thousands: str | None) -> pd.Series:
    lower = cells.str.lower()
    missing = lower.isin(MISSING)
    if missing.all():
        return as_text(cells)
    if (missing | lower.isin(("true", "false"))).all():
        return (
            (lower == "true").astype("boolean").mask(missing) if missing.any() else lower == "true"
        )
    values = cells.mask(missing)
    if thousands:
        grouped = values.str.fullmatch(
            rf"[+-]?[1-9]\d{{0,2}}(\{thousands}\d{{3}})+(\{decimal}\d*)?"
        )
        values = values.mask(grouped, values.str.replace(thousands, ""))
    if decimal == ",":
        # Beside decimal commas a point may mark thousands, so it is not read as a decimal.
        values = values.str.replace(".", "·").str.replace(",", ".")
    # With a blank among them, whole numbers become floats, which hold 15 digits.
    if values.str.fullmatch(CODE + r"|\d{16,}" if missing.any() else CODE).any():
        return as_text(cells)
    numbers = pa.array(values.str.removeprefix("+").str.replace("−", "-"))
    # A cast that fails is slow on a long column, so a short stretch is tried first.
    for kind in (pa.int64(), pa.float64()):
        try:
            numbers[:100].cast(kind)
            return numbers.cast(kind).to_pandas().set_axis(cells.index)
        except pa.ArrowInvalid:
            continue
    return as_text(cells)


def numbers_from_text(frame: pd.DataFrame, text: Collection[str]) -> pd.DataFrame:
    """Read a typed table's columns of text as a file's, where they hold nothing but numbers."""
    kept, cells = {name.casefold() for name in text}, {}
    for name, column in frame.select_dtypes(["object", "string"]).items():
        head = column.dropna()[:100]
        strings = name.casefold() not in kept and pd.api.types.infer_dtype(head) == "string"
        if strings and head.str.strip().str.fullmatch(NUMBER).mean() > 0.5:
            cells[name] = column.astype("str").fillna("").str.strip()
    return frame.assign(**type_cells(cells).select_dtypes("number")) if cells else frame


def as_text(cells: pd.Series) -> pd.Series:
    """Only a blank is missing here: "NA" and "None" are common names of categories."""
    return cells.mask(cells == "").str.replace(f"^'({FORMULA_START})", r"\1", regex=True)


def first_row(rows: pd.Series) -> str:
    return f"data row {rows.index[0] + 1}"


def refuse_missing(column: pd.Series) -> None:
    if len(blank := column[column.isna()]):
        raise InputError(
            f"{len(blank):,} of {len(column):,} values are missing, first in {first_row(blank)}; "
            "fill them, or drop those rows"
        )
