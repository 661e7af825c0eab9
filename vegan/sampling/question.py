"""A user's conditions as exact values, and the draws put back beside them."""

import logging
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from vegan.columns.dates import written_like
from vegan.columns.kinds import Category, Date, Number, find_column, read_column
from vegan.columns.relations import taken
from vegan.columns.schema import Schema
from vegan.columns.times import Time
from vegan.errors import InputError, suggest
from vegan.sampling.conditions import Conditions, as_frame, carried, warn_outside
from vegan.sampling.filling import Drawn

type Given = str | Sequence[str] | None
NAMED_ROWS = 5

log = logging.getLogger(__name__)


@dataclass
class Question:
    """
    Attributes:
        frame: The conditions, with their columns under the names that the result gives them.
        columns: For each label and each held output that the frame has, its name there.
        values: Every label and held output. NaN is a cell to be drawn.
        impossible: For each condition that the model cannot meet, the cause.
    """

    schema: Schema
    frame: pd.DataFrame
    columns: dict[str, str]
    values: dict[str, Tensor]
    impossible: dict[int, str] = field(default_factory=dict)

    @classmethod
    def whole_rows(cls, schema: Schema) -> Self:
        blanks = {name: torch.full((1,), torch.nan).double() for name in schema.label_names}
        return cls(schema, pd.DataFrame(index=[0]), {}, blanks)

    @classmethod
    def read(cls, schema: Schema, conditions: Conditions, given: Given, warn: bool = True) -> Self:
        frame = as_frame(conditions, schema)
        single = isinstance(conditions, Mapping | pd.Series)
        held = _held_outputs(schema, frame, "all" if given is None and single else given)
        columns = _present(schema.label_names, frame) | held
        _check_labels(schema, frame, columns)
        if schema.missing_codes:
            frame = frame.assign(**schema.with_blanks(frame[list(columns.values())]))
        free = [name for name in schema.codec.names if name not in held.values()]
        question = cls(schema, carried(frame, free), columns, {})
        for name, column in schema.columns.items():
            if name in held:
                question._read_output(column, frame)
            elif name in columns:
                question.values[name] = read_column(column, frame, missing=True)
            elif name in schema.label_names:
                question.values[name] = torch.full((len(frame),), torch.nan).double()
        question._refuse_if_hopeless()
        if warn:
            warn_outside(question.values, schema)
        return question

    @property
    def gives_labels_alone(self) -> bool:
        return not (self.holds_outputs or any(each.isnan().any() for each in self.values.values()))

    @property
    def holds_outputs(self) -> bool:
        return len(self.values) > len(self.schema.label_names)

    @property
    def fixed(self) -> set[str]:
        """The columns that every condition gives."""
        return {name for name, own in self.columns.items() if not self.frame[own].hasnans}

    def _read_output(self, column: Number | Category, frame: pd.DataFrame) -> None:
        """A cell that no draw can have is named, and the rest of its row is still drawn."""
        name, cells = column.name, frame[self.columns[column.name]]
        if isinstance(column, Category):
            unseen = cells.isin(column.unseen(cells.dropna()))
            for row in np.flatnonzero(unseen).tolist():
                hint = suggest(cell := cells.iloc[row : row + 1].item(), column.values)
                self.impossible[row] = f"{name} {cell!r} was not seen in training; {hint}"
            cells = cells.mask(unseen)
        self.values[name] = values = read_column(column, cells.to_frame(name), missing=True)
        if isinstance(column, Number):
            for row in (~column.within_limits(values)).nonzero()[:, 0].tolist():
                self.impossible[row] = f"{name} {cells.iloc[row]} is beyond the column's limits"

    def note_faults(self, asked: Tensor, drawn: Drawn) -> None:
        if not len(rows := (drawn.faults >= 1).nonzero()[:, 0]):
            return
        relations, failed = self.schema.relations, drawn.of(rows)
        broken = self.schema.table.broken(failed.outputs, failed.values) if relations else None
        for place, row in enumerate(asked[rows].tolist()):
            faults = [] if broken is None else (broken[place] >= 1).nonzero()[:, 0].tolist()
            texts = (f'"{relations[k].text}"' for k in faults if relations[k].text)
            relation = next(texts, "one of the training rows' relations")
            self.impossible.setdefault(row, f"no draw with these cells meets {relation}")
        self._refuse_if_hopeless()

    def _refuse_if_hopeless(self) -> None:
        if len(self.impossible) == len(self.frame):
            raise InputError(f"the model finds the condition impossible: {self._causes()}")

    def report(self) -> None:
        if self.impossible:
            log.warning(
                "The model finds %d of %d conditions impossible. Their given cells are kept, and "
                "the others are only as near as was found: %s.",
                *(len(self.impossible), len(self.frame), self._causes()),
            )

    def _causes(self) -> str:
        rows = sorted(self.impossible)
        causes = [f"data row {row + 1}: {self.impossible[row]}" for row in rows[:NAMED_ROWS]]
        others = ", ".join(str(row + 1) for row in rows[NAMED_ROWS : 10 * NAMED_ROWS])
        more = ", ..." * (len(rows) > 10 * NAMED_ROWS)
        return "; ".join(causes + [f"also rows {others}{more}"] * bool(others))

    def present(self, asked: Tensor, drawn: Drawn, first: int, labels: Schema | None) -> Any:
        """The result for draws from place `first`. `labels` is the schema of the labels' model."""
        shown = self.frame.take(asked.numpy()).reset_index(drop=True)
        for name in self.schema.label_names:
            if self.values[name].isnan().any():
                assert labels is not None
                cells = pd.Series(labels.columns[name].typed(drawn.values[name].numpy()))
                shown[self.columns.get(name, name)] = self._filled(name, shown, cells)
        held = {name: own for name, own in self.columns.items() if name in self.schema.codec.names}
        if self.schema.image or not held:
            return self.schema.codec.present(shown, drawn.outputs, drawn.values, first)
        table = self.schema.table.decode(drawn.outputs, drawn.values, first)
        for name, own in held.items():
            shown[own] = self._filled(name, shown, table.pop(name))
        return pd.concat([shown, table], axis=1)

    def _filled(self, name: str, shown: pd.DataFrame, drawn: pd.Series) -> pd.Series:
        """The given cells among drawn ones, in the drawn type unless that would change any."""
        if name not in self.columns:
            return drawn
        given, every = shown[self.columns[name]], self.frame[self.columns[name]]
        if not every.hasnans:
            return given
        if isinstance(column := self.schema.columns.get(name), Date | Time) and every.notna().any():
            seconds = read_column(column, drawn.to_frame(name), missing=True).numpy()
            drawn = pd.Series(written_like(every.dropna(), column.order, seconds))
        merged, cells = (
            given.astype(object).where(given.notna(), drawn.astype(object)),
            every.dropna(),
        )
        with suppress(ValueError, TypeError):
            known = (
                not isinstance(drawn.dtype, pd.CategoricalDtype)
                or cells.isin(drawn.dtype.categories).all()
            )
            if known and (cells.astype(drawn.dtype).astype(object) == cells.astype(object)).all():
                return merged.astype(drawn.dtype)
        with suppress(ValueError, TypeError):
            return merged.astype(object if every.dtype == "category" else every.dtype)
        return merged.astype("str")

    def taken(self, rows: Tensor) -> dict[str, Tensor]:
        return taken(self.values, rows)


def _present(names: Sequence[str], frame: pd.DataFrame) -> dict[str, str]:
    folded = {name.casefold() for name in frame.columns}
    return {name: find_column(name, frame.columns) for name in names if name.casefold() in folded}


def _held_outputs(schema: Schema, frame: pd.DataFrame, given: Given) -> dict[str, str]:
    outputs = [column.name for column in schema.outputs]
    names = [given] if isinstance(given, str) else list(given or ())
    if names == ["all"]:
        labels = _present(schema.label_names, frame).values()
        return {k: own for k, own in _present(outputs, frame).items() if own not in labels}
    names = [find_column(name, [*schema.label_names, *outputs]) for name in names]
    return {name: find_column(name, frame.columns) for name in names if name in outputs}


def _check_labels(schema: Schema, frame: pd.DataFrame, columns: dict[str, str]) -> None:
    """A misspelt header must not pass for a label that is left to be drawn."""
    absent = [name for name in schema.label_names if name not in columns]
    if not (absent and len(frame.columns)):
        return
    strangers = set(frame.columns) - {*columns.values(), *schema.codec.names}
    if not columns:
        first = frame.columns[0]
        hint = (
            f"name {first!r} in --given"
            if first not in strangers
            else suggest(first, schema.columns)
        )
        raise InputError(
            f"the conditions give no label, and start with the column {first!r}; {hint}"
        )
    if strangers:
        log.warning(
            "The conditions lack %s, which will be drawn. The model has no column %s.",
            *(", ".join(absent), ", ".join(sorted(strangers)[:NAMED_ROWS])),
        )
