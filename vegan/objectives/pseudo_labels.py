"""Classes from few labels, by consistency and pseudo-labels (FixMatch; Sohn et al., 2020)."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F

from vegan.data import Batch
from vegan.maths.augment import cut_out, warp
from vegan.maths.vicinity import pick
from vegan.objectives.exact import PairTerm, pair_loss
from vegan.objectives.gold import Gold, classes

CONFIDENT = 0.9


@dataclass
class PseudoLabelled(Gold):
    """`Gold` against the whole pool of images. It completes `batch.pool_labels` as it goes."""

    consistency: float

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        if batch.pool is None or batch.pool_labels is None:
            return super().critic_loss(batch, fake)
        labelled = warp(batch.outputs[: -(-len(batch.pool) // 3)])
        changed = cut_out(warp(batch.pool[: len(batch.pool) // 2]), 0.5)
        pool, generated, *views = self.gan.critic.each(batch.pool, fake, labelled, changed)
        logits = [self.head.class_logits(each) for each in (pool, *views)]
        extra = consistency_loss(logits, classes(batch.labels), self.consistency)
        batch.pool_labels = pseudo_labels(logits[0], batch.pool_labels)
        real = pool, classes(batch.pool_labels)
        return self.weighted_loss(batch, pool, real, generated) + extra


class PoolPairTerm(PairTerm):
    """The pair term between draws and the images of the pool that have their pseudo-label."""

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        if batch.pool is None or batch.pool_labels is None:
            return super().generator_loss(batch, fake)
        among = (batch.labels == batch.labels.T).float().fill_diagonal_(0)
        across = (batch.labels == batch.pool_labels.T).float()
        return self.weight * pair_loss(fake, batch.pool, among, across)


def consistency_loss(logits: list[Tensor], known: Tensor, weight: float) -> Tensor:
    """`logits` are of the pool, of warped labelled images, and of the pool's first ones warped."""
    pool, labelled, changed = logits
    confidence, predicted = pool[: len(changed)].detach().softmax(1).max(1)
    agreement = F.cross_entropy(changed, predicted, reduction="none") * (confidence > CONFIDENT)
    return F.cross_entropy(labelled, known[: len(labelled)]) + weight * agreement.mean()


def pseudo_labels(logits: Tensor, labels: Tensor) -> Tensor:
    """Draws each unknown class by its predicted odds. Taking the likeliest would feed errors."""
    return torch.where(labels.isnan(), pick(logits.detach().softmax(1))[:, None], labels)
