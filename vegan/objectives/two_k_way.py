"""VE-cGAN's adversarial loss on images."""

import torch
from torch import Tensor

from vegan.data import Batch
from vegan.maths.heads import TwoKWay
from vegan.maths.losses import as_real
from vegan.objectives.base import GAN, Objective


class VicinalTwoKWay(Objective):
    """The critic tells which of the batch's perturbed labels an image has, and whether it is real.

    That is the 2K-way head, with a class for each row. A draw shares its row's raw label, which
    given the perturbed one has the law that Algorithm 2 asks for.
    """

    def __init__(self, gan: GAN, guidance: float) -> None:
        super().__init__(gan)
        self.head = TwoKWay().guided(guidance)

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        own = torch.arange(len(batch.labels), device=fake.device)
        images = [fake, batch.outputs, *([] if batch.pool is None else [batch.pool])]
        scores = self.gan.critic.against(torch.cat(images), batch.auxiliary).split(len(own))
        drawn, real = (scores[0], own), (scores[1], own)
        if self.gan.logs_now(batch):
            self.gan.log_means(self.head.estimates(drawn, real))
        return self.head.critic_loss(scores[-1], real, drawn, 1.0)

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        own = torch.arange(len(batch.labels), device=fake.device)
        scores = self.gan.critic.against(fake, batch.auxiliary)
        return (as_real(scores[:, 0]) + self.head.generator_loss(scores, own)).mean()
