"""What a data module loads: encoded rows, in memory."""

from dataclasses import dataclass

from torch import Tensor

from vegan.columns.schema import Schema


@dataclass(frozen=True)
class Rows:
    """(rows, columns) encoded labels, and (rows, *shape) encoded outputs.

    An unlabelled row's labels are NaN. Images are bytes.
    """

    labels: Tensor
    outputs: Tensor

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: Tensor) -> "Rows":
        return Rows(self.labels.index_select(0, index), self.outputs.index_select(0, index))

    @property
    def labelled(self) -> Tensor:
        return ~self.labels.isnan().any(1)

    def with_labels(self) -> "Rows":
        return self[self.labelled.nonzero()[:, 0]]


@dataclass(frozen=True)
class Source:
    """A data set.

    Attributes:
        test: Separate test rows. Without them, some of `rows` are held out.
        groups: For each row, a number from 0 that it shares with the rows it must stay with.
        ordered: Whether the groups are times, so that the test rows must be the latest.
        density: The labels' density at each row, up to a constant, if it is known.
        revealed: A mask of rows whose labels are never hidden.
        name, test_name: Where the rows came from, for messages and the report.
    """

    schema: Schema
    rows: Rows
    test: Rows | None = None
    groups: Tensor | None = None
    ordered: bool = False
    density: Tensor | None = None
    revealed: Tensor | None = None
    name: str = "the data"
    test_name: str = "the test set"
