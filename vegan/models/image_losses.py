"""VE-cGAN's losses on images."""

from dataclasses import dataclass

import torch
from torch import Tensor

from vegan.data import Batch
from vegan.maths.gold import Gold
from vegan.maths.heads import Head
from vegan.maths.losses import as_real
from vegan.models.exact_terms import own_row_loss, pair_loss
from vegan.nets.residual import ResidualCritic


@dataclass(frozen=True)
class ImageLosses:
    """The critic tells which of the batch's perturbed labels an image has, and whether it is real.

    That is the 2K-way head, with a class for each row. A draw shares its row's raw label, which
    given the perturbed one has the law that Algorithm 2 asks for.
    """

    head: Head
    pair_weight: float
    own_row_weight: float

    def of_critic(
        self, critic: ResidualCritic, batch: Batch, fake: Tensor
    ) -> tuple[Tensor, tuple[Gold, Gold]]:
        """The loss, and the GOLD of the draws and of the real rows."""
        own = torch.arange(len(batch.labels), device=fake.device)
        images = [fake, batch.outputs, *([] if batch.pool is None else [batch.pool])]
        scores = critic.against(torch.cat(images), batch.auxiliary).split(len(own))
        drawn, real = (scores[0], own), (scores[1], own)
        estimates = self.head.generated(*drawn), self.head.real(*real)
        return self.head.critic_loss(scores[-1], real, drawn, 1.0), estimates

    def of_generator(self, critic: ResidualCritic, batch: Batch, fake: Tensor) -> Tensor:
        own = torch.arange(len(batch.labels), device=fake.device)
        scores = critic.against(fake, batch.auxiliary)
        loss = (as_real(scores[:, 0]) + self.head.generator_loss(scores, own)).mean()
        if self.own_row_weight:
            loss = loss + self.own_row_weight * own_row_loss(fake, batch.outputs)
        return loss + self.pair_weight * pair_loss(batch, fake)
