"""Layers for images in channels-last memory, which a CPU's convolutions need to be fast."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.maths.augment import colour_jitter, cut_out, shift
from vegan.maths.devices import beside
from vegan.maths.label_space import LabelSpace, sines

WAVES, FREQUENCY, WAVE_GAIN = 8, 2.0, 0.2


def convolution(
    inputs: int, outputs: int, size: int = 3, stride: int = 1, gain: float = 1.4, copies: int = 1
) -> nn.Conv2d:
    """With `copies`, the filters start in that many equal sets, so `to_pixels` leaves no grid."""
    layer = nn.Conv2d(inputs, outputs * copies, size, stride, (size - 1) // 2)
    filters = torch.randn(outputs, inputs, size, size) * gain / (inputs * size**2) ** 0.5
    layer.weight.data = filters.repeat(copies, 1, 1, 1).contiguous(
        memory_format=torch.channels_last
    )
    nn.init.zeros_(layer.bias)  # type: ignore[arg-type]
    return layer


def to_pixels(images: Tensor) -> Tensor:
    """Double the side, from four times the channels. It moves longer runs than `pixel_shuffle`."""
    _, channels, side, _ = images.shape
    rows = images.permute(0, 2, 3, 1).reshape(-1, side, side, 2, channels // 2).transpose(2, 3)
    return rows.reshape(-1, 2 * side, 2 * side, channels // 4).permute(0, 3, 1, 2)


def to_channels(images: Tensor) -> Tensor:
    """The inverse of `to_pixels`. Convolutions of one or three channels are slow."""
    _, channels, side, _ = images.shape
    rows = images.permute(0, 2, 3, 1).reshape(-1, side // 2, 2, side // 2, 2 * channels)
    return rows.transpose(2, 3).reshape(-1, side // 2, side // 2, 4 * channels).permute(0, 3, 1, 2)


def blurred(images: Tensor) -> Tensor:
    """Under the binomial filter, which removes exactly the grid that `to_pixels` can leave."""
    taps, channels = beside(images, [0.25, 0.5, 0.25]).to(images.dtype), images.shape[1]
    filters = taps.outer(taps).expand(channels, 1, 3, 3)
    for side in (2, 3):  # `F.pad` would replicate the edges too, but fails under `torch.compile`
        images = torch.cat([images.narrow(side, 0, 1), images, images.narrow(side, -1, 1)], side)
    return F.conv2d(images.contiguous(memory_format=torch.channels_last), filters, groups=channels)


class Styled(nn.Module):
    """Normalise each pixel's channels, scale and shift them by a style, and rectify."""

    def __init__(self, styles: int, channels: int) -> None:
        super().__init__()
        self.linear = nn.Linear(styles, 2 * channels)
        self.linear.weight.data *= 0.3
        self.linear.bias.data = torch.cat([torch.ones(channels), torch.zeros(channels)])

    def forward(self, images: Tensor, style: Tensor) -> Tensor:
        scale, offset = self.linear(style)[:, None, None].chunk(2, -1)
        normal = F.layer_norm(images.permute(0, 2, 3, 1), images.shape[1:2])
        return torch.addcmul(offset, normal, scale).relu_().permute(0, 3, 1, 2)


class LabelEmbedding(nn.Module):
    """A label's features. If any is continuous, a perceptron's view of them all is added.

    It sees learned sines of each, as a table's generator does. It lets one label change what
    another means, as an object does for the angle it is seen from.
    """

    def __init__(self, space: LabelSpace, hidden: int = 256, width: int = 96) -> None:
        super().__init__()
        self.space, self.width, self.mixer = space, space.width, None
        if space.continuous:
            self.width += width
            self.frequencies = nn.Parameter(FREQUENCY * torch.randn(space.smooth_width, WAVES))
            self.mixer = nn.Sequential(
                nn.Linear(space.width + 2 * WAVES * space.smooth_width, hidden),
                nn.LayerNorm(hidden),
                nn.SiLU(),
                nn.Linear(hidden, width),
                nn.LayerNorm(width, elementwise_affine=False),
            )

    def forward(self, labels: Tensor) -> Tensor:
        """About one unit long, as a one-hot is."""
        features = self.space.features(labels)
        if self.mixer is None:
            return features
        mixed = self.mixer(torch.cat([features, WAVE_GAIN * sines(features, self.frequencies)], 1))
        return torch.cat([features / 2, mixed * (2 / mixed.shape[1] ** 0.5)], 1)


class Augment(nn.Module):
    """What a critic sees in training, so that it cannot learn a small set by heart.

    Attributes:
        chance: The chance of each augmentation. The training loop sets it.
    """

    chance = 0.0

    def forward(self, images: Tensor) -> Tensor:
        if not (self.training and self.chance):
            return images
        return cut_out(shift(colour_jitter(images, self.chance), self.chance), self.chance)
