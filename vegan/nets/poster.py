"""The GOLD poster's networks for 32×32 images: InfoGAN's for grey ones, and ACGAN's for colour."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from vegan.errors import InputError
from vegan.nets.generator import Generator
from vegan.nets.layout import Layout


class PosterGenerator(Generator):
    def __init__(self, layout: Layout, latent: int = 100) -> None:
        super().__init__(layout, latent)
        inputs = latent + layout.labels.width
        if _is_grey(layout):
            widths = [128, 64, 1]
            layers = [
                *(nn.Linear(inputs, 1024), nn.BatchNorm1d(1024), nn.ReLU()),
                *(nn.Linear(1024, 128 * 8 * 8), nn.BatchNorm1d(128 * 8 * 8), nn.ReLU()),
                nn.Unflatten(1, (128, 8, 8)),
            ]
        else:
            widths = [192, 96, 48, 3]
            layers = [nn.Linear(inputs, 384), nn.Unflatten(1, (384, 1, 1))]
            layers += [nn.ConvTranspose2d(384, 192, 4), nn.BatchNorm2d(192), nn.ReLU()]
        for before, after in pairwise(widths):
            layers.append(nn.ConvTranspose2d(before, after, 4, 2, 1))
            layers += [nn.Tanh()] if after == widths[-1] else [nn.BatchNorm2d(after), nn.ReLU()]
        self.layers = nn.Sequential(*layers)

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        return self.layers(torch.cat([noise, self.layout.labels.features(labels)], 1))


class PosterBody(nn.Sequential):
    """The critic up to its two heads. Only the convolutions are spectrally normalised."""

    def __init__(self, layout: Layout) -> None:
        layers: list[nn.Module] = []
        if grey := _is_grey(layout):
            layers += [spectral_norm(nn.Conv2d(1, 64, 4, 2, 1)), nn.LeakyReLU(0.2)]
            layers += [spectral_norm(nn.Conv2d(64, 128, 4, 2, 1)), nn.BatchNorm2d(128)]
            layers += [nn.LeakyReLU(0.2), nn.Flatten(), nn.Linear(128 * 8 * 8, 1024)]
            layers += [nn.BatchNorm1d(1024), nn.LeakyReLU(0.2)]
        else:
            for depth, (before, after) in enumerate(pairwise([3, 16, 32, 64, 128, 256, 512])):
                layers.append(spectral_norm(nn.Conv2d(before, after, 3, 2 - depth % 2, 1)))
                layers += [nn.BatchNorm2d(after)] if depth else []
                layers += [nn.LeakyReLU(0.2), nn.Dropout(0.5)]
            layers.append(nn.Flatten())
        super().__init__(*layers)
        self.features = 1024 if grey else 512 * 4 * 4


def _is_grey(layout: Layout) -> bool:
    if layout.shape[1:] != (32, 32):
        raise InputError("the poster's networks take 32×32 images; set --data.size 32")
    return layout.shape[0] == 1
