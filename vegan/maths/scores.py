"""Proper scores of (..., n, d) draws against (..., d) observations. Lower is better."""

import torch
from torch import Tensor


def energy_score(draws: Tensor, observed: Tensor) -> Tensor:
    """E‖g − y‖ − E‖g − g'‖/2, unbiased over all pairs of draws. Shaped (...)."""
    n = draws.shape[-2]
    misses = draws - observed[..., None, :]
    return misses.norm(dim=-1).mean(-1) - torch.cdist(misses, misses).sum((-2, -1)) / (
        2 * n * (n - 1)
    )


def crps(draws: Tensor, observed: Tensor) -> Tensor:
    """The energy score of each column alone, by sorting. Shaped (..., d)."""
    n = draws.shape[-2]
    ranks = (2 * torch.arange(1, n + 1).to(draws) - n - 1) / (n * (n - 1))
    return (draws - observed[..., None, :]).abs().mean(-2) - ranks @ draws.sort(-2).values


def rank_levels(draws: Tensor, observed: Tensor, rng: torch.Generator | None = None) -> Tensor:
    """Where each observation falls among its draws: uniform on (0, 1) for a calibrated model.

    Ties are broken at random, so that this holds for whole numbers too. Shaped (..., d).
    """
    misses = draws - observed[..., None, :]
    luck = torch.rand(observed.shape, generator=rng).to(draws)
    return ((misses < 0).sum(-2) + ((misses == 0).sum(-2) + 1) * luck) / (draws.shape[-2] + 1)


def novelty(drawn: Tensor, held_out: Tensor) -> float | None:
    """The ratio of two sets' median distances to the training rows, where 0 is copying.

    It is None where held-out rows are copies too.
    """
    return (drawn.median() / held_out.median()).item() if held_out.median() > 0 else None


def nearest(points: Tensor, reference: Tensor) -> tuple[Tensor, Tensor]:
    """Each point's distance to its nearest reference point, and that point's index."""
    points, reference = points.flatten(1), reference.flatten(1)
    index = torch.cat([torch.cdist(part, reference).argmin(1) for part in points.split(256)])
    # cdist's matrix product blurs zero, which is the distance that matters most here.
    return (points - reference[index]).norm(dim=1), index


def auc_parts(high: Tensor, low: Tensor) -> tuple[Tensor, Tensor]:
    """The share of `low` under each of `high`, and of `high` over each of `low`. Ties count half.

    The mean of either is the AUC, and their spread gives its error (DeLong et al., 1988).

    >>> auc_parts(torch.tensor([1.0, 3.0]), torch.tensor([0.0, 1.0]))
    (tensor([0.7500, 1.0000]), tensor([1.0000, 0.7500]))
    """

    def under(values: Tensor, others: Tensor) -> Tensor:
        ranked = others.sort().values
        places = (torch.searchsorted(ranked, values, right=right) for right in (False, True))
        return sum(places, torch.zeros(())) / (2 * len(others))

    return under(high, low), 1 - under(low, high)
