"""Whether outputs depend on one another in a way that a linear model misses."""

import torch
from torch import Tensor

from vegan.maths.linear import ridge
from vegan.maths.seeds import stream

MAX_ROWS, AXES, FEATURES = 2000, 4, 64


def curved_dependence(features: Tensor, outputs: Tensor) -> float:
    """The largest share of an axis's variance, or of its size's, that the other axes explain.

    The axes are the leading principal components of what a smooth fit on the labels' `features`
    leaves. They are uncorrelated, so any gain comes from a curve, a branch or a shared spread.
    Every error is of a row that its fit left out.
    """
    features, outputs = features[:MAX_ROWS].double(), outputs[:MAX_ROWS].double()
    given = torch.cat([features, _waves(features)], 1)
    residuals = ridge(given, outputs)[2]
    components, _, turn = torch.linalg.svd(residuals / residuals.std(0).clamp(min=1e-9), False)
    # A few stay near their own columns, since turning independent ones would make them dependent.
    axes = (components @ turn if len(turn) <= AXES else components[:, :AXES]) * len(outputs) ** 0.5
    shares = []
    for axis in range(axes.shape[1]):
        others = axes[:, torch.arange(axes.shape[1]) != axis].clamp(-4, 4)
        targets = torch.stack([axes[:, axis], axes[:, axis].abs()], 1).clamp(-4, 4)
        waves = _waves(others), _waves(torch.cat([features, others], 1))
        fuller = torch.cat([given, others, *waves], 1)
        without, with_others = (ridge(each, targets)[2].square().sum(0) for each in (given, fuller))
        shares.append((1 - with_others / without).max().item())
    return max(shares)


def _waves(inputs: Tensor) -> Tensor:
    """Random Fourier features (Rahimi and Recht, 2007), at a few scales."""
    rng = stream("waves")
    directions = torch.randn(inputs.shape[1], FEATURES, generator=rng).double()
    scales = torch.logspace(-0.2, 0.4, FEATURES) / inputs.shape[1] ** 0.5
    return (inputs @ directions * scales + 6.28 * torch.rand(FEATURES, generator=rng)).cos()
