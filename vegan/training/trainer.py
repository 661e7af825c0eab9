"""A Lightning trainer with vegan's defaults."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from lightning import Trainer
from lightning.pytorch.callbacks import ProgressBar
from lightning.pytorch.loggers import CSVLogger
from lightning.pytorch.utilities.exceptions import MisconfigurationException

from vegan.callbacks import CollapseWarning, LastCheckpoint, Preview, Progress
from vegan.errors import InputError
from vegan.maths.devices import has_bfloat16
from vegan.models import ConditionalGAN
from vegan.models.optimisation import Stepping, check_trainer
from vegan.models.plan import Plan
from vegan.training.folder import RunFolder
from vegan.training.process import launched, reuse_freed_memory

VALIDATIONS = 40
DEFAULTS = {
    **launched(),
    "check_val_every_n_epoch": None,
    "num_sanity_val_steps": 0,
    "enable_model_summary": False,
}


def device_type(options: dict[str, Any]) -> str:
    """Where a trainer with these options will run, which a model's defaults depend on."""
    accelerator = options.get("accelerator") or "auto"
    if accelerator in ("auto", "gpu", "cuda") and torch.cuda.is_available():
        return "cuda"
    return "cpu" if accelerator == "cpu" or not torch.mps.is_available() else "mps"


def make_trainer(model: ConditionalGAN, folder: RunFolder | None, **options: Any) -> Trainer:
    """Translate Lightning's options for a prepared model. Without a folder, write nothing."""
    reuse_freed_memory()
    options = DEFAULTS | {name: value for name, value in options.items() if value is not None}
    if 0 in (options.get("max_steps"), options.setdefault("max_epochs", -1)):
        raise InputError("a run of no steps would save an untrained model")
    stepping = Stepping(
        options.pop("accumulate_grad_batches", 1),
        options.pop("gradient_clip_val", None),
        options.pop("gradient_clip_algorithm", "norm"),
    )
    given = options.pop("callbacks", [])
    callbacks = [stepping, *(given if isinstance(given, list) else [given]), CollapseWarning()]
    if isinstance(options.get("val_check_interval"), float):
        options["check_val_every_n_epoch"] = options["check_val_every_n_epoch"] or 1
    device = device_type(options)
    if model.generator.mixed_precision and has_bfloat16(device) and not options.get("plugins"):
        options.setdefault("precision", "bf16-mixed")
    if not model.data.needs.validation:
        options["limit_val_batches"] = 0

    has_bar = any(isinstance(callback, ProgressBar) for callback in callbacks)
    if options.get("enable_progress_bar", True) and not has_bar:
        callbacks.append(Progress())
    if folder is None:
        options = {"logger": False, "enable_checkpointing": False} | options
    else:
        options.setdefault("default_root_dir", folder.path)
        if options.get("logger", True) is True:
            options["logger"] = CSVLogger(folder.path, name="logs", flush_logs_every_n_steps=500)
        if model.generator.layout.is_image and not any(
            isinstance(each, Preview) for each in callbacks
        ):
            callbacks.append(Preview())
        if options.get("enable_checkpointing", True):
            callbacks.append(LastCheckpoint(folder.checkpoint))
    try:
        trainer = Trainer(callbacks=callbacks, **options)
    except (MisconfigurationException, ValueError) as error:
        raise InputError(str(error)) from None
    check_trainer(trainer)
    if options["check_val_every_n_epoch"] is None and "val_check_interval" not in options:
        plan = Plan.of(trainer, model.recipe, model.data)
        trainer.val_check_interval = max(10, plan.steps // VALIDATIONS) * plan.batches_per_update
    return trainer


@contextmanager
def quiet(*others: str) -> Iterator[None]:
    """Hide Lightning's notices and its advice, which is about ordinary data loaders and epochs.

    `others` names more loggers to hush.
    """
    loggers = list(map(logging.getLogger, ("lightning.pytorch", "lightning.fabric", *others)))
    levels = [logger.level for logger in loggers]
    try:
        for logger in loggers:
            logger.setLevel(logging.ERROR)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="lightning|jsonargparse")
            yield
    finally:
        for logger, level in zip(loggers, levels, strict=True):
            logger.setLevel(level)
