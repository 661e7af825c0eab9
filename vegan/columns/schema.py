"""A data set's labels and outputs, to tensors and back."""

import dataclasses
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.codecs import Codec, ImageCodec, TableCodec
from vegan.columns.kinds import (
    Category,
    Column,
    Number,
    Periodic,
    encode_column,
    find_column,
    infer_column,
)
from vegan.columns.limits import MAX_COLUMNS
from vegan.columns.times import DateOrder, Time, fit_times, holds_times
from vegan.errors import InputError, blame
from vegan.maths.label_space import LabelSpace
from vegan.nets.layout import Layout

KINDS = {kind.__name__: kind for kind in (Number, Periodic, Category, Time)}


@dataclass(frozen=True)
class Schema:
    """What a model is given and what it draws: a table's `outputs`, or else an `image`.

    Encoded labels have one coordinate for each of `labels`, where a column of times has several
    entries. The `codec` encodes and decodes the outputs.

    Attributes:
        image: Channels, height and width.
    """

    labels: Sequence[Column]
    outputs: Sequence[Number | Category] = dataclasses.field(default_factory=list)
    image: Sequence[int] | None = None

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
    ) -> Self:
        """`classes` takes labels of whole numbers for categories. Blanks are passed over."""
        periods = periods or {}
        if stray := [name for name in periods if name not in labels or name in categories]:
            raise InputError(
                f"column {stray[0]!r}: only a label that is a number can have a period"
            )
        columns: dict[str, Any] = {}
        for name in (*labels, *outputs):
            values = frame[name].dropna()
            category = name in categories or (
                classes and name in labels and _holds_integers(values)
            )
            with blame(f"column {name!r}"):
                if name in labels and not (category or classes) and holds_times(values):
                    columns[name] = fit_times(name, values, date_order)
                else:
                    columns[name] = [infer_column(name, values, category, periods.get(name))]
        return cls(*([c for name in names for c in columns[name]] for names in (labels, outputs)))

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        def columns(key: str) -> list[Any]:
            return [KINDS[column["kind"]](**column["fields"]) for column in plain[key]]

        return cls(columns("labels"), columns("outputs"), plain["image"])

    def to_plain(self) -> dict[str, Any]:
        def columns(listed: Sequence[Column]) -> list[dict[str, Any]]:
            return [{"kind": type(c).__name__, "fields": dataclasses.asdict(c)} for c in listed]

        image = self.image and list(self.image)
        return {"labels": columns(self.labels), "outputs": columns(self.outputs), "image": image}

    @property
    def label_names(self) -> list[str]:
        return list(dict.fromkeys(column.name for column in self.labels))

    @property
    def shown_labels(self) -> dict[int, Column]:
        """By the place of its coordinate, the entry that stands for each label: its first."""
        names = [column.name for column in self.labels]
        return {names.index(name): self.labels[names.index(name)] for name in self.label_names}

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
        return TableCodec(self.outputs)

    @cached_property
    def codec(self) -> Codec:
        return ImageCodec(self.image) if self.image else self.table

    @cached_property
    def layout(self) -> Layout:
        classes = tuple(len(c.values) if isinstance(c, Category) else 0 for c in self.labels)
        periodic = tuple(bool(getattr(c, "period", None)) for c in self.labels)
        return self.codec.layout(LabelSpace(classes, periodic))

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

    def encode_labels(self, frame: pd.DataFrame) -> Tensor:
        return torch.stack([encode_column(column, frame) for column in self.labels], 1)

    def encode_some_labels(self, frame: pd.DataFrame) -> Tensor:
        """A row with a blank label is unlabelled, and gets NaN."""
        names = [find_column(name, frame.columns) for name in self.label_names]
        labelled = frame[names].notna().all(axis=1)
        labels = torch.full((len(frame), len(self.labels)), math.nan)
        labels[torch.tensor(labelled.to_numpy())] = self.encode_labels(frame[labelled])
        return labels

    def decode_labels(self, labels: Tensor) -> pd.DataFrame:
        shown = self.shown_labels.items()
        return pd.DataFrame({c.name: c.decode(labels[:, place].numpy()) for place, c in shown})


def _holds_integers(column: pd.Series) -> bool:
    return pd.api.types.is_any_real_numeric_dtype(column) and bool((column % 1 == 0).all())
