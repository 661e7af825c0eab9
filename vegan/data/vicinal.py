"""The base of every data module."""

from dataclasses import replace
from typing import Any, Literal

import torch
from lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader

from vegan.columns.schema import Schema
from vegan.data.loader import Loader
from vegan.data.prepared import Needs, PreparedData
from vegan.data.rho import Rho, estimate_density
from vegan.data.source import Source
from vegan.data.split import choose_known, split_rows
from vegan.errors import InputError
from vegan.maths.vicinity import VICINITIES, Vicinity, paper_bandwidth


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
        self.rho, self.labelled, self.validation = rho, labelled, validation
        self.class_labels, self.seed = False, torch.initial_seed()
        self._source: Source | None = None
        self._prepared: PreparedData | None = None

    def load(self, schema: Schema | None) -> Source:
        """Read the rows. Encode them with a trained model's schema if given, or infer one."""
        raise NotImplementedError

    def read(
        self, schema: Schema | None = None, class_labels: bool = False, seed: int | None = None
    ) -> Source:
        """Call `load`, unless its last result still holds.

        Args:
            class_labels: Take labels of whole numbers for classes, which rows may lack.
        """
        asked, last = (class_labels, self.seed if seed is None else seed), self._source
        if not (last and asked == (self.class_labels, self.seed) and schema in (None, last.schema)):
            (self.class_labels, self.seed), self._source, self._prepared = asked, None, None
            self._source = self.load(schema)
        return self.source

    @property
    def source(self) -> Source:
        return self._source or self.read(None, self.class_labels)

    @property
    def partly_labelled(self) -> bool:
        return self.labelled is not None or not self.source.rows.labelled.all()

    def prepare(self, needs: Needs) -> PreparedData:
        """Split the rows that were read, and choose their vicinity."""
        source, validation = (
            self.source,
            needs.validation or self.validation or bool(self.source.valid),
        )
        needs = Needs(needs.members, validation, self.batch_size or needs.batch_size)
        if not (self._prepared and self._prepared.needs == needs):
            space = source.schema.layout.labels
            split = split_rows(source, needs.members, validation and not source.valid, self.seed)
            bandwidth = self.bandwidth or paper_bandwidth(len(source.rows), space.continuous)
            vicinity = VICINITIES[self.kernel](space, bandwidth)
            known = choose_known(source, split.train[0], self.labelled)
            fixed, rho = self.bandwidth is not None, self._rho(vicinity)
            self._prepared = PreparedData(
                source, needs, self.seed, split, known, vicinity, fixed, rho
            )
        return self._prepared

    @property
    def prepared(self) -> PreparedData:
        return self._prepared or self.prepare(Needs())

    def reveal(self, rows: Tensor) -> None:
        """Let training see the labels of these rows from now on."""
        self._prepared = replace(self.prepared, known=self.prepared.known.index_fill(0, rows, True))

    def train_dataloader(self) -> Loader:
        run = self.trainer
        place = (run.global_rank, run.world_size, run.strategy.root_device) if run else ()
        return Loader(lambda: self.prepared, *place)

    def val_dataloader(self) -> DataLoader:
        data = self.prepared
        return _serve([data.validation_batch()] if data.needs.validation else [])

    def test_dataloader(self) -> DataLoader:
        return _serve([self.prepared.test_batch()])

    predict_dataloader = test_dataloader

    def state_dict(self) -> dict[str, Any]:
        data = self.prepared
        return {"fingerprint": data.fingerprint, "known": data.known, "labelled": self.labelled}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if state_dict.get("fingerprint") != self.prepared.fingerprint:
            raise InputError(
                f"{self.source.name}: the rows or their split differ from the checkpoint's; "
                "restore the data, or start a new run"
            )
        if (labelled := state_dict.get("labelled", self.labelled)) != self.labelled:
            raise InputError(f"the checkpoint has --data.labelled {labelled}; start a new run")
        self._prepared = replace(self.prepared, known=state_dict["known"].cpu())

    def _rho(self, vicinity: Vicinity) -> Rho | None:
        if self.rho == "labels":
            return None
        if self.partly_labelled:
            raise InputError(f"rho={self.rho} needs a label on every row")
        labels, density = self.source.rows.labels, self.source.density
        density = estimate_density(labels, vicinity) if density is None else density
        return Rho(self.rho, labels, density)


def _serve(batches: Any) -> DataLoader:
    return DataLoader(batches, batch_size=None)
