"""The Wasserstein cGAN: the VE-cGAN paper's baseline."""

from dataclasses import replace
from typing import Any

from torch import Tensor

from vegan.data import Batch
from vegan.maths.losses import gradient_penalty
from vegan.models.base import ConditionalGAN
from vegan.models.recipe import Recipe
from vegan.nets.barron import BarronCritic
from vegan.nets.catalogue import Blueprint
from vegan.nets.layout import Layout


class WassersteinCGAN(ConditionalGAN):
    """Eq. 5, on raw labels: no vicinity, no RKHS penalty and no t*.

    Args:
        gradient_penalty: The weight of a gradient penalty, which then takes the place of an
            ordinary critic's spectral norm.
    """

    def __init__(self, gradient_penalty: float = 0.0, **options: Any) -> None:
        super().__init__(**options)
        self.gradient_penalty = gradient_penalty

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        recipe = super().default_recipe(layout, rows)
        if self.options["critic"] == "BarronCritic":
            return replace(recipe, critic=Blueprint("BarronCritic", {"penalty": 0.0}))
        args = recipe.critic.args | {"spectral": not self.gradient_penalty}
        return replace(recipe, critic=Blueprint(recipe.critic.name, args))

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        real, labels = batch.outputs, batch.labels
        if isinstance(self.critic, BarronCritic):
            return self.critic.loss(real, fake, labels)
        loss = self.critic(fake, labels) - self.critic(real, labels)
        if self.gradient_penalty:
            slopes = gradient_penalty(lambda outputs: self.critic(outputs, labels), real, fake)
            loss = loss + self.gradient_penalty * slopes
        return loss.mean()

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        return -self.critic(fake, batch.labels).mean()
