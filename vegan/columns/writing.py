"""DataFrames to a CSV or Parquet file, a part at a time."""

import itertools
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from vegan.columns.cells import FORMULA_START, NUMBER
from vegan.columns.reading import PARQUET
from vegan.errors import InputError
from vegan.files import replacing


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
