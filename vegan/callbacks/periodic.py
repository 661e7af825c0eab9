"""Callbacks that look at the model a fixed number of times in a run."""

import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lightning import Callback, Trainer

from vegan.data import Batch, Synthetic
from vegan.errors import InputError
from vegan.io.files import replacing
from vegan.judging.capacity import drawn_capacity, real_capacity
from vegan.judging.preview import PREVIEW_COLUMNS, log_picture, preview
from vegan.judging.truth import score_against_truth
from vegan.metrics.capacity import STEPS
from vegan.models import ConditionalGAN
from vegan.sampling.images import grid
from vegan.sampling.sampler import Sampler


@dataclass(eq=False)
class Periodic(Callback):
    """Calls `look` at evenly spaced updates and at the last, in the first process.

    Args:
        points: How many times.
    """

    points: int = 10

    def look(self, trainer: Trainer, model: ConditionalGAN, sampler: Sampler) -> dict[str, float]:
        """Returns what to log. `sampler` is a copy, so the run is not disturbed."""
        raise NotImplementedError

    def on_train_batch_end(
        self, trainer: Trainer, model: ConditionalGAN, _: Any, batch: Batch, __: int
    ) -> None:
        total, step = model.plan.steps, trainer.global_step
        interval, updated = math.ceil(total / self.points), model.plan.ends_update(batch.number)
        if trainer.is_global_zero and updated and (step % interval == 0 or step == total):
            figures = self.look(trainer, model, model.sampler(latest=True))
            for logger in trainer.loggers:
                logger.log_metrics(figures | {"epoch": trainer.current_epoch}, batch.number)


class Preview(Periodic):
    """Saves a grid of images at fixed noise, a row a label, as `previews/UPDATE.png`.

    A logger that takes pictures gets it as `preview`.
    """

    def look(self, trainer: Trainer, model: ConditionalGAN, sampler: Sampler) -> dict[str, float]:
        picture = grid(preview(sampler, model.data)[1].flatten(0, 1), PREVIEW_COLUMNS)
        path = Path(trainer.default_root_dir, "previews", f"{trainer.global_step:06d}.png")
        with replacing(path) as scratch:
            picture.save(scratch, "PNG")
        log_picture(trainer, "preview", picture)
        return {}


@dataclass(eq=False)
class CapacityCurve(Periodic):
    """Logs `capacity/generated`, and beside it `capacity/real`. Each point trains a classifier.

    Both are scored on the test rows. With `--data.validation true` it also logs `val/capacity`,
    on rows that may be used to choose a model.

    Args:
        steps: The classifier's steps.
    """

    steps: int = STEPS

    def on_fit_start(self, trainer: Trainer, model: ConditionalGAN) -> None:
        if not (model.data.source.schema.has_class_label and len(model.data.test_rows())):
            raise InputError("fitting capacity needs one class label, and test rows that have it")
        self.real: float | None = None

    def look(self, trainer: Trainer, model: ConditionalGAN, sampler: Sampler) -> dict[str, float]:
        test = model.data.test_rows()
        if self.real is None:
            self.real = real_capacity(model.data, test, self.steps)
        drawn = drawn_capacity(sampler, test, self.steps)
        figures = {"capacity/generated": drawn, "capacity/real": self.real}
        if model.datamodule.validation:
            rows = model.data.source.rows[model.data.split.valid[0]].with_labels()
            figures["val/capacity"] = drawn_capacity(sampler, rows, self.steps)
        return figures


@dataclass(eq=False)
class TruthCurve(Periodic):
    """Logs `truth/L`, `truth/sliced_w2` and `truth/spread` on `Synthetic` data: Figure 1(a)."""

    points: int = 30

    def on_fit_start(self, trainer: Trainer, model: ConditionalGAN) -> None:
        if not isinstance(model.datamodule, Synthetic):
            raise InputError("TruthCurve needs a known law, so --data Synthetic")
        self.law = model.datamodule.law

    def look(self, trainer: Trainer, model: ConditionalGAN, sampler: Sampler) -> dict[str, float]:
        scores = score_against_truth(sampler, self.law, draws=500, thorough=False)
        return {f"truth/{name}": value for name, value in scores.items()}
