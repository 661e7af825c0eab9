"""Drawing given some coordinates, from nothing but draws of all of them."""

from typing import NamedTuple

import torch
from torch import Tensor

BANDWIDTHS = 0.03, 0.06, 0.12, 0.25, 0.5, 1.0
EFFECTIVE, JITTER = 12, 1e-7


class Conditioned(NamedTuple):
    """For each row: its draw, the particle that it came from, and the effective particles."""

    values: Tensor
    particle: Tensor
    effective: Tensor


def effective_count(weights: Tensor) -> Tensor:
    """Kish's, of weights that sum to 1 along the last dimension."""
    return 1 / weights.square().sum(-1)


def systematic_resample(weights: Tensor, count: int, rng: torch.Generator) -> Tensor:
    """(rows, count) places along (rows, particles) weights, each as often as its weight says."""
    levels = (torch.arange(count) + torch.rand(len(weights), 1, generator=rng)) / count
    places = torch.searchsorted(weights.cumsum(1), levels.to(weights.dtype), right=True)
    return places.clamp(max=weights.shape[1] - 1)


def condition_mixture(
    centres: Tensor, draws: Tensor, given: Tensor, log_prior: Tensor, rng: torch.Generator
) -> Conditioned:
    """Smooth (rows, particles, d) draws into a mixture of Gaussians, and condition that exactly.

    With Σ the covariance of the draws about their `centres`, each draw is pulled in by √(1 − h²)
    and given a kernel h²Σ, which keeps Σ (Liu and West, 2001). The bandwidth h is the least that
    leaves enough effective particles. At h = 1 this is linear regression.

    Args:
        given: (rows, d), with NaN where a coordinate is to be drawn.
    """
    residuals = draws - centres
    centres = centres + residuals.mean(1, keepdim=True)
    residuals, rows = draws - centres, torch.arange(len(draws))
    covariance, mask = residuals.mT @ residuals / draws.shape[1], (~given.isnan()).to(draws)
    # Coordinates that are not given get a unit variance, and no gap.
    block = covariance * mask[:, None] * mask[..., None] + (1 - mask + JITTER).diag_embed()
    root, given = torch.linalg.cholesky(block), given.nan_to_num()
    gaps, offsets = (
        torch.linalg.solve_triangular(root, (each * mask[:, None]).mT, upper=False)
        for each in (given[:, None] - centres, residuals)
    )
    widths = torch.tensor(BANDWIDTHS).to(draws)[:, None, None]
    pull = (1 - widths**2).sqrt()
    squares = gaps.square().sum(1) - 2 * pull * (gaps * offsets).sum(1)
    squares = squares + pull**2 * offsets.square().sum(1)
    weights = (log_prior - squares / (2 * widths**2)).softmax(-1)
    enough = effective_count(weights) >= EFFECTIVE
    enough[-1] = True
    least = enough.int().argmax(0)
    weights = weights[least, rows]
    particle = systematic_resample(weights, 1, rng)[:, 0]
    mixing = torch.randn(len(draws), 1, draws.shape[1], generator=rng).to(draws)
    kernel = widths[least, 0] * (mixing @ residuals)[:, 0] / draws.shape[1] ** 0.5
    free = centres[rows, particle] + pull[least, 0] * residuals[rows, particle] + kernel
    # Matheron's rule turns a free draw of the kernel into a conditional one.
    solved = torch.cholesky_solve(((given - free) * mask)[..., None], root)
    return Conditioned(free + (covariance @ solved)[..., 0], particle, effective_count(weights))
