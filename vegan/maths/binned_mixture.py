"""A law on a line: a mixture of logistics, times a free factor in each bin, renormalised.

The mixture follows sharp relations, and the factors give spikes and holes. Rows come last in every
tensor, which keeps the many small operations contiguous.
"""

from typing import NamedTuple

import torch
from torch import Tensor

# Each bin has at least this mass before its factor, which is more than float32 rounds away.
LEAST_MASS = 1e-6


class BinnedMixture(NamedTuple):
    """
    Attributes:
        weights, locations, rates: (laws, components, rows). A rate is one over a scale.
        factors: (laws, bins, rows), positive.
        edges: (laws, bins + 1), sorted. There is no mass beyond them.
    """

    weights: Tensor
    locations: Tensor
    rates: Tensor
    factors: Tensor
    edges: Tensor

    def log_probability(self, low: Tensor, high: Tensor) -> Tensor:
        """Of (laws, rows) cells, each of which lies within one bin."""
        start, end = ((each[:, None] - self.locations) * self.rates for each in (low, high))
        # σ(b) − σ(a) = σ(b)·σ(−a)·(1 − e^(a−b)), which stays exact for a narrow cell.
        narrowness = -torch.expm1((low - high)[:, None] * self.rates)
        mass = (self.weights * end.sigmoid() * (-start).sigmoid() * narrowness).sum(1)
        bins = torch.searchsorted(self.edges, (low + high) / 2).clamp(1, self.factors.shape[1]) - 1
        share = ((high - low) / self.edges.diff().gather(1, bins)).clamp(max=1)
        factor = self.factors.gather(1, bins[:, None])[:, 0]
        return (factor * (mass + LEAST_MASS * share) / self._bin_masses().sum(1)).log()

    def draw(self, uniform: Tensor) -> Tensor:
        """One (laws, rows) uniform number picks the bin, the component and the point."""
        bins, uniform = choose(self._bin_masses(), uniform)
        low, high = self.edges.gather(1, bins), self.edges.gather(1, bins + 1)
        start, end = (((e[:, None] - self.locations) * self.rates).sigmoid() for e in (low, high))
        masses = self.weights * (end - start)
        component, uniform = choose(masses + 1e-12, uniform)
        start, end, location, rate = (
            each.gather(1, component[:, None])[:, 0]
            for each in (start, end, self.locations, self.rates)
        )
        level = (start + uniform * (end - start)).clamp(1e-7, 1 - 1e-7)
        point = location + (level.log() - (1 - level).log()) / rate
        point = torch.where(masses.sum(1) > LEAST_MASS, point, low + uniform * (high - low))
        margin = 1e-4 * (high - low)
        return torch.minimum(torch.maximum(point, low + margin), high - margin)

    def _bin_masses(self) -> Tensor:
        shifts = (-self.locations * self.rates)[:, :, None]
        levels = torch.addcmul(shifts, self.edges[:, None, :, None], self.rates[:, :, None])
        levels = (levels.sigmoid() * self.weights[:, :, None]).sum(1)
        least = LEAST_MASS * (self.edges[:, 1:] > self.edges[:, :-1])[..., None]
        return self.factors * ((levels[:, 1:] - levels[:, :-1]).clamp(min=0) + least)


def choose(masses: Tensor, uniform: Tensor) -> tuple[Tensor, Tensor]:
    """A place along (laws, places, rows) masses, and what is left of the uniform number."""
    totals = masses.cumsum(1)
    level = uniform.clamp(1e-7, 1 - 1e-6)[:, None] * totals[:, -1:]
    places = (totals[:, :-1] < level).sum(1, keepdim=True)
    left = (totals.gather(1, places) - level) / masses.gather(1, places).clamp(min=1e-30)
    return places[:, 0], (1 - left[:, 0]).clamp(0, 1)
