"""How a model's errors behave through time: how they grow past its last date, and persist."""

import math
import re
from dataclasses import dataclass

import torch
from torch import Tensor

from vegan.columns.kinds import Category, Number, Periodic
from vegan.columns.relations import Values
from vegan.columns.schema import Schema
from vegan.columns.times import DAY, Time

HOUR_NAME = r"(?i)(^|[\W_])(hours?|hr|stunde|heure|hora)($|[\W_])"
DAILY_PERIODS = 24, 48, 96, 288, 1440


@dataclass(frozen=True)
class Timeline:
    """Measured on held-out blocks of time.

    Attributes:
        horizons: Seconds past the last date of training, rising from 0.
        drift: For each of those and each learned number, the variance that its errors gain, as a
            multiple of the draws' own.
        series: The category labels that tell one series from another.
        kernels: Pairs (ℓ, ω), each for a correlation exp(−τ/ℓ)·cos(ωτ) at a lag of τ seconds.
        shares: For each noise coordinate, each kernel's share of its variance. The rest is white.
    """

    horizons: list[float]
    drift: list[list[float]]
    series: list[str]
    kernels: list[list[float]]
    shares: list[list[float]]

    def widening(self, horizons: Tensor) -> Tensor:
        """(rows, numbers) roots of the drift, which goes on as over its last stretch."""
        knots, drift = torch.tensor(self.horizons), torch.tensor(self.drift)
        below = torch.searchsorted(knots, horizons.float()).clamp(1, len(knots) - 1) - 1
        part = (horizons.float() - knots[below]) / knots.diff()[below]
        variances = torch.lerp(drift[below], drift[below + 1], part[:, None])
        return (variances * (horizons[:, None] > 0)).sqrt()

    def persistent_noise(
        self, times: Tensor, series: Tensor, n: int, rng: torch.Generator
    ) -> Tensor:
        """(conditions, n, latent) standard normal noise, correlated along each of n paths."""
        shares = torch.tensor(self.shares)
        noise = torch.randn(len(times), n, len(shares), generator=rng)
        noise *= (1 - shares.sum(1)).clamp(min=0).sqrt()
        for (scale, turning), share in zip(self.kernels, shares.T, strict=True):
            if share.any():
                rate = complex(1 / scale, turning)
                noise += share.sqrt() * markov_noise(times, series, rate, noise.shape[1:], rng)
        return noise


def markov_noise(
    times: Tensor, series: Tensor, rate: complex, shape: torch.Size, rng: torch.Generator
) -> Tensor:
    """(times, *shape) standard normals whose correlation within a series is Re exp(−rate·τ)."""
    order = in_time_order(times, series)
    memory = (-rate * times[order].diff()).exp() * (series[order].diff() == 0)
    noise = torch.randn(len(times), *shape, dtype=torch.complex64, generator=rng)
    for place, kept in enumerate(memory.tolist(), 1):
        noise[place].mul_(math.sqrt(max(0, 1 - abs(kept) ** 2))).add_(noise[place - 1], alpha=kept)
    return math.sqrt(2) * noise.real[order.argsort()]


def in_time_order(times: Tensor, series: Tensor) -> Tensor:
    order = times.argsort(stable=True)
    return order[series[order].argsort(stable=True)]


def series_of(names: list[str], values: Values, rows: int) -> Tensor:
    """A number for each combination of these labels."""
    columns = torch.stack([torch.zeros(rows).double(), *(values[name] for name in names)], 1)
    return columns.unique(dim=0, return_inverse=True)[1]


def moments(schema: Schema, values: Values) -> Tensor:
    """Each row's date in seconds, with its time of day where another label holds that."""
    assert schema.date is not None
    dates = values[schema.date.name]
    if (dates % DAY).any():
        return dates
    for column in schema.shown_labels.values():
        own, hourly = values[column.name], re.search(HOUR_NAME, column.name)
        if isinstance(column, Time) and column.is_clock:
            return dates + own
        if isinstance(column, Periodic) and column.period in DAILY_PERIODS:
            return dates + own * DAY / column.period
        if hourly and isinstance(column, Number) and column.low >= 0 and column.high <= 24:
            return dates + own * 3600
        if hourly and isinstance(column, Category):
            return dates + own * DAY / len(column.values)
    return dates
