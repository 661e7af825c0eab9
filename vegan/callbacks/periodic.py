"""Callbacks that look at the model a fixed number of times in a run."""

import math
from typing import Any

from lightning import Callback, Trainer

from vegan.sampling.sampler import Sampler


class Periodic(Callback):
    """Calls `look` at evenly spaced updates and at the last, in the first process.

    Args:
        points: How many times.
    """

    def __init__(self, points: int = 10) -> None:
        self.points = points

    def look(self, trainer: Trainer, model: Any, sampler: Sampler) -> dict[str, float]:
        """Returns what to log. `sampler` is a copy, so the run is not disturbed."""
        raise NotImplementedError

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        total, step = pl_module.total_steps, trainer.global_step
        interval = math.ceil((pl_module.recipe.steps if math.isinf(total) else total) / self.points)
        updated = (batch.number + 1) % pl_module.batches_per_update == 0
        if trainer.is_global_zero and updated and (step % interval == 0 or step == total):
            figures = self.look(trainer, pl_module, pl_module.sampler(latest=True))
            for logger in trainer.loggers:
                logger.log_metrics(figures | {"epoch": trainer.current_epoch}, batch.number)
