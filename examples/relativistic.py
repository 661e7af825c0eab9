"""A relativistic cGAN (Jolicoeur-Martineau, 2019), with the vicinal labels of VE-cGAN."""

import torch
from torch.nn.functional import softplus

from vegan import ConditionalGAN


class Relativistic(ConditionalGAN):
    """The critic says how much more real a real row looks than the draw beside it.

    Args:
        slope_penalty: The weight of the critic's squared gradient at real rows.
    """

    def __init__(self, slope_penalty: float = 0.1, **options):
        super().__init__(**options)
        self.slope_penalty = slope_penalty

    def draw(self, batch):
        return self.generator.draw(batch.generator_labels)[:, 0]

    def critic_loss(self, batch, fake):
        real = batch.outputs.detach().requires_grad_()
        scores = self.critic(real, batch.auxiliary)
        (slopes,) = torch.autograd.grad(scores.sum(), real, create_graph=True)
        penalty = self.slope_penalty * slopes.flatten(1).square().sum(1)
        return (softplus(self.critic(fake, batch.auxiliary) - scores) + penalty).mean()

    def generator_loss(self, batch, fake):
        real = self.critic(batch.outputs, batch.auxiliary)
        return softplus(real - self.critic(fake, batch.auxiliary)).mean()
