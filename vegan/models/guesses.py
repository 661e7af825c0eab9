"""Classes from few labels, by consistency and pseudo-labels (FixMatch; Sohn et al., 2020)."""

import torch
from torch import Tensor
from torch.nn import functional as F

from vegan.data import Batch
from vegan.maths.augment import cut_out, warp
from vegan.maths.vicinity import pick

CONFIDENT = 0.9


def hard_views(batch: Batch) -> list[Tensor]:
    """Changed copies of the first few labelled images, and of the first half of the pool."""
    assert batch.pool is not None
    labelled, pool = batch.outputs[: -(-len(batch.pool) // 3)], batch.pool[: len(batch.pool) // 2]
    return [warp(labelled), cut_out(warp(pool), 0.5)]


def consistency_loss(logits: list[Tensor], classes: Tensor, weight: float) -> Tensor:
    """`logits` are the class logits of the pool, and then of both `hard_views`."""
    pool, labelled, changed = logits
    confidence, guesses = pool[: len(changed)].detach().softmax(1).max(1)
    agreement = F.cross_entropy(changed, guesses, reduction="none") * (confidence > CONFIDENT)
    return F.cross_entropy(labelled, classes[: len(labelled)]) + weight * agreement.mean()


def guess_classes(logits: Tensor, batch: Batch) -> Tensor:
    """The pool's classes where known. The rest are drawn by the odds, which reinforces no guess."""
    assert batch.pool_labels is not None
    known = batch.pool_labels[:, 0]
    return torch.where(known.isnan(), pick(logits.detach().softmax(1)), known.nan_to_num().long())
