"""Ordinary critics: (outputs, labels) to one logit a row."""

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from vegan.nets.layout import Layout


def normed(layer: nn.Module, spectral: bool) -> nn.Module:
    return spectral_norm(layer) if spectral else layer


def perceptron(inputs: int, width: int, spectral: bool) -> nn.Sequential:
    return nn.Sequential(
        normed(nn.Linear(inputs, width), spectral),
        nn.LeakyReLU(0.2),
        normed(nn.Linear(width, width), spectral),
        nn.LeakyReLU(0.2),
    )


class TableCritic(nn.Module):
    """A perceptron on the outputs and the label's features, side by side."""

    def __init__(self, layout: Layout, width: int = 128, spectral: bool = True) -> None:
        super().__init__()
        self.space = layout.labels
        self.body = perceptron(layout.size + layout.labels.width, width, spectral)
        self.head = normed(nn.Linear(width, 1), spectral)

    def forward(self, outputs: Tensor, labels: Tensor) -> Tensor:
        return self.head(self.body(torch.cat([outputs, self.space.features(labels)], 1)))[:, 0]
