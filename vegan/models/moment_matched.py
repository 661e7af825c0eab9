"""The option that the default image models share."""

from typing import Any

from vegan.models.base import ConditionalGAN
from vegan.objectives import Objective
from vegan.objectives.moments import Moments


class MomentMatched(ConditionalGAN):
    """A GAN that matches the moments of images, where they are many and all labelled.

    Args:
        moment_share: The weight of the Gaussian critics on the images' principal components, as a
            share of `exact_weight`. It is 0.25 by default, and 0 turns them off.
    """

    def __init__(self, moment_share: float | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.options |= {"moment_share": moment_share}

    def moment_objectives(self, exact_weight: float) -> list[Objective]:
        weight = exact_weight * self.recipe.weights["moment_share"]
        return [Moments(self, weight)] if weight and Moments.suits(self.data) else []

    def idle_options(self) -> dict[str, str]:
        idle, images = super().idle_options(), self.generator.layout.is_image
        matched = any(isinstance(each, Moments) for each in self.objectives)
        if not matched and (self.recipe.weights["moment_share"] or not images):
            idle["moment_share"] = "it needs exact_weight, and 1,000 images that all have labels"
        return idle
