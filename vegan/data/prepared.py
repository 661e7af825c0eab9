"""A data set as one model needs it: read, split, and with its vicinity chosen."""

import hashlib
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from vegan.data.batch import Batch
from vegan.data.rho import Rho
from vegan.data.source import Rows, Source
from vegan.data.split import MAX_TEST_ROWS, MAX_VALID_ROWS, Split
from vegan.maths.pixels import as_floats
from vegan.maths.seeds import stream
from vegan.maths.vicinity import Vicinity

MAX_FILE_TEST_ROWS, MAX_SAMPLED_VALUES = 10_000, 50_000_000


@dataclass(frozen=True)
class Needs:
    """What a model asks of its data. The data module's own options come first."""

    members: int = 1
    validation: bool = False
    batch_size: int = 128


@dataclass(frozen=True)
class PreparedData:
    """It is never changed. Active learning replaces it with one that has more `known` rows.

    Attributes:
        known: A mask of the rows whose labels training may see.
        fixed_bandwidth: Whether the user set the vicinity's bandwidth.
    """

    source: Source
    needs: Needs
    seed: int
    split: Split
    known: Tensor
    vicinity: Vicinity
    fixed_bandwidth: bool
    rho: Rho | None

    def labelled_rows(self) -> list[Tensor]:
        """Each member's training rows whose labels are known."""
        return [rows[self.known[rows]] for rows in self.split.train]

    def unlabelled_rows(self) -> Tensor:
        return self.split.train[0][~self.known[self.split.train[0]]]

    def training_rows(self, most: int = 20_000, imputed: bool = True) -> list[Rows]:
        """A random sample of each member's labelled training rows."""
        layout = self.source.schema.layout
        most = min(most, max(1, MAX_SAMPLED_VALUES // layout.size)) if layout.is_image else most
        samples = [self.source.rows[rows[:most]] for rows in self.labelled_rows()]
        return [each.imputed(layout) for each in samples] if imputed else samples

    def test_rows(self) -> Rows:
        """The labelled test rows that no member has seen."""
        return (self.source.test or self.source.rows[self.split.test[0]]).with_labels()

    def batch_size(self, ranks: int = 1) -> int:
        """Rows for each member in a batch of one of `ranks` processes."""
        return min(self.needs.batch_size, -(-max(map(len, self.split.train)) // ranks))

    def epoch_length(self, ranks: int = 1) -> int:
        return -(-max(map(len, self.split.train)) // (ranks * self.batch_size(ranks)))

    def batch(self, rows: Rows, members: int = 1) -> Batch:
        batch = Batch(rows.labels, as_floats(rows.outputs), self.vicinity, members, seed=self.seed)
        if self.source.has_missing:
            batch.observed = 1 - rows.outputs.isnan().float()
            batch.outputs = rows.outputs.nan_to_num()
        return batch

    def validation_batch(self) -> Batch:
        if valid := self.source.valid:
            rng, valid = stream(self.seed, "validation rows"), valid.with_labels()
            rows = torch.randperm(len(valid), generator=rng)[:MAX_VALID_ROWS]
            return self.batch(valid[rows.repeat(self.needs.members)], self.needs.members)
        return self._dealt(self.split.valid, MAX_VALID_ROWS)

    def test_batch(self) -> Batch:
        """It has a block for each member where the rows are out of fold."""
        if not self.split.shared_test:
            return self._dealt(self.split.test, MAX_TEST_ROWS // self.needs.members)
        test = self.test_rows()
        order = torch.randperm(len(test), generator=stream(self.seed, "test rows"))
        return self.batch(test[order[:MAX_FILE_TEST_ROWS]])

    @property
    def fingerprint(self) -> str:
        """Changes if the rows change, or which of them a member learns from."""
        used = torch.cat([*self.split.train, *self.split.valid])
        return hashlib.sha256(self.source.digest + used.numpy().tobytes()).hexdigest()

    def metadata(self, earlier: dict[str, Any]) -> dict[str, Any]:
        """What a model records of its rows. `earlier` is from a model that it continues."""
        held = self.source.rows.outputs[torch.cat(self.split.test)]
        test_rows = hashlib.sha256(held.numpy().tobytes()).hexdigest()
        seen = bool(earlier) and (earlier["test_rows_seen"] or earlier["test_rows"] != test_rows)
        held_out = {"fingerprint": self.fingerprint, "test_rows": test_rows, "test_rows_seen": seen}
        return held_out | {"rows": len(self.source.rows), "steps": earlier.get("steps", 0)}

    def _dealt(self, folds: list[Tensor], most: int) -> Batch:
        labelled = self.source.rows.labelled
        folds = [rows[labelled[rows]] for rows in folds]
        size = min(most, *map(len, folds))
        return self.batch(self.source.rows[torch.cat([f[:size] for f in folds])], len(folds))
