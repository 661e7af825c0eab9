"""Plain `DataLoader`s of (output, label), in place of one of vegan's data modules."""

from typing import Any

import numpy as np
from torch.utils import data

from vegan.data.torch_dataset import TorchDataset
from vegan.data.vicinal import VicinalDataModule
from vegan.errors import InputError

EVERY_ITEM = data.SequentialSampler, data.RandomSampler, data.DistributedSampler


def attached_data(trainer: Any) -> VicinalDataModule | None:
    """The trainer's data module. Plain loaders are replaced by one, unless they are to predict.

    Lightning has no public way to see or to replace the loaders before a loop starts.
    """
    stage = trainer.state.fn.value
    loader = _plain_loader(getattr(trainer, f"{stage}_loop"))
    if loader is None and isinstance(trainer.datamodule, VicinalDataModule):
        return trainer.datamodule
    if stage == "predict":
        return None
    valid = _plain_loader(trainer.fit_loop.epoch_loop.val_loop) if stage == "fit" else None
    module = from_loaders(loader, valid, scored=stage != "fit")
    trainer._data_connector.attach_datamodule(trainer.lightning_module, module)
    return module


def from_loaders(train: Any, valid: Any = None, scored: bool = False) -> TorchDataset:
    """If the first loader is only `scored`, all its rows are for validation and testing."""
    items = _items(train)
    held = items if scored else valid and _items(valid)
    return TorchDataset(
        items,
        valid_dataset=held,
        test_dataset=items if scored else None,
        batch_size=train.batch_size if (train.batch_size or 0) > 1 else None,
    )


def _plain_loader(loop: Any) -> Any:
    source = loop._data_source
    ours = isinstance(source.instance, VicinalDataModule)
    return source.dataloader() if source.is_defined() and not ours else None


def _items(loader: Any) -> data.Dataset:
    if not isinstance(loader, data.DataLoader):
        raise InputError("give a DataLoader of (output, label), or a data module such as Table")
    if isinstance(loader.sampler, data.SubsetRandomSampler):
        return data.Subset(loader.dataset, sorted(map(int, loader.sampler.indices)))
    plain = isinstance(loader.sampler, EVERY_ITEM) and loader.collate_fn is data.default_collate
    if not (plain and loader.batch_size):
        raise InputError("vegan makes its own batches, and cannot use this sampler or collate_fn")
    return loader.dataset


def collated_labels(batch: Any, names: list[str]) -> Any:
    """The labels in a loader's batch, which holds either (output, label) pairs or labels alone."""

    def by_field(part: Any) -> bool:
        """Items that are sequences are collated into a list with an entry for each field."""
        return isinstance(part, list | tuple) and not isinstance(part[0], str)

    if by_field(batch) and (len(batch) != len(names) or not all(map(_is_column, batch))):
        batch = batch[-1]
    return dict(zip(names, batch, strict=False)) if by_field(batch) else batch


def _is_column(field: Any) -> bool:
    return isinstance(field[0], str) if isinstance(field, list | tuple) else np.ndim(field) == 1
