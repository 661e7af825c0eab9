"""Whether a model's draws have lost their variety."""

import torch

from vegan.data.vicinal import VicinalDataModule
from vegan.maths.pixels import as_floats
from vegan.sampling.sampler import Sampler

ROWS, DRAWS = 64, 4
COLLAPSED = 0.4
# Where the labels explain all but this share of the variance, little spread is no fault.
EXPLAINED = 0.05


def spread_over_error(sampler: Sampler, data: VicinalDataModule) -> float | None:
    """At some training rows: 1 is right, and None means that the labels fix the outputs."""
    rows = data.training_rows(ROWS)[0]
    real = as_floats(rows.outputs).flatten(1)
    draws = as_floats(sampler.draw(rows.labels, DRAWS, "collapse")).flatten(2)
    variance = draws.var(1).mean() * (1 + 1 / DRAWS)
    error = (draws.mean(1) - real).square().mean()
    if not error > EXPLAINED * real.var(0, correction=0).mean() > 0:
        return None
    return torch.sqrt(variance / error).item()
