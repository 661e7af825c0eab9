"""A CSV or Parquet file as a typed DataFrame."""

import csv
import io
import itertools
import logging
import math
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import charset_normalizer
import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from vegan.columns.cells import as_text, type_cells
from vegan.errors import InputError, blame

PARQUET = (".parquet", ".pq")
HEAD_LINES = 30
# Given every encoding, the detector takes a short UTF-8 file for Cyrillic or Japanese.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]

log = logging.getLogger(__name__)


def read_table(
    path: Path, names: Collection[str] = (), text: Collection[str] = (), codes: Collection[str] = ()
) -> pd.DataFrame:
    """Read a table as people save it.

    Args:
        names: Columns that the header should hold. They tell it from a title above it.
        text: Columns to leave as text, even where they look like numbers.
        codes: Columns of categories, where decimals stay text: 1.1 and 1.10 may differ.
    """
    with blame(path):
        if not path.is_file():
            raise InputError("is a folder, not a table" if path.is_dir() else "no such file")
        if path.stat().st_size == 0:
            raise InputError("the file is empty")
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise InputError("workbooks cannot be read; save the sheet as CSV")
        try:
            if path.suffix.lower() in PARQUET:
                return tidy(pd.read_parquet(path))
            return tidy(type_cells(_read_cells(path, names), text, codes))
        except (pa.ArrowException, csv.Error, clevercsv.Error) as error:
            raise InputError(f"cannot be read: {error}") from None


def tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """Plain, distinct column names over at least one row. A named index counts as a column."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = (frame.reset_index(named) if named else frame).reset_index(drop=True)
    frame = frame.set_axis([str(name) for name in frame.columns], axis=1)
    _refuse_repeats(list(frame.columns))
    if frame.empty:
        raise InputError("the table has no rows")
    return frame


def _read_cells(path: Path, names: Collection[str]) -> pd.DataFrame:
    """Every cell as stripped text, without empty rows or nameless columns."""
    decoded = charset_normalizer.from_path(path, cp_isolation=ENCODINGS, threshold=math.inf).best()
    if decoded is None:
        raise InputError("is not text in UTF-8, UTF-16 or Windows-1252, nor named .parquet")
    content = io.StringIO(str(decoded), newline=None)
    head = list(itertools.islice(content, HEAD_LINES))
    dialect = clevercsv.Sniffer().sniff("".join(head), delimiters=list(",;\t|"))
    delimiter = (dialect and dialect.delimiter) or ","
    skipped, header = _find_header(head, delimiter, names)
    _refuse_repeats([name for name in header if name])

    content.seek(sum(len(line) for line in head[:skipped]))
    body = content.read()
    if not body.strip():
        raise InputError("the table has no rows")
    places = [str(place) for place in range(len(header))]
    cells = pyarrow.csv.read_csv(
        io.BytesIO(body.encode()),
        pyarrow.csv.ReadOptions(column_names=places),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            invalid_row_handler=lambda row: "error" if row.text.strip(f"{delimiter} ") else "skip",
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(places, pa.string())),
    ).to_pandas()
    columns = {}
    for place, name in enumerate(header):
        column = cells[str(place)].str.strip()
        if name:
            columns[name] = column
        elif (column != "").any():
            log.warning("%s: column %d has no name, and is left out.", path, place + 1)
    frame = pd.DataFrame(columns)
    return frame[(frame != "").any(axis=1)]


def _find_header(head: list[str], delimiter: str, names: Collection[str]) -> tuple[int, list[str]]:
    """The first row that holds the most of `names`, and how many lines end with it."""
    reader = csv.reader(head, delimiter=delimiter)
    rows = [([cell.strip() for cell in row], reader.line_num) for row in reader]
    rows = [(cells, lines) for cells, lines in rows if any(cells)]
    if not rows:
        raise InputError("the file is empty")
    wanted = {name.casefold() for name in names}
    header, lines = max(rows, key=lambda row: len(wanted & {cell.casefold() for cell in row[0]}))
    return lines, as_text(pd.Series(header)).fillna("").tolist()


def _refuse_repeats(names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"two columns are named {repeated[0]!r}")
