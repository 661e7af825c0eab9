"""Fitting capacity of a model's draws, and of the real rows beside it."""

import torch

from vegan.data import PreparedData
from vegan.data.source import Rows
from vegan.judging.report.page import Section
from vegan.metrics.capacity import BATCH, STEPS, FittingCapacity
from vegan.metrics.options import JudgeOptions
from vegan.sampling.sampler import Sampler

MAX_DRAWS, EPOCHS = 50_000, 8


def drawn_capacity(
    sampler: Sampler, test: Rows, steps: int = STEPS, rejection: float | None = None
) -> float:
    """Trained on as many draws of each class."""
    classes = sampler.schema.layout.labels.classes[0]
    n = max(1, min(MAX_DRAWS, steps * BATCH // EPOCHS) // classes)
    outputs = sampler.draw_classes(n, "capacity", rejection).flatten(0, 1)
    return _capacity(
        Rows(torch.arange(classes).repeat_interleave(n)[:, None], outputs), test, classes, steps
    )


def real_capacity(data: PreparedData, test: Rows, steps: int = STEPS) -> float:
    """Trained on the real training rows with every label that they have, hidden or not."""
    rows = data.source.rows[torch.cat(data.split.train).unique()].with_labels()
    return _capacity(rows, test, data.source.schema.layout.labels.classes[0], steps)


def _capacity(train: Rows, test: Rows, classes: int, steps: int) -> float:
    metric = FittingCapacity(classes, steps, sync_on_compute=False)
    metric.update(train.outputs, train.labels[:, 0], test=False)
    metric.update(test.outputs, test.labels[:, 0], test=True)
    return metric.compute().item()


def capacity_sections(
    sampler: Sampler, data: PreparedData, options: JudgeOptions, metrics: dict[str, float]
) -> list[Section]:
    # Some members of an ensemble have trained on each test row.
    stored = sampler.rejector and sampler.generator.members == 1
    applies = sampler.schema.has_class_label and (sampler.schema.image or stored)
    if not (applies and len(test := data.test_rows())):
        return []
    metrics["capacity"] = drawn_capacity(sampler, test, options.capacity_steps)
    metrics["real_capacity"] = real_capacity(data, test, options.capacity_steps)
    table = [["Trained on", "Accuracy (%)"], ["draws", f"{metrics['capacity']:.2f}"]]
    for level in options.rejection or ():
        capacity = drawn_capacity(sampler, test, options.capacity_steps, level)
        metrics[f"capacity_rejection_{level}"] = capacity
        metrics[f"acceptance_{level}"] = sampler.acceptance or 0
        table.append([f"draws under rejection at {level}", f"{capacity:.2f}"])
    table.append(["real rows, with any hidden labels", f"{metrics['real_capacity']:.2f}"])
    text = f"One small classifier, trained on each set and tested on {len(test):,} real rows."
    return [Section("Fitting capacity", text, table=table)]
