"""Training a small helper network by Adam, in a plain loop."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LinearLR, MultiStepLR

from vegan.maths.devices import without_autocast


def descend(
    network: nn.Module,
    loss: Callable[[int], Tensor],
    steps: int,
    drops: list[int] | None = None,
    **adam: Any,
) -> Iterator[int]:
    """Yields the number of steps made, from 0. `loss` is given that number.

    The rate falls to nothing in a straight line, or else tenfold at each of the steps in `drops`.
    """
    optimizer = torch.optim.Adam(network.train().parameters(), **adam)
    schedule = MultiStepLR(optimizer, drops) if drops else LinearLR(optimizer, 1, 0, steps)
    for step in range(steps):
        yield step
        optimizer.zero_grad()
        value = loss(step)
        with without_autocast(value.device):
            value.backward()
        optimizer.step()
        schedule.step()
    yield steps
