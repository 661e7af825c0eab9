"""The base of every data module."""

import hashlib
from functools import cached_property
from typing import Any, Literal

import torch
from lightning import LightningDataModule, Trainer
from torch import Tensor
from torch.utils.data import DataLoader

from vegan.columns.schema import Schema
from vegan.data.batch import Batch
from vegan.data.loader import Loader
from vegan.data.rho import Rho, estimate_density
from vegan.data.source import Rows, Source
from vegan.data.split import MAX_TEST_ROWS, MAX_VALID_ROWS, Split, split_rows
from vegan.errors import InputError
from vegan.maths.seeds import stream
from vegan.maths.vicinity import VICINITIES, Vicinity, paper_bandwidth

MAX_FILE_TEST_ROWS = 10_000


class VicinalDataModule(LightningDataModule):
    """Serves `Batch`es from rows in memory. A subclass defines `load`.

    Args:
        batch_size: Rows in a batch, for each member of an ensemble. By default the model chooses.
        kernel: The shape of a label's vicinity.
        bandwidth: Its width, in standard deviations of a label, or radians of a periodic one. By
            default it follows the paper's rate, 0.4·N^(−1/(6+2·d_x)).
        rho: The law of the auxiliary labels: the labels' own, the paper's N(0, 1), or uniform.
    """

    def __init__(
        self,
        batch_size: int | None = None,
        kernel: Literal["gaussian", "box"] = "gaussian",
        bandwidth: float | None = None,
        rho: Literal["labels", "normal", "uniform"] = "labels",
    ) -> None:
        super().__init__()
        if batch_size is not None and batch_size < 2:
            raise InputError(f"batch_size must be at least 2, not {batch_size}")
        if bandwidth is not None and bandwidth <= 0:
            raise InputError(f"bandwidth must be positive, not {bandwidth}")
        self.batch_size, self.kernel, self.bandwidth = batch_size, kernel, bandwidth
        self.rho = rho
        self.seed = torch.initial_seed()
        self.schema: Schema | None = None
        self.arrange(members=1, validate=True, batch_size=128)

    def load(self, schema: Schema | None) -> Source:
        """Read the rows. Encode them with a trained model's schema if given, or infer one."""
        raise NotImplementedError

    def arrange(self, members: int, validate: bool, batch_size: int) -> None:
        """Take the model's wishes. The user's own batch size comes first."""
        self.members, self.validate = members, validate
        self.rows_per_batch = self.batch_size or batch_size
        vars(self).pop("split", None)

    def adopt(self, schema: Schema) -> None:
        """Encode the rows as a trained model expects them."""
        if "source" in vars(self) and self.source.schema != schema:
            del self.source
        self.schema = schema

    @cached_property
    def source(self) -> Source:
        return self.load(self.schema)

    @cached_property
    def split(self) -> Split:
        return split_rows(self.source, self.members, self.validate, self.seed)

    @cached_property
    def vicinity(self) -> Vicinity:
        space = self.source.schema.layout.labels
        bandwidth = self.bandwidth or paper_bandwidth(len(self.source.rows), space.continuous)
        return VICINITIES[self.kernel](space, bandwidth)

    @cached_property
    def _rho(self) -> Rho | None:
        if self.rho == "labels":
            return None
        labels, density = self.source.rows.labels, self.source.density
        density = estimate_density(labels, self.vicinity) if density is None else density
        return Rho(self.rho, labels, density)

    @cached_property
    def _digest(self) -> bytes:
        digest = hashlib.sha256(self.source.rows.labels.contiguous().numpy().data)
        digest.update(self.source.rows.outputs.contiguous().numpy().data)
        return digest.digest()

    @property
    def fingerprint(self) -> str:
        """Changes if the rows change, or which of them a member learns from."""
        used = torch.cat([*self.split.train, *self.split.valid])
        return hashlib.sha256(self._digest + used.numpy().tobytes()).hexdigest()

    def training_rows(self, most: int = 20_000) -> list[Rows]:
        """A random sample of each member's training rows."""
        return [self.source.rows[rows[:most]] for rows in self.split.train]

    def train_dataloader(self) -> Loader:
        return Loader(self.split.train, self.rows_per_batch, self.seed, self._training_batch)

    def val_dataloader(self) -> DataLoader:
        return _serve([self._dealt(self.split.valid, MAX_VALID_ROWS)] if self.validate else [])

    def test_dataloader(self) -> DataLoader:
        """One batch. It has a block for each member where the rows are out of fold."""
        if test := self.source.test:
            order = torch.randperm(len(test), generator=stream(self.seed, "test rows"))
            return _serve([self._batch(test[order[:MAX_FILE_TEST_ROWS]])])
        folds = self.split.test[:1] if self.split.shared_test else self.split.test
        return _serve([self._dealt(folds, MAX_TEST_ROWS // len(folds))])

    def state_dict(self) -> dict[str, Any]:
        return {"fingerprint": self.fingerprint}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if state_dict["fingerprint"] != self.fingerprint:
            raise InputError(
                f"{self.source.name}: the rows or their split differ from the checkpoint's; "
                "restore the data and the seed, or start a new run"
            )

    def _training_batch(self, index: Tensor, number: int) -> Batch:
        batch = self._batch(self.source.rows[index], self.members, number)
        return self._rho.redraw(batch, index) if self._rho else batch

    def _dealt(self, folds: list[Tensor], most: int) -> Batch:
        size = min(most, *map(len, folds))
        return self._batch(self.source.rows[torch.cat([f[:size] for f in folds])], len(folds))

    def _batch(self, rows: Rows, members: int = 1, number: int = 0) -> Batch:
        return Batch(rows.labels, rows.outputs, self.vicinity, members, number, self.seed)


def _serve(batches: Any) -> DataLoader:
    return DataLoader(batches, batch_size=None)


def attached_data(trainer: Trainer) -> VicinalDataModule:
    data = getattr(trainer, "datamodule", None)
    if not isinstance(data, VicinalDataModule):
        raise InputError("pass one of vegan's data modules, such as Table, as `datamodule`")
    return data
