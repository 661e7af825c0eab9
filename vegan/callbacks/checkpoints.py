"""The checkpoint that a run resumes from."""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from lightning import Trainer
from lightning.pytorch.callbacks import Checkpoint

from vegan.data import Batch
from vegan.io.files import replacing
from vegan.models import ConditionalGAN

# Saving waits this many times as long as the last save took, which keeps its cost near 2%.
PATIENCE = 50


class LastCheckpoint(Checkpoint):
    """Keeps one whole, recent checkpoint at `path`."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def on_train_start(self, trainer: Trainer, model: ConditionalGAN) -> None:
        self.due, self.last = 0.0, (time.monotonic(), trainer.global_step)

    def on_train_batch_end(
        self, trainer: Trainer, model: ConditionalGAN, _: Any, batch: Batch, __: int
    ) -> None:
        # A resumed run would skip the validation that follows this batch, so save after that.
        between_updates = model.plan.ends_update(batch.number)
        if between_updates and not (trainer.enable_validation and model.data.needs.validation):
            self._save_if_due(trainer)

    def on_validation_end(self, trainer: Trainer, model: ConditionalGAN) -> None:
        if trainer.state.fn == "fit" and not trainer.sanity_checking:
            self._save_if_due(trainer)

    def _save_if_due(self, trainer: Trainer) -> None:
        start, step = time.monotonic(), trainer.global_step
        sound = (parameter.isfinite().all() for parameter in trainer.lightning_module.parameters())
        if not ((step >= self.due or trainer.should_stop) and all(sound)):
            return
        # Every process takes part in a save, and the first one writes.
        with replacing(self.path) if trainer.is_global_zero else nullcontext(self.path) as scratch:
            trainer.save_checkpoint(scratch, weights_only=False)
        # The next one is set in updates, because the processes' clocks would not agree.
        end, pace = time.monotonic(), (step - self.last[1]) / (start - self.last[0])
        self.due = trainer.strategy.broadcast(step + PATIENCE * (end - start) * pace)
        self.last = end, step
