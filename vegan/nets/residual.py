"""The default networks for square images of any side from 16 to 128."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.errors import InputError
from vegan.nets.critics import normed
from vegan.nets.generator import Generator
from vegan.nets.layers import (
    Augment,
    LabelEmbedding,
    Styled,
    blurred,
    convolution,
    to_channels,
    to_pixels,
)
from vegan.nets.layout import Layout

MAX_DOUBLINGS = 3


def level_widths(layout: Layout, width: int, smallest: int) -> list[int]:
    """Channels at each halving of the side, down to `smallest` pixels or fewer."""
    if not layout.is_image:
        raise InputError("a convolutional network needs images, not a table")
    levels = next(count for count in range(1, 9) if layout.shape[-1] <= smallest * 2**count)
    return [width * 2 ** min(level, MAX_DOUBLINGS) for level in range(levels)]


class UpBlock(nn.Module):
    """A residual convolution, then one that doubles the side."""

    def __init__(self, styles: int, inputs: int, outputs: int, gain: float) -> None:
        super().__init__()
        self.first, self.second = Styled(styles, inputs), Styled(styles, inputs)
        self.residual = convolution(inputs, inputs, gain=0.7)
        self.up = convolution(inputs, outputs, gain=gain, copies=4)

    def forward(self, images: Tensor, style: Tensor) -> Tensor:
        images = images + self.residual(self.first(images, style))
        return to_pixels(self.up(self.second(images, style)))


class ResidualGenerator(Generator):
    """The noise and the label make the first grid, and style every level above it.

    Args:
        width: Channels at half the image's side. They double with each level below.
        smooth: Blur after each doubling. Photographs gain by it, and cut-out shapes lose.
    """

    mixed_precision = True

    def __init__(
        self, layout: Layout, width: int = 32, latent: int = 64, smooth: bool = False
    ) -> None:
        super().__init__(layout, latent)
        widths, self.smooth = level_widths(layout, width, smallest=8)[::-1], smooth
        self.code, self.base = (
            LabelEmbedding(layout.labels),
            -(-layout.shape[-1] // 2 ** len(widths)),
        )
        styles = latent + self.code.width
        self.grid = nn.Linear(styles, self.base**2 * widths[0])
        self.levels = nn.ModuleList(UpBlock(styles, *pair, gain=1.4) for pair in pairwise(widths))
        self.levels.append(UpBlock(styles, widths[-1], layout.shape[0], gain=0.5))

    def hidden_matrices(self) -> list[Tensor]:
        return [self.grid.weight, *_wide_filters(self)]

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        # The label is scaled up to count about as much as the noise.
        style = torch.cat([noise, self.code(labels) * self.latent**0.5 / 2], 1)
        images = self.grid(style).unflatten(1, (self.base, self.base, -1)).permute(0, 3, 1, 2)
        for level in self.levels:
            images = level(images, style)
            images = blurred(images) if self.smooth else images
        side = self.layout.shape[-1]
        margin = (images.shape[-1] - side) // 2
        return images[:, :, margin : margin + side, margin : margin + side].float().tanh()


class ResidualBody(nn.Module):
    """From images to `features` numbers each.

    Args:
        width: Channels at half the image's side. They double with each level below.
        spectral: Normalise each convolution, as a Wasserstein loss needs.
    """

    def __init__(self, layout: Layout, width: int = 32, spectral: bool = False) -> None:
        super().__init__()
        widths, self.augment = level_widths(layout, width, smallest=4), Augment()
        side = -(-layout.shape[-1] // 2)
        downs = [convolution(4 * layout.shape[0], width)]
        for inputs, outputs in pairwise(widths):
            downs.append(convolution(inputs, outputs, size=3 if side % 2 else 4, stride=2))
            side = -(-side // 2)
        residuals = (convolution(each, each, gain=0.7) for each in widths[:-1])
        self.downs = nn.ModuleList(normed(layer, spectral) for layer in downs)
        self.residuals = nn.ModuleList(normed(layer, spectral) for layer in residuals)
        self.features = widths[-1] * side**2

    def hidden_matrices(self) -> list[Tensor]:
        return _wide_filters(self)

    def forward(self, images: Tensor) -> Tensor:
        images = self.augment(images)
        if images.shape[-1] % 2:
            images = F.pad(images, (0, 1, 0, 1))
        images = F.leaky_relu_(self.downs[0](to_channels(images)), 0.2)
        for residual, down in zip(self.residuals, self.downs[1:], strict=True):
            images = F.leaky_relu_(down(images + F.leaky_relu_(residual(images), 0.2)), 0.2)
        return images.permute(0, 2, 3, 1).flatten(1)


class ResidualCritic(nn.Module):
    """A critic for any labels. It has one direction for "real at x" and one for "drawn at x"."""

    def __init__(self, layout: Layout, width: int = 32, spectral: bool = False) -> None:
        super().__init__()
        self.code, self.body = LabelEmbedding(layout.labels), ResidualBody(layout, width, spectral)
        self.head = normed(nn.Linear(self.body.features, 1 + 2 * self.code.width), spectral)

    def forward(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """A projection critic's logit (Miyato and Koyama, 2018)."""
        logit, real, drawn = self._logits(outputs)
        return logit[:, 0] + ((real - drawn) * self.code(labels)).sum(1)

    def against(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """Scores for the 2K-way head, which takes each of the K `labels` for a class."""
        logit, real, drawn = self._logits(outputs)
        codes = self.code(labels).T
        return torch.cat([logit, real @ codes, drawn @ codes], 1).float()

    def _logits(self, outputs: Tensor) -> tuple[Tensor, ...]:
        return self.head(self.body(outputs)).float().split([1, self.code.width, self.code.width], 1)


def _wide_filters(network: nn.Module) -> list[Tensor]:
    """Every convolution's weights, but for those that touch the image's own few channels."""
    return [each for each in network.parameters() if each.ndim == 4 and min(each.shape[:2]) > 12]
