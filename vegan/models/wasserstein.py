"""The Wasserstein cGAN: the VE-cGAN paper's baseline."""

from dataclasses import replace
from typing import Any

from vegan.errors import InputError
from vegan.models.base import ConditionalGAN
from vegan.models.recipe import Recipe
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.layout import Layout
from vegan.objectives import Objective
from vegan.objectives.wasserstein import Barron, Wasserstein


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
            return replace(recipe, critic=NetworkConfig("BarronCritic", {"penalty": 0.0}))
        args = recipe.critic.args | {"spectral": not self.gradient_penalty}
        return replace(recipe, critic=NetworkConfig(recipe.critic.name, args))

    def make_objectives(self) -> list[Objective]:
        barron = self.recipe.critic.name == "BarronCritic"
        if barron and self.gradient_penalty:
            raise InputError("--model.gradient_penalty has no effect on BarronCritic; leave it out")
        return [Barron(self) if barron else Wasserstein(self, self.gradient_penalty)]
