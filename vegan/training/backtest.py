"""Scoring a model with a date label: fit it again on the earlier rows, and forecast the latest."""

import torch

from vegan.data import Table
from vegan.judging.tables import Fold
from vegan.judging.tables.folds import training_values, whole_fold
from vegan.models import ConditionalGAN
from vegan.training.api import fit


def backtest(model: ConditionalGAN, table: Table, steps: int) -> Fold:
    """The second model has the options, the seed and the length of the first."""
    earlier, latest = table.before_latest()
    second = type(model)(**model.given_options)
    trainer = {
        "max_steps": steps or None,
        "accelerator": model.trainer.strategy.root_device.type,
        "devices": 1,
        "num_nodes": 1,
        "enable_progress_bar": model.trainer.progress_bar_callback is not None,
    }
    with torch.inference_mode(False), torch.enable_grad():
        sampler = fit(earlier, model=second, seed=model.seed, trainer=trainer)
    test = sampler.schema.read_values(latest)
    return whole_fold(sampler, training_values(earlier.prepared), test, latest)
