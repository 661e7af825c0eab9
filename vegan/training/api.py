"""`vegan.fit`."""

from pathlib import Path
from typing import Any

import pandas as pd
import torch

from vegan.data import Table, VicinalDataModule
from vegan.errors import InputError
from vegan.models import VECGAN, ConditionalGAN
from vegan.sampling.sampler import Sampler
from vegan.training.trainer import device_type, make_trainer, quiet


def fit(
    data: pd.DataFrame | str | Path | VicinalDataModule,
    labels: str | list[str] | None = None,
    *,
    model: ConditionalGAN | None = None,
    seed: int = 0,
    trainer: dict[str, Any] | None = None,
    **table: Any,
) -> Sampler:
    """Train a model as `vegan fit` does, and return it. Nothing is written.

    Args:
        data: A DataFrame, a table's path, or a data module.
        labels: A table's columns to condition on.
        model: By default, `VECGAN()`.
        trainer: Options of Lightning's `Trainer`, such as `{"max_steps": 500}`.
        table: Other options of `Table`, such as `periods` or `ignore`.
    """
    if not isinstance(data, VicinalDataModule):
        data = Table(Path(data) if isinstance(data, str) else data, labels, **table)
    elif labels or table:
        raise InputError("give the labels and other options to the data module itself")
    model = model or VECGAN()
    with quiet(), torch.random.fork_rng(devices=[]):
        model.prepare(data, int(seed), device_type(trainer or {}) == "cuda")
        make_trainer(model, None, **(trainer or {})).fit(model, datamodule=data)
    return model.sampler()
