"""A text, Excel, Parquet or Feather file as a typed DataFrame, and DataFrames as files."""

import csv
import gzip
import io
import itertools
import logging
import lzma
import math
import zipfile
import zlib
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import batched, islice
from pathlib import Path
from typing import Literal

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet
import python_calamine
from pandas.io.common import get_handle

from vegan.columns.cells import FORMULA_START, NUMBER, as_text, type_cells
from vegan.columns.limits import MAX_FILE_BYTES, check_size
from vegan.errors import InputError, blame, suggest
from vegan.io import misreadings
from vegan.io.files import replacing

PARQUET, FEATHER = (".parquet", ".pq"), (".feather", ".arrow")
MEGABYTES = MAX_FILE_BYTES // 2**20
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
HEAD_LINES, DELIMITERS = 30, ",;\t|"
# Given every encoding, the detector takes a short UTF-8 file for Cyrillic or Japanese.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MAX_CHAOS = 0.2  # the detector's own line between text and noise
FAULTS = (
    pa.ArrowException,
    csv.Error,
    clevercsv.Error,
    python_calamine.CalamineError,
    UnicodeError,
    EOFError,
    gzip.BadGzipFile,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
)

csv.field_size_limit(2**31 - 1)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Form:
    """What a user settles where a file leaves it open. `options` is their prefix in messages."""

    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    sheet: str | None = None
    options: str = "--data."


def read_table(
    path: Path,
    names: Collection[str] = (),
    text: Collection[str] = (),
    codes: Collection[str] = (),
    form: Form | None = None,
    missing: Collection[str] = (),
    totals: bool = False,
) -> pd.DataFrame:
    """Read a table as people save it.

    Args:
        names: Columns that the header should hold. They tell it from a title above it.
        text: Columns to leave as text, even where they look like numbers.
        codes: Columns of categories, where decimals stay text: 1.1 and 1.10 may differ.
        missing: More spellings of a missing number.
        totals: Leave out a last row of totals.
    """
    form, kind = form or Form(), path.suffix.lower()
    with blame(path):
        files = [*path.rglob("*.parquet")] if path.is_dir() else [path] * path.is_file()
        if not files:
            raise InputError("is a folder, not a table" if path.is_dir() else "no such file")
        if not (size := sum(file.stat().st_size for file in files)):
            raise InputError("the file is empty")
        check_size(file_bytes=size)
        try:
            if path.is_dir() or kind in (*PARQUET, *FEATHER):
                return _read_typed(path, "feather" if kind in FEATHER else "parquet")
            if kind in WORKBOOKS:
                header, cells = _read_sheet(path, names, form)
            else:
                header, cells, delimiter = _read_text(path, names, form)
        except FAULTS as error:
            raise InputError(f"cannot be read: {error}") from None
        columns = _named(path, header, cells)
        misreadings.refuse_second_header(columns)
        if totals:
            misreadings.drop_total(columns, path)
        if kind not in WORKBOOKS and not form.decimal:
            doubt = {*text, *codes}, delimiter == ";", f"{form.options}decimal"
            misreadings.refuse_doubtful_points(columns, *doubt)
        return tidy(type_cells(columns, text, codes, form.decimal, missing))


def _read_typed(path: Path, kind: str) -> pd.DataFrame:
    described = pyarrow.dataset.dataset(path, format=kind)
    check_size(described.count_rows(), len(described.schema))
    return tidy(pd.read_feather(path) if kind == "feather" else pd.read_parquet(path))


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """Plain, distinct column names over at least one row. A named index counts as a column."""
    check_size(*frame.shape)
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    _refuse_repeats(list(frame.columns))
    if frame.empty:
        raise InputError("the table has no rows")
    unusual = pd.CategoricalDtype, pd.ArrowDtype, pd.SparseDtype
    for name in [name for name, dtype in frame.dtypes.items() if isinstance(dtype, unusual)]:
        frame[name] = _plain(frame[name])
    return frame


def _plain(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.SparseDtype):
        return column.sparse.to_dense()
    if isinstance(column.dtype, pd.CategoricalDtype):
        cut = isinstance(column.cat.categories, pd.IntervalIndex)
        return column.cat.rename_categories(str) if cut else column
    if pa.types.is_dictionary(column.dtype.pyarrow_dtype):
        return pa.array(column).to_pandas().set_axis(column.index)
    floats = pa.types.is_floating(column.dtype.pyarrow_dtype)
    return column.mask(np.isnan(column.to_numpy(float, na_value=np.nan))) if floats else column


def _read_text(
    path: Path, names: Collection[str], form: Form
) -> tuple[list[str], pd.DataFrame, str]:
    try:
        opened = get_handle(path, "rb", compression="infer", is_text=False)
    except ValueError as error:  # an archive that holds several files, or none
        raise InputError(f"cannot be read: {error}") from None
    with opened:
        content = b"".join(islice(iter(partial(opened.handle.read, 2**20), b""), MEGABYTES + 1))
    check_size(file_bytes=len(content))
    encoding = form.encoding or _guess_encoding(path, content, f"{form.options}encoding")
    try:
        file = io.TextIOWrapper(io.BytesIO(content), encoding)
    except LookupError:
        raise InputError(f"there is no encoding {encoding!r}") from None
    head = [line.lstrip("\ufeff") for line in islice(file, HEAD_LINES)]
    lines = len(head) + sum(part.count("\n") for part in iter(lambda: file.read(2**20), ""))
    sample = "".join(line[:2000].rstrip("\n") + "\n" for line in head)
    dialect = clevercsv.Sniffer().sniff(sample, delimiters=list(DELIMITERS))
    delimiter = (dialect and dialect.delimiter) or ","
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=True)
    place, header = _find_header(list(parse(head)), names)
    check_size(lines, len(header))
    reader = parse(io.TextIOWrapper(io.BytesIO(content), encoding, newline=""))
    list(islice(reader, place + 1))
    rows = misreadings.whole_rows(reader, len(header), delimiter)
    parts = [pa.array(part, pa.list_(pa.string(), len(header))) for part in batched(rows, 2000)]
    cells = pa.chunked_array([part.flatten() for part in parts], pa.string())
    places = np.arange(0, len(cells), len(header))
    columns = {k: cells.take(places + k).to_pandas() for k in range(len(header))}
    return header, pd.DataFrame(columns), delimiter


def _guess_encoding(path: Path, content: bytes, option: str) -> str:
    guess = charset_normalizer.from_bytes(
        content, cp_isolation=ENCODINGS, threshold=math.inf
    ).best()
    if guess is None or (guess.encoding == "cp1252" and guess.chaos > MAX_CHAOS):
        raise InputError(
            "is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8, "
            f"or name its code page: {option} cp1251"
        )
    if guess.encoding == "cp1252":  # no detector can tell the Latin code pages apart
        log.warning("%s: read as Windows-1252; for another code page, give %s.", path, option)
    return guess.encoding


def _read_sheet(path: Path, names: Collection[str], form: Form) -> tuple[list[str], pd.DataFrame]:
    """The sheet that is named, or else the one that holds the most of `names`."""
    with pd.ExcelFile(path, "calamine") as book:
        if form.sheet and form.sheet not in book.sheet_names:
            raise InputError(
                f"has no sheet {form.sheet!r}; {suggest(form.sheet, book.sheet_names)}"
            )
        wanted = [form.sheet] if form.sheet else None
        sheets = pd.read_excel(book, wanted, header=None, dtype=object, na_filter=False)
    # Numbers are written with the user's decimal mark, so that they read like cells of text.
    mark = "," if form.decimal == "comma" else "."
    sheets = {
        name: cells.map(_as_written, mark=mark).astype("str") for name, cells in sheets.items()
    }
    heads = {name: cells[:HEAD_LINES].to_numpy().tolist() for name, cells in sheets.items()}
    scores = {name: max(_matches(rows, names)) for name, rows in heads.items() if rows}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1:
        raise InputError(
            f"both {best[0]!r} and {best[1]!r} may hold the table; choose with {form.options}sheet"
        )
    place, header = _find_header(heads[best[0]] if best else [], names)
    return header, sheets[best[0]][place + 1 :]


def _as_written(cell: object, mark: str) -> str:
    return str(cell).replace(".", mark) if isinstance(cell, float) else str(cell)


def _find_header(rows: Sequence[Sequence[str]], names: Collection[str]) -> tuple[int, list[str]]:
    """The place and cells of the row with the most of `names`; of equals, the first full one."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise InputError("the file is empty")
    ranks = [
        (found, 2 * n > max(filled)) for found, n in zip(_matches(rows, names), filled, strict=True)
    ]
    place = ranks.index(max(ranks))
    return place, as_text(pd.Series(rows[place]).str.strip()).fillna("").tolist()


def _matches(rows: Sequence[Sequence[str]], names: Collection[str]) -> Iterator[int]:
    wanted = {name.casefold() for name in names}
    return (len(wanted & {cell.strip().casefold() for cell in row}) for row in rows)


def _named(path: Path, header: list[str], cells: pd.DataFrame) -> dict[str, pd.Series]:
    """Stripped cells by name, without empty rows or nameless columns. It empties `cells`."""
    header = ["" if name == "Unnamed: 0" or not name.strip(DELIMITERS) else name for name in header]
    _refuse_repeats([name for name in header if name])
    columns, filled = {}, pd.Series(False, cells.index)
    for place, (name, key) in enumerate(zip(header, list(cells), strict=True)):
        column = cells.pop(key).str.strip()
        if name:
            columns[name] = column
            filled |= column != ""
        elif (column.str.strip(DELIMITERS) != "").any():
            log.warning("%s: column %d has no name, and is left out.", path, place + 1)
    return columns if filled.all() else {name: columns.pop(name)[filled] for name in list(columns)}


def _refuse_repeats(names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}")


def check_table_path(path: Path) -> None:
    if path.suffix.lower() not in (".csv", *PARQUET):
        raise InputError(f"{path}: a table is written as .csv or .parquet")


def write_table(parts: Iterator[pd.DataFrame], path: Path) -> None:
    """Write frames that share their columns. The extension chooses the format."""
    parquet = path.suffix.lower() in PARQUET
    tables = (
        pa.Table.from_pandas(part if parquet else _defused(part), preserve_index=False)
        for part in parts
    )
    first = next(tables)
    with replacing(path) as scratch:
        if parquet:
            # Building a dictionary of floats that never repeat would take most of the time.
            repeating = [
                field.name for field in first.schema if not pa.types.is_floating(field.type)
            ]
            writer = pyarrow.parquet.ParquetWriter(scratch, first.schema, use_dictionary=repeating)
        else:
            writer = pyarrow.csv.CSVWriter(scratch, first.schema)
        with writer:
            for table in itertools.chain([first], tables):
                writer.write_table(table)


def _defused(frame: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before text that a spreadsheet would run. Reading takes it off again."""

    def defuse(text: pd.Series) -> pd.Series:
        text = text.astype("str")
        return text.mask(text.str.match(FORMULA_START) & ~text.str.fullmatch(NUMBER), "'" + text)

    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(["object", "string", "category"]):
        frame[name] = defuse(frame[name])
    return frame.set_axis(defuse(frame.columns.to_series()), axis=1)
