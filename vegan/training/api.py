"""`vegan.fit`."""

from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.utils.data import DataLoader, Dataset

from vegan.data import Table, TorchDataset, VicinalDataModule
from vegan.data.plain_loaders import from_loaders
from vegan.errors import InputError
from vegan.models import VECGAN, ConditionalGAN
from vegan.sampling.sampler import Sampler
from vegan.training.trainer import device_type, make_trainer, quiet


def fit(
    data: Any,
    labels: Any = None,
    *,
    model: ConditionalGAN | type[ConditionalGAN] | None = None,
    seed: int = 0,
    trainer: dict[str, Any] | None = None,
    **table: Any,
) -> Sampler:
    """Train a model as `vegan fit` does, and return it. Nothing is written.

    Args:
        data: A DataFrame, a table's path, or a data module. It may also be a `Dataset` or a
            `DataLoader` of (output, label), or an array or a tensor of outputs.
        labels: Any columns of a table to condition on. For an array of outputs, an array of them.
        model: By default, `VECGAN()`.
        trainer: Options of Lightning's `Trainer`, such as `{"max_steps": 500}`.
        table: Other options of `Table`, such as `periods` or `ignore`.
    """
    data = _data_module(data, labels, table)
    model = model() if isinstance(model, type) else model or VECGAN()
    with quiet(), torch.random.fork_rng(devices=[]):
        model.prepare(data, int(seed), device_type(trainer or {}) == "cuda")
        make_trainer(model, None, **(trainer or {})).fit(model, datamodule=data)
    return model.sampler()


def _data_module(data: Any, labels: Any, options: dict[str, Any]) -> VicinalDataModule:
    if isinstance(data, np.ndarray | torch.Tensor):
        if not (np.ndim(labels) and data.ndim and len(labels) == len(data)):
            raise InputError("beside an array of outputs, give an array with a label for each")
        labels = labels.to_dict("records") if isinstance(labels, pd.DataFrame) else labels
        return TorchDataset(list(zip(data, labels, strict=True)), **options)  # type: ignore[arg-type]
    if not isinstance(data, VicinalDataModule | Dataset | DataLoader):
        if np.ndim(labels) > 1 or isinstance(labels, np.ndarray | torch.Tensor | pd.Series):
            raise InputError("for a table, `labels` names its columns; add the values as a column")
        return Table(data, labels, **options)
    if labels is not None or options:
        raise InputError("give the labels and other options to the data module itself")
    if isinstance(data, VicinalDataModule):
        return data
    return TorchDataset(data) if isinstance(data, Dataset) else from_loaders(data)
