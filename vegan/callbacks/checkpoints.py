"""The checkpoint that a run resumes from."""

import time
from pathlib import Path
from typing import Any

from lightning import Trainer
from lightning.pytorch.callbacks import Checkpoint

from vegan.files import replacing

# Saving waits this many times as long as the last save took, which keeps its cost near 2%.
PATIENCE = 50


class LastCheckpoint(Checkpoint):
    """Keeps one whole, recent checkpoint at `path`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.due = 0.0

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        # A resumed run would skip the validation that follows this batch, so save after that.
        between_updates = (batch.number + 1) % pl_module.batches_per_update == 0
        if between_updates and not (trainer.enable_validation and pl_module.recipe.keep_best):
            self._save_if_due(trainer)

    def on_validation_end(self, trainer: Trainer, pl_module: Any) -> None:
        if trainer.state.fn == "fit" and not trainer.sanity_checking:
            self._save_if_due(trainer)

    def _save_if_due(self, trainer: Trainer) -> None:
        start = time.monotonic()
        sound = (parameter.isfinite().all() for parameter in trainer.lightning_module.parameters())
        if (start >= self.due or trainer.should_stop) and all(sound):
            with replacing(self.path) as scratch:
                trainer.save_checkpoint(scratch, weights_only=False)
            self.due = start + PATIENCE * (time.monotonic() - start)
