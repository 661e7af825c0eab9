"""Ordinary critics: (outputs, labels) to one logit a row."""

from typing import Any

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


class LogScoreCritic(nn.Module):
    """The loss of a generator that has `log_probabilities` and a `penalty`. It has no weights.

    Args:
        prior_weight: The penalty's weight, where all the training rows' log scores have 1.
    """

    def __init__(self, layout: Layout, prior_weight: float = 1.0) -> None:
        super().__init__()
        self.prior_weight = prior_weight

    def forward(self, generator: Any, outputs: Tensor, labels: Tensor, rows: int) -> Tensor:
        """For a batch out of so many training `rows`."""
        scores = -generator.log_probabilities(outputs, labels).mean(1).sum()
        return scores + self.prior_weight / rows * generator.penalty()
