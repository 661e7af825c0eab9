"""A data set's labels and outputs, to tensors and back."""

import dataclasses
import logging
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.cells import numbers_from_text
from vegan.columns.codecs import Codec, ImageCodec, TableCodec
from vegan.columns.dates import holds_compact_dates
from vegan.columns.kinds import (
    Category,
    Column,
    Date,
    Identifier,
    Number,
    Output,
    Periodic,
    find_column,
    follows_any,
    infer_column,
    infer_output,
    read_column,
)
from vegan.columns.limits import MAX_COLUMNS
from vegan.columns.missing import blank_out
from vegan.columns.numbers import holds_whole_numbers
from vegan.columns.relations import RELATIONS, Relation, Values, find_relations
from vegan.columns.seasons import without_false_season
from vegan.columns.times import DateOrder, Time, fit_times, holds_serial_dates, holds_times
from vegan.errors import InputError, blame
from vegan.maths.label_space import LabelSpace
from vegan.nets.layout import Layout

KINDS = {kind.__name__: kind for kind in (Number, Periodic, Category, Time, Date, Identifier)}
KINDS |= RELATIONS  # type: ignore[arg-type]
LISTED = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schema:
    """What a model is given and what it draws: a table's `outputs`, or else an `image`.

    Encoded labels have one coordinate for each of `labels`, where a column of times has several
    entries. Without labels, every row is of one class. The `codec` encodes and decodes the outputs.

    Attributes:
        image: Channels, height and width.
        relations: What holds in every row of a table, in the order in which it is applied.
        missing_codes: What the user said stands for a missing value.
        plain_split: Whether its model held out single rows, as models of formats 1 and 2 did.
    """

    labels: Sequence[Column]
    outputs: Sequence[Output] = dataclasses.field(default_factory=list)
    image: Sequence[int] | None = None
    relations: Sequence[Relation] = dataclasses.field(default_factory=list)
    missing_codes: Sequence[str] = dataclasses.field(default=(), compare=False)
    plain_split: bool = dataclasses.field(default=False, compare=False)

    def __post_init__(self) -> None:
        for role, columns in (("labels", self.labels), ("outputs", self.outputs)):
            width = sum(len(c.values) if isinstance(c, Category) else 1 for c in columns)
            if width > MAX_COLUMNS:
                raise InputError(
                    f"its {role} count {width:,} numbers and categories, and the limit is "
                    f"{MAX_COLUMNS:,}; leave some columns out"
                )

    @classmethod
    def infer(
        cls,
        frame: pd.DataFrame,
        labels: Sequence[str],
        outputs: Sequence[str] = (),
        categories: Collection[str] = (),
        periods: Mapping[str, float] | None = None,
        classes: bool = False,
        date_order: DateOrder = None,
        ids: Collection[str] | None = None,
    ) -> Self:
        """`classes` takes labels of whole numbers for categories. IDs are found unless named."""
        periods = periods or {}
        if stray := [name for name in periods if name not in labels or name in categories]:
            raise InputError(
                f"column {stray[0]!r}: only a label that is a number can have a period"
            )
        given: list[Column] = []
        for name in labels:
            values = frame[name].dropna()
            category = name in categories or (classes and holds_whole_numbers(values))
            with blame(f"column {name!r}"):
                coded = holds_serial_dates(name, values) or holds_compact_dates(values)
                dated = holds_times(values) or (coded and name not in periods)
                if dated and not (category or classes):
                    given += fit_times(name, values, date_order)
                else:
                    given.append(infer_column(name, values, category, periods.get(name)))
        drawn = []
        for name in outputs:
            with blame(f"column {name!r}"):
                named = name in categories, None if ids is None else name in ids
                drawn.append(infer_output(name, frame[name], *named, date_order))
        if drawn and all(isinstance(column, Identifier) for column in drawn):
            raise InputError(f"column {drawn[0].name!r}: looks like an ID, and no other is drawn")
        return cls(given, drawn)

    def fitted_on(
        self, frame: pd.DataFrame, rows: Tensor | None = None, relate: bool = True
    ) -> Self:
        """With the scalers, limits and relations that the masked `rows` of a table give.

        The other rows can only rule out a limit or a relation, by breaking it.
        """
        rows = torch.ones(len(frame), dtype=torch.bool) if rows is None else rows
        values = self.read_values(frame)
        smooth = (c for c in self.shown_labels.values() if isinstance(c, Number | Time))
        trends = [values[column.name] for column in smooth]

        def refitted(column: Any, trends: list[Tensor]) -> Any:
            if not isinstance(column, Number):
                return column
            own = values[column.name]
            return column.refitted(own.numpy(), rows.numpy(), follows_any(own, trends))

        labels = [refitted(column, []) for column in self.labels]
        outputs = [refitted(column, trends) for column in self.outputs]
        drawn = self.table.drawn.values()
        if self.date and drawn and all(isinstance(column, Number) for column in drawn):
            dates, start = values[self.date.name], labels.index(self.date)
            known, parts = rows & ~dates.isnan(), [c for c in labels if c.name == self.date.name]
            numbers = torch.stack([values[column.name][known] for column in drawn], 1)
            labels[start : start + len(parts)] = without_false_season(parts, dates[known], numbers)
        schema = dataclasses.replace(self, labels=labels, outputs=outputs)
        relations = find_relations(schema.columns, values, self.label_names, rows) if relate else []
        return dataclasses.replace(schema, relations=relations)

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        def columns(key: str) -> list[Any]:
            return [KINDS[column["kind"]](**column["fields"]) for column in plain[key]]

        labels, outputs, relations = map(columns, ("labels", "outputs", "relations"))
        return cls(
            labels, outputs, plain["image"], relations, plain["missing_codes"], plain["plain_split"]
        )

    def to_plain(self) -> dict[str, Any]:
        def columns(listed: Sequence[Any]) -> list[dict[str, Any]]:
            return [{"kind": type(c).__name__, "fields": dataclasses.asdict(c)} for c in listed]

        plain = {key: columns(getattr(self, key)) for key in ("labels", "outputs", "relations")}
        return plain | {
            "image": self.image and list(self.image),
            "missing_codes": list(self.missing_codes),
            "plain_split": self.plain_split,
        }

    @property
    def label_names(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self.labels))

    @property
    def shown_labels(self) -> dict[int, Column]:
        """By the place of its coordinate, the entry that stands for each label: its first."""
        names = [column.name for column in self.labels]
        return {names.index(name): self.labels[names.index(name)] for name in self.label_names}

    @cached_property
    def columns(self) -> dict[str, Any]:
        """By name, the labels and then the outputs that are no IDs."""
        drawn = (column for column in self.outputs if not isinstance(column, Identifier))
        return {column.name: column for column in (*self.shown_labels.values(), *drawn)}

    @property
    def date(self) -> Time | None:
        """The first label that holds dates, and not times of day alone."""
        times = (each for each in self.shown_labels.values() if isinstance(each, Time))
        return next((each for each in times if not each.is_clock), None)

    @property
    def has_class_label(self) -> bool:
        return len(self.labels) == 1 and isinstance(self.labels[0], Category)

    @property
    def text_names(self) -> list[str]:
        """Columns whose cells must be read as text, lest "1.10" become 1.1."""
        columns = [c for c in (*self.labels, *self.outputs) if isinstance(c, Category)]
        return [c.name for c in columns if all(isinstance(value, str) for value in c.values)]

    @cached_property
    def table(self) -> TableCodec:
        return TableCodec(self.outputs, self.relations, list(self.shown_labels.values()))

    @cached_property
    def codec(self) -> Codec:
        return ImageCodec(self.image) if self.image else self.table

    @cached_property
    def layout(self) -> Layout:
        classes = tuple(len(c.values) if isinstance(c, Category) else 0 for c in self.labels)
        periodic = tuple(bool(getattr(c, "period", None)) for c in self.labels)
        return self.codec.layout(LabelSpace(classes or (1,), periodic or (False,)))

    def announce(self) -> None:
        """Tell the user what was found in a new table."""
        if ids := ", ".join(each.name for each in self.outputs if isinstance(each, Identifier)):
            log.warning("These IDs will be drawn fresh, unless --data.ids says otherwise: %s", ids)
        if texts := [each.text for each in self.relations if each.text]:
            more = [f"and {len(texts) - LISTED:,} more"] * (len(texts) > LISTED)
            lines = "".join(f"\n  {text}" for text in texts[:LISTED] + more)
            log.warning("These relations hold in every row, and will in every draw:%s", lines)

    def check_labels(self, names: Sequence[str]) -> None:
        if {name.casefold() for name in names} != {name.casefold() for name in self.label_names}:
            raise InputError(f"the model's labels are {self.label_names}, not {list(names)}")

    def check_kinds(self, periods: Mapping[str, float], categories: Collection[str]) -> None:
        """Options cannot change the columns of a model that exists."""
        columns = {column.name.casefold(): column for column in (*self.labels, *self.outputs)}
        changed = [
            n for n in categories if not isinstance(columns.get(n.casefold()), Category | None)
        ]
        changed += [
            n for n, p in periods.items() if getattr(columns.get(n.casefold()), "period", 0) != p
        ]
        if changed:
            raise InputError(f"column {changed[0]!r} is of another kind in the model; start anew")

    def label_columns(self, frame: pd.DataFrame) -> pd.DataFrame:
        names = self.label_names
        return frame[[find_column(name, frame.columns) for name in names]].set_axis(names, axis=1)

    def encode_labels(self, frame: pd.DataFrame) -> Tensor:
        return self.coordinates(self.read_labels(frame), len(frame))

    def read_labels(self, frame: pd.DataFrame) -> Values:
        return {column.name: read_column(column, frame) for column in self.shown_labels.values()}

    def with_blanks(self, frame: pd.DataFrame) -> pd.DataFrame:
        """With the training table's codes for a missing value read as such."""
        if not self.missing_codes:
            return frame
        return numbers_from_text(blank_out(frame, self.missing_codes), self.text_names)

    def read_values(self, frame: pd.DataFrame) -> Values:
        """The exact values of all the `columns`."""
        return {name: read_column(c, frame, missing=True) for name, c in self.columns.items()}

    def coordinates(self, labels: Values, rows: int) -> Tensor:
        columns = [column.coordinate(labels[column.name]) for column in self.labels]
        return torch.stack(columns or [torch.zeros(rows)], 1).float()

    def label_values(self, labels: Tensor) -> Values:
        """From encoded labels, and so only to their precision."""
        shown = self.shown_labels.items()
        return {c.name: c.value(labels[:, place].double().cpu()) for place, c in shown}

    def encode_some_labels(self, frame: pd.DataFrame) -> Tensor:
        """A row with a blank label is unlabelled, and gets NaN."""
        labelled = self.label_columns(frame).notna().all(axis=1)
        labels = torch.full((len(frame), len(self.labels) or 1), math.nan)
        labels[torch.tensor(labelled.to_numpy())] = self.encode_labels(frame[labelled])
        return labels

    def decode_labels(self, labels: Tensor) -> pd.DataFrame:
        shown = self.shown_labels.items()
        columns = {c.name: c.decode(labels[:, place].numpy()) for place, c in shown}
        return pd.DataFrame(columns, range(len(labels)))
