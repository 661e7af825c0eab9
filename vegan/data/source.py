"""What a data module loads: encoded rows, in memory."""

import hashlib
import math
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.schema import Schema
from vegan.data.groups import Groups
from vegan.errors import InputError
from vegan.maths.devices import beside
from vegan.maths.imputation import impute
from vegan.maths.seeds import stream
from vegan.nets.layout import Layout

SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Rows:
    """(rows, columns) encoded labels, and (rows, *shape) encoded outputs.

    An unlabelled row's labels are NaN, and so is a missing output. Images are bytes.
    """

    labels: Tensor
    outputs: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Tensor) -> "Rows":
        index = beside(self.labels, index)
        return Rows(self.labels.index_select(0, index), self.outputs.index_select(0, index))

    def kept_on(self, device: torch.device) -> "Rows":
        """Moved to a GPU if they leave most of its memory free, so that no batch is copied."""
        if device.type != "cuda" or 4 * self.outputs.nbytes > torch.cuda.mem_get_info(device)[0]:
            return self
        return Rows(self.labels.to(device), self.outputs.to(device))

    @property
    def labelled(self) -> Tensor:
        return ~self.labels.isnan().any(1)

    def imputed(self, layout: Layout) -> "Rows":
        if layout.is_image:
            return self
        features = layout.labels.features(self.labels)
        return Rows(self.labels, impute(features, self.outputs, layout.numbers))

    def with_labels(self) -> "Rows":
        return self[self.labelled.nonzero()[:, 0]]


@dataclass(frozen=True)
class Source:
    """A data set.

    Attributes:
        test: Separate test rows. Without them, some of `rows` are held out.
        groups: Rows that are held out together.
        reserved: Whether the schema was fitted on the rows that are `never_scored`.
        density: The labels' density at each row, up to a constant, if it is known.
        revealed: A mask of rows whose labels are never hidden.
        name, test_name: Where the rows came from, for messages and the report.
        left_out: Which of the file's rows are not among `rows`, in words.
        valid: Separate validation rows. Without them, some of `rows` are held out.
        label_table: The rows' labels as they were written.
        test_table: The separate test rows as they were written.
    """

    schema: Schema
    rows: Rows
    test: Rows | None = None
    groups: Groups | None = None
    reserved: bool = False
    density: Tensor | None = None
    revealed: Tensor | None = None
    name: str = "the data"
    test_name: str = "the test set"
    left_out: str = ""
    valid: Rows | None = None
    label_table: pd.DataFrame | None = None
    test_table: pd.DataFrame | None = None

    def sample(self) -> Rows:
        """Some labelled rows, in a random order."""
        order = torch.randperm(len(self.rows), generator=stream("sample"))
        return self.rows[order[:SAMPLE_ROWS]].with_labels()

    @property
    def forecasts(self) -> bool:
        """Whether the model is for later times, so that only a backtest can score it."""
        return self.groups is not None and self.groups.kind == "blocks"

    @cached_property
    def has_missing(self) -> bool:
        parts = filter(None, (self.rows, self.test, self.valid))
        return any(p.outputs.is_floating_point() and p.outputs.sum().isnan() for p in parts)

    @cached_property
    def digest(self) -> bytes:
        digest = hashlib.sha256(self.rows.labels.contiguous().numpy().data)
        digest.update(self.rows.outputs.contiguous().numpy().data)
        return digest.digest()


def refuse_overlap(train: Rows, test: Rows) -> None:
    """Test rows may repeat training rows only about as often as those repeat one another."""
    counts = Counter(_keys(train))
    usual = sum(count for count in counts.values() if count > 1) / len(train)
    shared = sum(key in counts for key in _keys(test))
    if shared > (usual + 0.01) * len(test) + 3 * math.sqrt(usual * (1 - usual) * len(test)):
        raise InputError(
            f"{shared:,} of its {len(test):,} rows are training rows, so it is no test"
        )


def _keys(rows: Rows) -> list[int]:
    """Images are told apart by their pixels alone."""
    values = rows.outputs.flatten(1)
    values = torch.cat([rows.labels, values], 1) if rows.outputs.ndim == 2 else values
    return [hash(row.tobytes()) for row in values.numpy()]
