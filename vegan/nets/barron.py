"""The networks of the VE-cGAN paper (Tables 2 and 3)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.parametrizations import spectral_norm

from vegan.errors import InputError
from vegan.maths.barron import (
    factored_coefficients,
    knot_coefficients,
    product,
    ridge_functions,
    sample_l1_ball,
)
from vegan.nets.generator import Generator
from vegan.nets.layout import Layout


class UnitCube(nn.Module):
    """The paper's outputs lie in [0, 1]^d. This maps a table's training range to that, and back."""

    low: Tensor
    span: Tensor

    def __init__(self, layout: Layout) -> None:
        super().__init__()
        if layout.is_image:
            raise InputError("the VE-cGAN paper's networks are for tables, not images")
        one_hots = sum(layout.classes)
        low, high = torch.tensor(layout.low + (0.0,) * one_hots), layout.high + (1.0,) * one_hots
        self.register_buffer("low", low, persistent=False)
        self.register_buffer("span", (torch.tensor(high) - low).clamp(min=1e-6), persistent=False)

    def forward(self, outputs: Tensor) -> Tensor:
        return (outputs - self.low) / self.span

    def inverse(self, unit: Tensor) -> Tensor:
        return torch.addcmul(self.low, self.span, unit)


class PaperGenerator(Generator):
    """Table 2: two spectrally normalised layers and a logistic output, with z as long as y."""

    def __init__(self, layout: Layout, width: int = 128) -> None:
        super().__init__(layout, latent=layout.size)
        self.cube = UnitCube(layout)
        self.layers = nn.Sequential(
            spectral_norm(nn.Linear(layout.size + layout.labels.width, width)),
            nn.ReLU(),
            spectral_norm(nn.Linear(width, layout.size)),
            nn.Sigmoid(),
        )

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        inputs = torch.cat([noise, self.layout.labels.features(labels)], 1)
        return self.cube.inverse(self.layers(inputs))


class BarronCritic(nn.Module):
    """Eq. 14: D(y, x') is the mean of a(w, b, x')·relu(w·y + b) over fresh features (w, b).

    Args:
        features: How many to draw for each pass.
        width: Hidden units of a (Table 3).
        penalty: The weight of the squared RKHS norm, the mean of a² (Eq. 19).
    """

    def __init__(
        self, layout: Layout, features: int = 2048, width: int = 128, penalty: float = 1.0
    ) -> None:
        super().__init__()
        self.layout, self.features, self.penalty = layout, features, penalty
        self.cube = UnitCube(layout)
        self.hidden: Any = spectral_norm(nn.Linear(layout.size + 1 + layout.labels.width, width))
        self.last: Any = spectral_norm(nn.Linear(width, 1))

    def coefficients(self, features: Tensor, x: Tensor) -> Tensor:
        """a as (features, rows), for the labels' features x, sorted if there is one label."""
        from_feature, from_label = self.hidden.weight.split([features.shape[1], x.shape[1]], 1)
        by_feature = product(features, from_feature) + self.hidden.bias
        weights = self.last.weight[0]
        if x.shape[1] == 1:
            a = knot_coefficients(by_feature, from_label[:, 0], weights, x[:, 0])
        else:
            a = factored_coefficients(by_feature, x @ from_label.T, weights)
        return a.add_(self.last.bias)

    def forward(self, outputs: Tensor, labels: Tensor) -> Tensor:
        order, features, a = self._fresh(labels)
        sums = (a * ridge_functions(self.cube(outputs[order]), features)).sum(0)
        return sums[order.argsort()] / self.features

    def loss(self, real: Tensor, fake: Tensor, labels: Tensor) -> Tensor:
        """Minus Eq. 19. Both sides share the features and the label, so a is computed once."""
        order, features, a = self._fresh(labels)
        real, fake = (ridge_functions(self.cube(side[order]), features) for side in (real, fake))
        a, gaps = a.flatten(), (fake - real).flatten().to(a)
        loss = a.dot(gaps) + self.penalty * a.dot(a) if self.penalty else a.dot(gaps)
        return loss / len(a)

    def _fresh(self, labels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The order that sorts the rows, new features, and a for the sorted rows."""
        order = labels[:, 0].argsort()
        features = sample_l1_ball(self.features, self.layout.size + 1, labels.device).to(labels)
        return (
            order,
            features,
            self.coefficients(features, self.layout.labels.features(labels[order])),
        )
