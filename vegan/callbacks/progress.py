"""One progress bar for the whole run."""

import math
import sys
from typing import Any

from lightning import Trainer
from lightning.pytorch.callbacks import ProgressBar
from tqdm.auto import tqdm


class Progress(ProgressBar):
    """Counts generator updates. An epoch of a small table is too short for a bar of its own."""

    def __init__(self) -> None:
        super().__init__()
        self.enabled = True
        self.bar: Any = None

    def enable(self) -> None:
        self.enabled = True

    def disable(self) -> None:
        self.enabled = False

    def on_train_batch_end(self, trainer: Trainer, pl_module: Any, *_: Any) -> None:
        if self.bar is None:
            self.bar = tqdm(
                desc="Fitting",
                total=None if math.isinf(pl_module.total_steps) else int(pl_module.total_steps),
                initial=trainer.global_step,
                unit=" updates",
                mininterval=0.2 if sys.stderr.isatty() else 30,
                disable=not self.enabled,
            )
        self.bar.update(trainer.global_step - self.bar.n)

    def on_validation_end(self, trainer: Trainer, pl_module: Any) -> None:
        if self.bar is not None:
            self.bar.set_postfix(trainer.progress_bar_metrics, refresh=False)

    def on_train_end(self, trainer: Trainer, pl_module: Any) -> None:
        if self.bar is not None:
            self.bar.total = self.bar.n  # a run that stops early is complete too
            self.bar.close()
            self.bar = None

    def on_exception(self, trainer: Trainer, pl_module: Any, exception: BaseException) -> None:
        if self.bar is not None:
            self.bar.close()
