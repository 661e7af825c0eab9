"""What happens beyond the labels' training range, where the links hold their last level."""

import torch
from torch import Tensor, nn

from vegan.maths.linear import ridge
from vegan.nets.layout import Layout

STANDARD_ERRORS = 4
MARGIN = 0.02  # of a label's range, so that the ends of that range are not kept


class Trend(nn.Module):
    """Moves each number along its ridge slope, by as much as the labels pass their range."""

    slopes: Tensor
    low: Tensor
    high: Tensor
    floor: Tensor
    ceiling: Tensor

    def __init__(self, layout: Layout, members: int) -> None:
        super().__init__()
        self.space, self.numbers, smooth = layout.labels, layout.numbers, layout.labels.smooth_width
        self.register_buffer("slopes", torch.zeros(members, smooth, layout.numbers))
        self.register_buffer("low", torch.zeros(members, 1, smooth))
        self.register_buffer("high", torch.zeros(members, 1, smooth))
        self.register_buffer("floor", torch.tensor(layout.floor), persistent=False)
        self.register_buffer("ceiling", torch.tensor(layout.ceiling), persistent=False)

    def fit(self, member: int, labels: Tensor, numbers: Tensor) -> None:
        """A slope that chance could explain is left at 0."""
        features, smooth = self.space.features(labels), self.space.smooth_width
        if not (smooth and self.numbers):
            return
        low, high = features[:, :smooth].aminmax(dim=0)
        step = MARGIN * (high - low) + 1e-6
        self.low[member], self.high[member] = low - step, high + step
        present = ~numbers.isnan()
        centred = (numbers - numbers.nanmean(0)).nan_to_num()
        slopes, _, residuals = ridge(features.double(), centred.double())
        spreads = features[:, :smooth].std(0, correction=0)
        errors = residuals.norm(dim=0) / (spreads[:, None] * len(labels))
        clear = slopes[:smooth].abs() > STANDARD_ERRORS * errors
        # A missing value counted as the mean, which flattened its slope.
        self.slopes[member] = clear * slopes[:smooth] / present.float().mean(0).clamp(min=0.01)

    def shift(self, labels: Tensor) -> Tensor:
        """(rows, numbers)."""
        if not self.space.smooth_width:
            return labels[:, :1] * torch.zeros_like(self.floor)
        given = self.space.features(labels)[:, : self.space.smooth_width]
        given = given.unflatten(0, (len(self.slopes), -1))
        beyond = (given - self.high).clamp(min=0) + (given - self.low).clamp(max=0)
        return (beyond @ self.slopes).flatten(0, 1)

    def forward(self, outputs: Tensor, labels: Tensor) -> Tensor:
        if not self.numbers:
            return outputs
        numbers = outputs[:, : self.numbers] + self.shift(labels)
        return torch.cat([numbers.clamp(self.floor, self.ceiling), outputs[:, self.numbers :]], 1)
