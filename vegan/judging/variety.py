"""Whether draws have collapsed, and whether they copy the training images."""

import torch
from torch import Tensor

from vegan.data import PreparedData
from vegan.maths.pixels import as_floats
from vegan.maths.scores import nearest, novelty
from vegan.metrics import SpreadSkill
from vegan.sampling.sampler import Sampler

DRAWS = 4
COLLAPSED = 0.4
# Where the labels explain all but this share of the variance, little spread is no fault.
EXPLAINED = 0.05
COMPARED, MAX_REFERENCE_VALUES = 500, 200_000_000


def spread_over_error(sampler: Sampler, data: PreparedData, count: int = 64) -> float | None:
    """At some training rows: 1 is right, and None means that the labels fix the outputs."""
    rows = data.training_rows(count)[0]
    real = as_floats(rows.outputs).flatten(1)
    draws = as_floats(sampler.draw(rows.labels, DRAWS, "collapse")).flatten(2)
    metric = SpreadSkill(sync_on_compute=False)
    metric.update(draws, real)
    if not metric.error / real.numel() > EXPLAINED * real.var(0, correction=0).mean() > 0:
        return None
    return metric.compute().item()


def measure_copying(drawn: Tensor, data: PreparedData) -> tuple[float | None, Tensor]:
    """Their novelty, and each one's nearest training image. Unlabelled images count too."""
    source = data.source
    held = (source.test or source.rows[data.split.test[0]]).outputs
    held = held[torch.linspace(0, len(held) - 1, min(COMPARED, len(held))).long()]
    train = source.rows.outputs[data.split.train[0][: MAX_REFERENCE_VALUES // drawn[0].numel()]]
    reference = as_floats(train)
    distances, rows = nearest(as_floats(drawn), reference)
    return novelty(distances, nearest(as_floats(held), reference)[0]), train[rows]
