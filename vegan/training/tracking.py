"""Logging a run to Weights & Biases."""

import os
import sys
from typing import Any

from lightning.pytorch.loggers import WandbLogger

from vegan.training.folder import RunFolder


def wandb_logger(project: str, folder: RunFolder, config: dict[str, Any]) -> WandbLogger:
    """wandb keeps its files in the run's folder. A resumed run goes on under its earlier ID."""
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    entity, _, project = project.rpartition("/")
    earlier = next(folder.path.glob("wandb/*/run-*.wandb"), None)
    return WandbLogger(
        project=project,
        entity=entity or None,
        name=folder.path.name,
        save_dir=folder.path.absolute(),
        id=earlier.stem.removeprefix("run-") if earlier else None,
        config=as_typed(config),
        allow_val_change=True,
    )


def as_typed(config: Any) -> Any:
    """Nested as options are typed, so that a sweep's `data.rows` is found under that name.

    >>> as_typed({"callbacks": [{"class_path": "A"}, {"class_path": "B", "init_args": {"k": 2}}]})
    {'callbacks': {'k': 2, 'class_path': ['A', 'B']}}
    """
    if isinstance(config, list) and config and all(isinstance(each, dict) for each in config):
        merged = {name: value for each in config for name, value in as_typed(each).items()}
        merged.pop("class_path", None)
        return merged | {"class_path": [each.get("class_path") for each in config]}
    if not isinstance(config, dict):
        return config
    flat = config | config.get("init_args", {})
    return {name: as_typed(value) for name, value in flat.items() if name != "init_args"}


def finish_wandb() -> None:
    """Call it as a block ends: an exception that is under way marks the run as failed."""
    import wandb

    wandb.finish(exit_code=int(sys.exception() is not None))
