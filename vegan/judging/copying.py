"""How near drawn images lie to the training images, in pixels."""

from typing import NamedTuple

import torch
from torch import Tensor

from vegan.data import VicinalDataModule
from vegan.maths.pixels import as_floats
from vegan.maths.scores import nearest

COMPARED, MAX_REFERENCE_VALUES = 500, 200_000_000


class Copying(NamedTuple):
    """`novelty` is None where held-out images are copies too."""

    novelty: float | None
    neighbours: Tensor


def measure_copying(drawn: Tensor, data: VicinalDataModule) -> Copying:
    """Copying needs no labels, so held-out images count with or without them."""
    source = data.source
    held = (source.test or source.rows[data.split.test[0]]).outputs
    held = held[torch.linspace(0, len(held) - 1, min(COMPARED, len(held))).long()]
    train = source.rows.outputs[data.split.train[0][: MAX_REFERENCE_VALUES // drawn[0].numel()]]
    reference = as_floats(train)
    distances, rows = nearest(as_floats(drawn), reference)
    usual = nearest(as_floats(held), reference)[0].median()
    return Copying((distances.median() / usual).item() if usual > 0 else None, train[rows])
