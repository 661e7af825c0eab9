"""A user's table."""

import copy
import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import pandas as pd

from vegan.columns.cells import numbers_from_text
from vegan.columns.kinds import find_column
from vegan.columns.missing import blank_out, question_codes, usable_rows
from vegan.columns.schema import Schema
from vegan.columns.times import fit_times
from vegan.data.groups import Groups, find_groups, groups_by
from vegan.data.options import Codes, FileDataModule, Names, Periods, as_names, as_periods
from vegan.data.source import Rows, Source, refuse_overlap
from vegan.data.split import never_scored
from vegan.errors import InputError, blame
from vegan.io.tables import read_table, tidy

log = logging.getLogger(__name__)


class Table(FileDataModule):
    """A CSV, Excel or Parquet file, or a DataFrame. Every column that is not a label is an output.

    Args:
        path: The table.
        labels: The columns to condition on: one name, or a list. Without any, whole rows are drawn.
        outputs: The columns to draw, if not all the others.
        periods: Labels that wrap, with their periods, as in {hour: 24}.
        categories: Columns to treat as categories although they hold numbers.
        ignore: Columns to leave out.
        test_path: A table of rows for `vegan test` alone.
        split_by: A column whose equal values are held out together. For numbers and dates, the
            test rows are the latest. By default the labels and the rows decide what stays together.
        missing: A number or a word that stands for a missing value, or a list of them.
        ids: Columns whose values are drawn fresh, and not learned. By default they are recognised.
        not_missing: Values that look like codes for a missing value, but are data.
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
        missing: Codes = None,
        ids: Names = None,
        not_missing: Codes = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        for table in (path, test_path):
            if not isinstance(table, str | os.PathLike | pd.DataFrame | None):
                raise InputError(f"a table is a path or a DataFrame, not {type(table).__name__}")
        self.path, self.test_path, self.split_by = path, test_path, split_by
        self.labels, self.outputs, self.ignore = map(as_names, (labels, outputs, ignore))
        self.periods, self.categories = as_periods(periods), as_names(categories)
        self.not_missing = as_names(not_missing)
        self.missing, self.ids = as_names(missing), None if ids is None else as_names(ids)

    def load(self, schema: Schema | None) -> Source:
        if schema and schema.image:
            raise InputError("the model was trained on images, not on a table")
        frame, labels, outputs, left_out = self._usable(schema)
        with blame(name := _name(self.path)):
            known = schema or self._infer(frame, labels, outputs)
            groups = self._groups(frame, known)
            if schema is None:
                unscored = never_scored(len(frame), groups, self.seed)
                known = known.fitted_on(frame, unscored | (self.test_path is not None))
                known.announce()
            source = replace(self._source_of(frame, known, groups), left_out=left_out)
        if left_out:
            log.warning("%s: %s", name, left_out)
        return source if self.test_path is None else self._with_test(source)

    def before_latest(self) -> tuple[Self, pd.DataFrame]:
        """A data module without the latest tenth of the blocks of time, and that tenth."""
        schema, groups = self.source.schema, self.source.groups
        assert schema.date is not None
        assert groups is not None
        frame, blocks = self._usable(schema)[0], int(groups.ids.max()) + 1
        past = groups.ids < blocks - max(1, round(blocks / 10))
        rows, date = frame[past.numpy()], schema.date
        times = fit_times(date.name, rows[find_column(date.name, rows.columns)], date.order)
        labels = [*times, *(column for column in schema.labels if column.name != date.name)]
        schema = Schema(labels, schema.outputs).fitted_on(frame, past)
        earlier = copy.copy(self)
        earlier.trainer, earlier._prepared = None, None
        earlier._source = self._source_of(rows, schema, find_groups(rows, schema))
        return earlier, frame[~past.numpy()]

    def _source_of(self, frame: pd.DataFrame, schema: Schema, groups: Groups | None) -> Source:
        return Source(
            schema,
            Rows(schema.encode_some_labels(frame), schema.table.encode(frame)),
            groups=groups,
            reserved=not schema.plain_split,
            name=_name(self.path),
            label_table=schema.label_columns(frame),
        )

    def _usable(self, schema: Schema | None) -> tuple[pd.DataFrame, list[str], list[str], str]:
        """The rows that can be used, the labels, the outputs, and a note on any other rows."""
        frame, name = self._read(self.path, schema), _name(self.path)
        with blame(name):
            labels, outputs = self._columns(frame, schema)
        if schema is None:
            asked = [each for each in labels + outputs if each not in self.categories]
            question_codes(frame[asked], self.not_missing, name)
        with blame(name):
            frame, left_out = usable_rows(frame, labels, outputs, self.class_labels)
        return frame, labels, outputs, left_out

    def _with_test(self, source: Source) -> Source:
        schema, name = source.schema, _name(self.test_path)
        frame = self._read(self.test_path, schema)
        with blame(name):
            frame, _ = usable_rows(frame, *self._columns(frame, schema), unlabelled=False)
            test = Rows(schema.encode_labels(frame), schema.table.encode(frame))
            refuse_overlap(source.rows, test)
        return replace(source, test=test, test_name=name, test_table=frame)

    def _read(self, table: Path | pd.DataFrame, schema: Schema | None) -> pd.DataFrame:
        text = schema.text_names if schema else ()
        if isinstance(table, pd.DataFrame):
            frame = tidy(table)
        else:
            options = self.categories, self.form, self.missing
            frame = read_table(Path(table), self.labels, text, *options, totals=True)
        return blank_out(numbers_from_text(frame, [*text, *self.categories]), self.missing)

    def _columns(self, frame: pd.DataFrame, schema: Schema | None) -> tuple[list[str], list[str]]:
        """The names of the labels and of the outputs, as the table spells them."""
        labels, outputs, ignored = (
            _found(each, frame)
            for each in (self.labels, self.outputs, self.ignore if schema is None else [])
        )
        named = labels + outputs + ignored
        if twice := [name for name in named if named.count(name) > 1]:
            raise InputError(f"column {twice[0]!r} is in two of labels, outputs and ignore")
        if schema:
            schema.check_labels(self.labels)
            schema.check_kinds(self.periods, self.categories)
            drawn = _found([column.name for column in schema.outputs], frame)
            ignored = [name.casefold() for name in self.ignore]
            if set(outputs or drawn) != set(drawn) or any(n.casefold() in ignored for n in drawn):
                raise InputError(f"the model's outputs are {drawn}, which options cannot change")
            return labels, drawn
        named += _found([self.split_by] if self.split_by else [], frame)
        others = [name for name in frame.columns if name not in named]
        labelled = frame[labels].notna().all(axis=1) | self.class_labels
        blank = [name for name in others if labelled.any() and frame[name][labelled].isna().all()]
        if not outputs and blank:
            log.warning("%s: column %r is blank, and is left out.", _name(self.path), blank[0])
        if not (outputs := outputs or [name for name in others if name not in blank]):
            raise InputError(
                "every column is a label, blank or ignored, so there is nothing to draw"
            )
        return labels, outputs

    def _infer(self, frame: pd.DataFrame, labels: list[str], outputs: list[str]) -> Schema:
        periods = dict(zip(_found(list(self.periods), frame), self.periods.values(), strict=True))
        categories = _found(self.categories, frame)
        ids = None if self.ids is None else _found(self.ids, frame)
        if stray := set(ids or ()) - set(outputs):
            raise InputError(f"column {stray.pop()!r}: only an output can be an ID")
        schema = Schema.infer(
            frame, labels, outputs, categories, periods, self.class_labels, self.date_order, ids
        )
        return replace(schema, missing_codes=self.missing)

    def _groups(self, frame: pd.DataFrame, schema: Schema) -> Groups | None:
        if self.split_by is None:
            return None if schema.plain_split else find_groups(frame, schema)
        name = find_column(self.split_by, frame.columns)
        return groups_by(frame[name], self.date_order, name in self.categories)


def _found(names: list[str], frame: pd.DataFrame) -> list[str]:
    return [find_column(name, frame.columns) for name in names]


def _name(table: Path | pd.DataFrame | None) -> str:
    return "the DataFrame" if isinstance(table, pd.DataFrame) else str(table)
