"""LightningModules. `ConditionalGAN` owns the one loop, and each GAN states its losses."""

from vegan.models.base import ConditionalGAN
from vegan.models.ccgan import CcGAN
from vegan.models.gold import GoldACGAN
from vegan.models.recipe import Options, Recipe
from vegan.models.vecgan import VECGAN
from vegan.models.wasserstein import WassersteinCGAN
