"""The exact critic: the closed-form optimum of VE-cGAN's penalised critic (Eq. 21–24).

The terms take any leading dimensions, so that an ensemble's members share one product.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from vegan.maths.barron import ridge_functions
from vegan.maths.devices import full_precision

Kernel = Callable[[Tensor, Tensor], Tensor]


def energy_kernel(a: Tensor, b: Tensor) -> Tensor:
    """k(y, y') = −‖y − y'‖, from (..., n, d) and (..., m, d) to (..., n, m)."""
    squares = a.square().sum(-1)[..., :, None] + b.square().sum(-1)[..., None, :]
    # The floor keeps the root's gradient finite where two outputs coincide.
    return -torch.add(squares, a @ b.mT, alpha=-2).clamp(min=1e-8).sqrt()


def barron_kernel(features: Tensor) -> Kernel:
    """Eq. 16 for (n, d) outputs, averaged over the rows (w, b) of `features`."""

    def kernel(a: Tensor, b: Tensor) -> Tensor:
        return ridge_functions(a, features).T @ ridge_functions(b, features) / len(features)

    return kernel


@full_precision
def pair_term(
    drawn: Tensor,
    real: Tensor,
    weights: Tensor,
    kernel: Kernel = energy_kernel,
    across: Tensor | None = None,
) -> Tensor:
    """Eq. 23 on a batch, less its constant: Σ K_ij·[k(g_i,g_j) − 2·k(g_i,y_j)] / Σ K_ij.

    `drawn` and `real` are (..., rows, d), with g_i drawn at the label of y_i, and `weights` is K.
    A batch that holds no pair gives 0. Where the real rows are others, `across` is K towards them.
    """
    gram = kernel(drawn, torch.cat([drawn, real], -2))
    among = _shares(weights)
    across = among if across is None else _shares(across)
    return (gram * torch.cat([among, -2 * across], -1)).sum((-2, -1))


@full_precision
def own_row_term(draws: Tensor, real: Tensor, norm: Callable[[Tensor], Tensor]) -> Tensor:
    """The diagonal that the pair term leaves out: E‖g − y‖ − E‖g − g'‖/2, for each row.

    `draws` is (..., n, d), independent at the label of `real`, which is (..., d). Each draw is
    paired with the next, which is unbiased at a cost linear in n.
    """
    n = draws.shape[-2]
    lengths = norm(torch.cat([draws - real[..., None, :], draws - draws.roll(1, -2)], -2))
    return lengths[..., :n].mean(-1) - lengths[..., n:].mean(-1) / 2


@full_precision
def pair_power(drawn: Tensor, real: Tensor, weights: Tensor) -> Tensor:
    """The whole of Eq. 23 over its standard error: how plainly these weights expose the draws."""
    across = energy_kernel(drawn, real)
    gram = energy_kernel(drawn, drawn) + energy_kernel(real, real) - across - across.mT
    terms = weights * gram
    return terms.sum((-2, -1)) / terms.norm(dim=(-2, -1)).clamp(min=1e-12)


def _shares(weights: Tensor) -> Tensor:
    return weights / weights.sum((-2, -1), keepdim=True).clamp(min=1e-6)
