"""The losses of ACGAN, with GOLD's example re-weighting."""

from dataclasses import dataclass

import torch
from torch import Tensor

from vegan.data import Batch
from vegan.maths.gold import example_weights
from vegan.maths.heads import Head
from vegan.maths.losses import as_real
from vegan.objectives.base import GAN, Objective


@dataclass
class Gold(Objective):
    """For a `ClassCritic`. `GoldACGAN` describes the options."""

    gan: GAN
    head: Head
    lambda_c: float
    beta: float
    reweight_from: float
    uniform_classes: bool

    def draw(self, batch: Batch) -> Tensor:
        if self.uniform_classes:
            count = self.gan.generator.layout.labels.classes[0]
            batch.fake_labels = torch.randint_like(batch.labels, count)
        return super().draw(batch)

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        pool = [] if batch.pool is None else [batch.pool]
        *reals, generated = self.gan.critic.each(batch.outputs, *pool, fake)
        return self.weighted_loss(batch, reals[-1], (reals[0], classes(batch.labels)), generated)

    def weighted_loss(
        self, batch: Batch, pool: Tensor, real: tuple[Tensor, Tensor], generated: Tensor
    ) -> Tensor:
        """`Head.critic_loss`, with each generated example weighted by its GOLD."""
        fake, weights = (generated, classes(batch.fake_labels)), generated.new_ones(())
        if self.gan.logs_now(batch):
            self.gan.log_means(self.head.estimates(fake, real))
        if self.beta and self.gan.progress >= self.reweight_from:
            weights = example_weights(self.head.generated(*fake).total, self.beta)
        return self.head.critic_loss(pool, real, fake, self.lambda_c, weights)

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        scores, wanted = self.gan.critic(fake), classes(batch.fake_labels)
        return (as_real(scores[:, 0]) + self.head.generator_loss(scores, wanted)).mean()


def classes(labels: Tensor) -> Tensor:
    return labels[:, 0].long()
