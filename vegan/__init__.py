"""Conditional GANs on PyTorch Lightning: VE-cGAN and GOLD.

Names are imported when first used, so that loading a model never waits for Lightning.
"""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from vegan.data import ImageFolder, Synthetic, Table, TorchDataset, Torchvision
    from vegan.errors import InputError
    from vegan.models import VECGAN, CcGAN, ConditionalGAN, GoldACGAN, WassersteinCGAN
    from vegan.sampling.sampler import Sampler
    from vegan.training.api import fit
    from vegan.training.regressor import Regressor

    load = Sampler.load

_HOMES = {
    "vegan.data": ("ImageFolder", "Synthetic", "Table", "TorchDataset", "Torchvision"),
    "vegan.errors": ("InputError",),
    "vegan.models": ("VECGAN", "CcGAN", "ConditionalGAN", "GoldACGAN", "WassersteinCGAN"),
    "vegan.sampling.sampler": ("Sampler",),
    "vegan.sampling.sampler:Sampler": ("load",),
    "vegan.training.api": ("fit",),
    "vegan.training.regressor": ("Regressor",),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(resolve_name(home), name)
    raise AttributeError(f"module 'vegan' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
