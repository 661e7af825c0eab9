"""Fitting capacity of a model's draws, and of the real rows beside it."""

import torch

from vegan.data.source import Rows
from vegan.data.vicinal import VicinalDataModule
from vegan.metrics.capacity import BATCH, STEPS, FittingCapacity
from vegan.sampling.sampler import Sampler

MAX_DRAWS = 50_000


def drawn_capacity(
    sampler: Sampler, test: Rows, steps: int = STEPS, rejection: float | None = None
) -> float:
    """Trained on as many draws of each class."""
    classes = sampler.schema.layout.labels.classes[0]
    n = max(1, min(MAX_DRAWS, steps * BATCH) // classes)
    outputs = sampler.draw_classes(n, "capacity", rejection).flatten(0, 1)
    return _capacity(
        Rows(torch.arange(classes).repeat_interleave(n)[:, None], outputs), test, classes, steps
    )


def real_capacity(data: VicinalDataModule, test: Rows, steps: int = STEPS) -> float:
    """Trained on the real training rows with every label that they have, hidden or not."""
    rows = data.source.rows[torch.cat(data.split.train).unique()].with_labels()
    return _capacity(rows, test, data.source.schema.layout.labels.classes[0], steps)


def _capacity(train: Rows, test: Rows, classes: int, steps: int) -> float:
    metric = FittingCapacity(classes, steps, sync_on_compute=False)
    metric.update(train.outputs, train.labels[:, 0], test=False)
    metric.update(test.outputs, test.labels[:, 0], test=True)
    return metric.compute().item()
