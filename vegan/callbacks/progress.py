"""One progress bar for the whole run."""

import sys
from typing import Any

from lightning import Trainer
from lightning.pytorch.callbacks import ProgressBar
from tqdm.auto import tqdm

from vegan.models import ConditionalGAN


class Progress(ProgressBar):
    """Counts generator updates. An epoch of a small table is too short for a bar of its own."""

    enabled = True
    bar: Any = None

    def enable(self) -> None:
        self.enabled = True

    def disable(self) -> None:
        self.enabled = False

    def on_train_batch_end(self, trainer: Trainer, model: ConditionalGAN, *_: Any) -> None:
        if self.bar is None:
            self.bar = tqdm(
                desc="Fitting",
                total=model.plan.steps,
                initial=trainer.global_step,
                unit=" updates",
                mininterval=0.2 if sys.stderr.isatty() else 30,
                disable=not self.enabled,
            )
        self.bar.update(trainer.global_step - self.bar.n)

    def on_validation_end(self, trainer: Trainer, model: ConditionalGAN) -> None:
        if self.bar is not None:
            self.bar.set_postfix(trainer.progress_bar_metrics, refresh=False)

    def on_train_end(self, trainer: Trainer, model: ConditionalGAN) -> None:
        if self.bar is not None:
            self.bar.total = self.bar.n  # a run that stops early is complete too
            self.bar.close()
            self.bar = None

    def on_exception(
        self, trainer: Trainer, model: ConditionalGAN, exception: BaseException
    ) -> None:
        if self.bar is not None:
            self.bar.close()
