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
        return {"capacity/generated": drawn, "capacity/real": self.real}
