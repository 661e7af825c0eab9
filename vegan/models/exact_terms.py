"""The exact critic on raw outputs, as a term beside an adversarial loss."""

import torch
from torch import Tensor

from vegan.data import Batch
from vegan.maths.devices import full_precision
from vegan.maths.exact import energy_kernel, pair_term


def pair_loss(batch: Batch, fake: Tensor) -> Tensor:
    """`fake` has a draw for each of the batch's rows."""
    weights = batch.vicinity.pair_weights(batch.labels)
    return _scale(fake) * pair_term(fake.flatten(1), batch.outputs.flatten(1), weights)


@full_precision
def pool_loss(fake: Tensor, pool: Tensor, among: Tensor, across: Tensor) -> Tensor:
    """The pair term against other rows, with weights `among` the draws and `across` to the pool."""
    weights = torch.cat(
        [among / among.sum().clamp(min=1), -2 * across / across.sum().clamp(min=1)], 1
    )
    gram = energy_kernel(fake.flatten(1), torch.cat([fake, pool]).flatten(1))
    return _scale(fake) * (gram * weights).sum()


@full_precision
def own_row_loss(fake: Tensor, real: Tensor) -> Tensor:
    """2·E‖g − y‖: the own-row term where a label has one output, and draws need not differ."""
    return 2 * _scale(fake) * (fake - real).flatten(1).norm(dim=1).mean()


def _scale(outputs: Tensor) -> float:
    """To the distances of a 32×32 grey image, or of one column of a table."""
    return (32 if outputs.ndim == 4 else 1) / outputs[0].numel() ** 0.5
