"""A user's table."""

from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.kinds import refuse_missing
from vegan.columns.reading import read_table, tidy
from vegan.columns.schema import Schema, find_column
from vegan.data.names import Names, Periods, as_names, as_periods
from vegan.data.source import Rows, Source, refuse_overlap
from vegan.data.vicinal import VicinalDataModule
from vegan.errors import InputError, blame


class Table(VicinalDataModule):
    """A CSV or Parquet file, or a DataFrame. Every column that is not a label is an output.

    Args:
        path: The table.
        labels: The columns to condition on: one name, or a list.
        outputs: The columns to draw, if not all the others.
        periods: Labels that wrap, with their periods, as in {hour: 24}.
        categories: Columns to treat as categories although they hold numbers.
        ignore: Columns to leave out.
        test_path: A table of rows for `vegan test` alone.
        split_by: A column whose equal values are held out together. For numbers and ISO dates, the
            test rows are the latest.
    """

    def __init__(
        self,
        path: Path | pd.DataFrame,
        labels: Names = None,
        outputs: Names = None,
        periods: Periods = None,
        categories: Names = None,
        ignore: Names = None,
        test_path: Path | pd.DataFrame | None = None,
        split_by: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.path, self.test_path, self.split_by = path, test_path, split_by
        self.labels, self.outputs, self.ignore = (
            as_names(labels),
            as_names(outputs),
            as_names(ignore),
        )
        self.periods, self.categories = as_periods(periods), as_names(categories)
        if not self.labels:
            raise InputError("name at least one column in --data.labels")

    def load(self, schema: Schema | None) -> Source:
        if schema and schema.image:
            raise InputError("the model was trained on images, not on a table")
        frame = self._read(self.path, schema)
        with blame(_name(self.path)):
            schema = schema or self._infer(frame)
            schema.check_labels(self.labels)
            encode = schema.encode_some_labels if self.class_labels else schema.encode_labels
            rows = Rows(encode(frame), schema.encode_outputs(frame))
            groups, ordered = self._groups(frame)
        test = None
        if self.test_path is not None:
            frame = self._read(self.test_path, schema)
            with blame(_name(self.test_path)):
                test = Rows(schema.encode_labels(frame), schema.encode_outputs(frame))
                refuse_overlap(rows, test)
        name, test_name = _name(self.path), _name(self.test_path)
        return Source(schema, rows, test, groups, ordered, name=name, test_name=test_name)

    def _read(self, table: Path | pd.DataFrame, schema: Schema | None) -> pd.DataFrame:
        if isinstance(table, pd.DataFrame):
            return tidy(table)
        return read_table(
            Path(table), self.labels, schema.text_names if schema else (), self.categories
        )

    def _infer(self, frame: pd.DataFrame) -> Schema:
        def found(names: list[str]) -> list[str]:
            return [find_column(name, frame.columns) for name in names]

        labels, outputs, ignored = found(self.labels), found(self.outputs), found(self.ignore)
        named = labels + outputs + ignored
        if twice := [name for name in named if named.count(name) > 1]:
            raise InputError(f"column {twice[0]!r} is in two of labels, outputs and ignore")
        named += found([self.split_by] if self.split_by else [])
        outputs = outputs or [name for name in frame.columns if name not in named]
        if not outputs:
            raise InputError("every column is a label or is ignored, so there is nothing to draw")
        periods = dict(zip(found(list(self.periods)), self.periods.values(), strict=True))
        categories = found(self.categories)
        return Schema.infer(
            frame, labels, outputs, categories, periods, self.class_labels, self.class_labels
        )

    def _groups(self, frame: pd.DataFrame) -> tuple[Tensor | None, bool]:
        if self.split_by is None:
            return None, False
        column = frame[find_column(self.split_by, frame.columns)]
        with blame(f"column {column.name!r}"):
            refuse_missing(column)
            ordered = pd.api.types.is_numeric_dtype(column)
            if not ordered and column.astype("str").str.match(r"\d+[-/.]\d+[-/.]\d+").all():
                column, ordered = _times(column), True
        ordered = ordered and find_column(self.split_by, frame.columns) not in self.categories
        return torch.tensor(pd.factorize(column, sort=True)[0]), ordered


def _times(column: pd.Series) -> pd.Series:
    try:
        return pd.to_datetime(column, format="ISO8601", utc=True)
    except ValueError:
        raise InputError(
            f"dates such as {column.iloc[0]!r} leave their order in doubt; write them as YYYY-MM-DD"
        ) from None


def _name(table: Path | pd.DataFrame | None) -> str:
    return "the DataFrame" if isinstance(table, pd.DataFrame) else str(table)
