"""Fitting capacity as training goes."""

from typing import Any

from lightning import Trainer

from vegan.callbacks.periodic import Periodic
from vegan.data.capacity import drawn_capacity, real_capacity
from vegan.errors import InputError
from vegan.metrics.capacity import STEPS
from vegan.sampling.sampler import Sampler


class CapacityCurve(Periodic):
    """Logs `capacity/generated`, and beside it `capacity/real`. Each point trains a classifier.

    Both are scored on the test rows. With `--data.validation true` it also logs `val/capacity`,
    on rows that may be used to choose a model.

    Args:
        steps: The classifier's steps.
    """

    def __init__(self, points: int = 10, steps: int = STEPS) -> None:
        super().__init__(points)
        self.steps = steps
        self.real: float | None = None

    def on_fit_start(self, trainer: Trainer, pl_module: Any) -> None:
        if not (pl_module.schema.has_class_label and len(pl_module.data.test_rows())):
            raise InputError("fitting capacity needs one class label, and test rows that have it")

    def look(self, trainer: Trainer, model: Any, sampler: Sampler) -> dict[str, float]:
        test = model.data.test_rows()
        if self.real is None:
            self.real = real_capacity(model.data, test, self.steps)
        drawn = drawn_capacity(sampler, test, self.steps)
        figures = {"capacity/generated": drawn, "capacity/real": self.real}
        if model.data.validation:
            rows = model.data.source.rows[model.data.split.valid[0]].with_labels()
            figures["val/capacity"] = drawn_capacity(sampler, rows, self.steps)
        return figures
