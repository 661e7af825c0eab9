"""The critic of a class-conditional GAN."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from vegan.errors import InputError, suggest
from vegan.maths.heads import HEADS, Projection
from vegan.maths.pixels import as_floats
from vegan.nets.critics import perceptron
from vegan.nets.layout import Layout
from vegan.nets.poster import PosterBody
from vegan.nets.residual import ResidualBody
from vegan.nets.retired import ConvBody


class ClassCritic(nn.Module):
    """Outputs to the scores that `head` reads.

    Args:
        head: "acgan" for two branches, "projection", or "2k" for the 2K-way head.
        poster: Use the poster's body for images.
        residual: False gives images the retired body, which models of format 1 hold.
        width: The default body's first channels, or for a table a quarter of its units.
    """

    def __init__(
        self,
        layout: Layout,
        head: str = "2k",
        poster: bool = False,
        width: int = 32,
        residual: bool = True,
    ) -> None:
        super().__init__()
        if head not in HEADS:
            raise InputError(f"there is no head {head!r}; {suggest(head, HEADS)}")
        self.head, classes = HEADS[head], layout.labels.classes[0]
        self.body: nn.Module
        if poster or layout.is_image:
            usual = ResidualBody if residual else ConvBody
            body = PosterBody(layout) if poster else usual(layout, width)
            self.body, features = body, body.features
        else:
            self.body, features = perceptron(layout.size, 4 * width, spectral=False), 4 * width
        self.logit = nn.Linear(features, 1)
        self.blocks = nn.ModuleList(nn.Linear(features, classes) for _ in range(self.head.blocks))

    def forward(self, outputs: Tensor) -> Tensor:
        features = self.body(outputs)
        # A projection critic's classifier only serves queries, so it must not shape the body.
        first = features.detach() if isinstance(self.head, Projection) else features
        blocks = [block(features if place else first) for place, block in enumerate(self.blocks)]
        return torch.cat([self.logit(features), *blocks], 1).float()

    def each(self, *groups: Tensor) -> Sequence[Tensor]:
        """Each group's scores. They share a pass, unless batch norm would then mix them."""
        if isinstance(self.body, PosterBody):
            return [self(group) for group in groups]
        return self(torch.cat(groups)).split([len(group) for group in groups])

    @torch.no_grad()
    def score(self, outputs: Tensor) -> Tensor:
        """Any number of rows, a part at a time. Images may be stored bytes."""
        device = self.logit.weight.device
        return torch.cat([self(as_floats(part).to(device)).cpu() for part in outputs.split(256)])
