"""LightningModules. `ConditionalGAN` owns the one loop, and each GAN states its losses."""

from vegan.models.base import ConditionalGAN
from vegan.models.recipe import Recipe
from vegan.models.vecgan import VECGAN

__all__ = ["VECGAN", "ConditionalGAN", "Recipe"]
