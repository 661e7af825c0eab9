"""Networks that only stored models still need: format 1's, in the manner of DCGAN."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.nets.critics import normed
from vegan.nets.generator import Generator
from vegan.nets.layout import Layout
from vegan.nets.residual import level_widths


class ConvGenerator(Generator):
    """Transposed convolutions. The label scales and shifts each level's normalised channels."""

    def __init__(self, layout: Layout, width: int = 32, latent: int = 64) -> None:
        super().__init__(layout, latent)
        widths, features = level_widths(layout, width, smallest=5)[::-1], layout.labels.width
        self.base = -(-layout.shape[-1] // 2 ** len(widths))
        self.first = nn.Linear(latent + features, self.base**2 * widths[0])
        self.styles = nn.ModuleList(nn.Linear(features, 2 * each) for each in widths)
        self.ups = nn.ModuleList(
            nn.ConvTranspose2d(before, after, 4, 2, 1)
            for before, after in zip(widths, [*widths[1:], layout.shape[0]], strict=True)
        )

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        features = self.layout.labels.features(labels)
        # A one-hot is scaled up to count as much as the noise. The layout is channels-last.
        hidden = self.first(torch.cat([noise, features * self.latent**0.5 / 2], 1))
        hidden = hidden.view(noise.shape[0], self.base, self.base, -1).permute(0, 3, 1, 2)
        for style, up in zip(self.styles, self.ups, strict=True):
            scale, shift = style(features)[:, :, None, None].chunk(2, 1)
            hidden = up(F.relu(torch.addcmul(shift, F.group_norm(hidden, 4), 1 + scale)))
        side = self.layout.shape[-1]
        margin = (hidden.shape[-1] - side) // 2
        return hidden[:, :, margin : margin + side, margin : margin + side].tanh()


class ConvBody(nn.Module):
    """Strided convolutions, from images to `features` numbers each."""

    def __init__(self, layout: Layout, width: int = 32, spectral: bool = True) -> None:
        super().__init__()
        widths = level_widths(layout, width, smallest=5)
        self.features = widths[-1] * (layout.shape[-1] // 2 ** len(widths)) ** 2
        self.downs = nn.ModuleList(
            normed(nn.Conv2d(before, after, 4, 2, 1), spectral)
            for before, after in zip([layout.shape[0], *widths], widths, strict=False)
        )

    def forward(self, images: Tensor) -> Tensor:
        for down in self.downs:
            images = F.leaky_relu(down(images.contiguous(memory_format=torch.channels_last)), 0.2)
        return images.permute(0, 2, 3, 1).flatten(1)


class ImageCritic(nn.Module):
    """A projection critic (Miyato and Koyama, 2018) on the label's features."""

    def __init__(self, layout: Layout, width: int = 32, spectral: bool = True) -> None:
        super().__init__()
        self.space, self.body = layout.labels, ConvBody(layout, width, spectral)
        self.head = normed(nn.Linear(self.body.features, 1 + layout.labels.width), spectral)

    def forward(self, outputs: Tensor, labels: Tensor) -> Tensor:
        scores = self.head(self.body(outputs))
        return scores[:, 0] + (scores[:, 1:] * self.space.features(labels)).sum(1)
