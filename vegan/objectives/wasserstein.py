"""The Wasserstein losses of the VE-cGAN paper: its baseline, and its learned Barron critic."""

from torch import Tensor

from vegan.data import Batch
from vegan.maths.losses import gradient_penalty
from vegan.objectives.base import Objective


class Wasserstein(Objective):
    """Eq. 5, with a gradient penalty of the given weight, which may be 0."""

    def critic_labels(self, batch: Batch) -> Tensor:
        return batch.labels

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        critic, real, labels = self.gan.critic, batch.outputs, self.critic_labels(batch)
        loss = critic(fake, labels) - critic(real, labels)
        if self.weight:
            loss = loss + self.weight * gradient_penalty(lambda y: critic(y, labels), real, fake)
        return loss.mean()

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        return -self.gan.critic(fake, self.critic_labels(batch)).mean()


class Barron(Wasserstein):
    """The same for a `BarronCritic`, whose own loss adds the RKHS penalty (Eq. 19)."""

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        return self.gan.critic.loss(batch.outputs, fake, self.critic_labels(batch))


class VicinalBarron(Barron):
    """Eq. 19 and 20: the critic sees the perturbed label, and the generator one drawn back."""

    def critic_labels(self, batch: Batch) -> Tensor:
        return batch.auxiliary

    def draw(self, batch: Batch) -> Tensor:
        return self.gan.generator.draw(batch.generator_labels)[:, 0]
