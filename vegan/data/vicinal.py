"""The base of every data module."""

import hashlib
from functools import cached_property, partial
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
from vegan.data.supervision import choose_known
from vegan.errors import InputError
from vegan.maths.devices import beside
from vegan.maths.pixels import as_floats
from vegan.maths.seeds import of_rank, stream
from vegan.maths.vicinity import VICINITIES, Vicinity, paper_bandwidth

MAX_FILE_TEST_ROWS, MAX_SAMPLED_VALUES = 10_000, 50_000_000
LOADED = "source", "split", "known", "vicinity", "_rho", "_digest", "_served_rows"


class VicinalDataModule(LightningDataModule):
    """Serves `Batch`es from rows in memory. A subclass defines `load`.

    Args:
        batch_size: Rows in a batch, for each member of an ensemble. By default the model chooses.
        kernel: The shape of a label's vicinity.
        bandwidth: Its width, in standard deviations of a label, or radians of a periodic one. By
            default it follows the paper's rate, 0.4·N^(−1/(6+2·d_x)).
        rho: The law of the auxiliary labels: the labels' own, the paper's N(0, 1), or uniform.
        labelled: Hide all but this share, or this count, of the training labels, class-balanced.
        validation: Hold out rows for the `val/` scores, even if the model keeps no best state.
    """

    def __init__(
        self,
        batch_size: int | None = None,
        kernel: Literal["gaussian", "box"] = "gaussian",
        bandwidth: float | None = None,
        rho: Literal["labels", "normal", "uniform"] = "labels",
        labelled: int | float | None = None,
        validation: bool = False,
    ) -> None:
        super().__init__()
        if batch_size is not None and batch_size < 2:
            raise InputError(f"batch_size must be at least 2, not {batch_size}")
        if bandwidth is not None and bandwidth <= 0:
            raise InputError(f"bandwidth must be positive, not {bandwidth}")
        self.batch_size, self.kernel, self.bandwidth = batch_size, kernel, bandwidth
        self.rho, self.labelled, self.class_labels = rho, labelled, False
        self.validation, self.seed = validation, torch.initial_seed()
        self.schema: Schema | None = None
        self.members, self.validate, self.rows_per_batch = 1, True, batch_size or 128
        self.rank, self.ranks, self.device = 0, 1, torch.device("cpu")

    def load(self, schema: Schema | None) -> Source:
        """Read the rows. Encode them with a trained model's schema if given, or infer one."""
        raise NotImplementedError

    def arrange(self, members: int, validate: bool, batch_size: int) -> None:
        """Take the model's wishes. The user's own batch size comes first."""
        validate = validate or self.validation
        if (self.members, self.validate) != (members, validate):
            self._forget("split", "known")
        self.members, self.validate = members, validate
        self.rows_per_batch = self.batch_size or batch_size

    def adopt(self, schema: Schema | None, class_labels: bool) -> None:
        """Encode the rows by a trained model's schema, or with labels that are classes."""
        loaded = vars(self).get("source")
        if loaded and (loaded.schema != schema if schema else class_labels != self.class_labels):
            self._forget(*LOADED)
        self.schema, self.class_labels = schema, class_labels

    def join(self, trainer: Trainer) -> None:
        """Take a place among the trainer's processes, which all split the rows alike."""
        if (seed := trainer.strategy.broadcast(self.seed)) != self.seed:
            self._forget(*LOADED)
        self._forget("_served_rows")
        self.seed, self.rank, self.ranks = seed, trainer.global_rank, trainer.world_size
        self.device = trainer.strategy.root_device

    @cached_property
    def source(self) -> Source:
        return self.load(self.schema)

    @cached_property
    def split(self) -> Split:
        return split_rows(self.source, self.members, self.validate, self.seed)

    @cached_property
    def known(self) -> Tensor:
        """A mask of the rows whose labels training may see. Active learning adds to it."""
        return choose_known(self.source, self.split.train[0], self.labelled)

    @property
    def partly_labelled(self) -> bool:
        return self.labelled is not None or not self.source.rows.labelled.all()

    def labelled_rows(self) -> list[Tensor]:
        """Each member's training rows whose labels are known."""
        return [rows[self.known[rows]] for rows in self.split.train]

    def unlabelled_rows(self) -> Tensor:
        return self.split.train[0][~self.known[self.split.train[0]]]

    def test_rows(self) -> Rows:
        """The labelled test rows that no member has seen."""
        return (self.source.test or self.source.rows[self.split.test[0]]).with_labels()

    @cached_property
    def vicinity(self) -> Vicinity:
        space = self.source.schema.layout.labels
        bandwidth = self.bandwidth or paper_bandwidth(len(self.source.rows), space.continuous)
        return VICINITIES[self.kernel](space, bandwidth)

    @cached_property
    def _rho(self) -> Rho | None:
        if self.rho == "labels":
            return None
        if self.partly_labelled:
            raise InputError(f"rho={self.rho} needs a label on every row")
        labels, density = self.source.rows.labels, self.source.density
        density = estimate_density(labels, self.vicinity) if density is None else density
        return Rho(self.rho, labels, density)

    @cached_property
    def _served_rows(self) -> Rows:
        return self.source.rows if self._rho else self.source.rows.kept_on(self.device)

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

    def facts(self, earlier: dict[str, Any]) -> dict[str, Any]:
        """What a model records of its rows. `earlier` is from a model that it continues."""
        held = self.source.rows.outputs[torch.cat(self.split.test)]
        test_rows = hashlib.sha256(held.numpy().tobytes()).hexdigest()
        seen = bool(earlier) and (earlier["test_rows_seen"] or earlier["test_rows"] != test_rows)
        return {"fingerprint": self.fingerprint, "test_rows": test_rows, "test_rows_seen": seen}

    def training_rows(self, most: int = 20_000) -> list[Rows]:
        """A random sample of each member's labelled training rows, with any holes filled."""
        layout = self.source.schema.layout
        most = min(most, max(1, MAX_SAMPLED_VALUES // layout.size)) if layout.is_image else most
        return [self.source.rows[rows[:most]].filled(layout) for rows in self.labelled_rows()]

    def train_dataloader(self) -> Loader:
        return self.loader(self.rank, self.ranks)

    def loader(self, rank: int = 0, ranks: int = 1) -> Loader:
        gather = partial(self._training_batch, seed=of_rank(self.seed, rank))
        return Loader(self.split.train, self.rows_per_batch, self.seed, gather, rank, ranks)

    def val_dataloader(self) -> DataLoader:
        return _serve([self._dealt(self.split.valid, MAX_VALID_ROWS)] if self.validate else [])

    def test_dataloader(self) -> DataLoader:
        """One batch. It has a block for each member where the rows are out of fold."""
        if not self.split.shared_test:
            return _serve([self._dealt(self.split.test, MAX_TEST_ROWS // self.members)])
        test = self.test_rows()
        order = torch.randperm(len(test), generator=stream(self.seed, "test rows"))
        return _serve([self._batch(test[order[:MAX_FILE_TEST_ROWS]])])

    def state_dict(self) -> dict[str, Any]:
        return {
            "fingerprint": self.fingerprint,
            "known": self.known.clone(),
            "labelled": self.labelled,
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.check_state(state_dict)
        self.known = state_dict["known"].cpu()

    def check_state(self, state_dict: dict[str, Any]) -> None:
        if state_dict.get("fingerprint") != self.fingerprint:
            raise InputError(
                f"{self.source.name}: the rows or their split differ from the checkpoint's; "
                "restore the data and the seed, or start a new run"
            )
        if (labelled := state_dict.get("labelled", self.labelled)) != self.labelled:
            raise InputError(f"the checkpoint has --data.labelled {labelled}; start a new run")

    def _forget(self, *names: str) -> None:
        for name in names:
            vars(self).pop(name, None)

    def batch_of(self, index: Tensor, members: int = 1) -> Batch:
        return self._batch(self._served_rows[index], members)

    def _training_batch(self, index: Tensor, number: int, seed: int) -> Batch:
        pool, known = None, self.known[index]
        if not known.all():
            pool = self.batch_of(index)
            size, rng = (len(index) // self.members,), stream(seed, "labelled", number)
            picks = [
                rows[torch.randint(len(rows), size, generator=rng)] for rows in self.labelled_rows()
            ]
            index = torch.cat(picks)
        batch = self.batch_of(index, self.members)
        batch.number, batch.seed = number, seed
        if pool:
            batch.pool = pool.outputs
            batch.pool_labels = pool.labels.where(beside(pool.labels, known)[:, None], torch.nan)
        return self._rho.redraw(batch, index) if self._rho else batch

    def _dealt(self, folds: list[Tensor], most: int) -> Batch:
        labelled = self.source.rows.labelled
        folds = [rows[labelled[rows]] for rows in folds]
        size = min(most, *map(len, folds))
        return self._batch(self.source.rows[torch.cat([f[:size] for f in folds])], len(folds))

    def _batch(self, rows: Rows, members: int = 1) -> Batch:
        batch = Batch(rows.labels, as_floats(rows.outputs), self.vicinity, members, seed=self.seed)
        if self.source.has_holes:
            batch.observed, batch.outputs = (
                1 - rows.outputs.isnan().float(),
                rows.outputs.nan_to_num(),
            )
        return batch


def _serve(batches: Any) -> DataLoader:
    return DataLoader(batches, batch_size=None)


def attached_data(trainer: Trainer) -> VicinalDataModule:
    data = getattr(trainer, "datamodule", None)
    if not isinstance(data, VicinalDataModule):
        raise InputError("pass one of vegan's data modules, such as Table, as `datamodule`")
    return data
