"""The closed-form model that a table's generator starts from: a ridge fit and its residuals."""

from typing import NamedTuple

import torch
from torch import Tensor

KNOTS = 25
KNOT_RANGE = 3.0
MAX_LEADING_AXES = 8
BROKEN = 4


class LinearFit(NamedTuple):
    """outputs ≈ features·slope + intercept + e·root, where e has uncorrelated unit coordinates.

    Attributes:
        knots: (d, KNOTS) quantiles of each coordinate of e, at normal scores within ±KNOT_RANGE.
    """

    slope: Tensor
    intercept: Tensor
    root: Tensor
    knots: Tensor


def fit_linear(features: Tensor, outputs: Tensor, curves: Tensor | None = None) -> LinearFit:
    """`curves` are more features. If they fit better, e takes its shape from what they leave.

    A line's misfit is shared by many outputs, so it would pass for a correlation of their noise.
    """
    slope, intercept, residuals = ridge(features.double(), outputs.double())
    plain, scale = residuals, _size(residuals)
    if curves is not None:
        curved = ridge(torch.cat([features, curves], 1).double(), outputs.double())[2]
        residuals = min(residuals, curved, key=lambda each: (each / scale).norm().item())
        residuals = _rescaled(residuals, plain)
        scale = _size(residuals)
    root = _root(shrunk_correlation(residuals / scale)) * scale
    levels = torch.special.ndtr(torch.linspace(-KNOT_RANGE, KNOT_RANGE, KNOTS))
    white = (root.inverse().T @ residuals.T).float().numpy()
    white.sort()  # NumPy's sort is vectorised, and ten times faster than torch's
    knots = torch.from_numpy(white)[:, (levels * len(residuals)).long()]
    return LinearFit(*(part.float() for part in (slope, intercept[None], root, knots)))


def ridge(features: Tensor, outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Slope, intercept and leave-one-out residuals, at the penalty with the least such error."""
    centred, inputs = outputs - outputs.mean(0), features - features.mean(0)
    values, axes = torch.linalg.eigh(inputs.T @ inputs)
    inputs = inputs @ axes
    moments, squares = inputs.T @ centred, inputs.square()

    def residuals(penalty: Tensor) -> Tensor:
        free = (1 - 1 / len(outputs) - squares @ (1 / (values + penalty))).clamp(min=1e-9)
        weights = moments / (values + penalty)[:, None]
        return torch.addmm(centred, inputs, weights, alpha=-1).div_(free[:, None])

    penalty = min(torch.logspace(-3, 5, 9), key=lambda each: residuals(each).norm().item())
    slope = axes @ (moments / (values + penalty)[:, None])
    return slope, outputs.mean(0) - features.mean(0) @ slope, residuals(penalty)


def shrunk_correlation(residuals: Tensor, folds: int = 4) -> Tensor:
    """(1 − α)·R + α·I, at the largest α within one standard error of the best held-out likelihood.

    Independent outputs get α = 1 and no chance correlations; a smooth spectrum gets α near 0 and
    keeps its tiny eigenvalues.
    """
    rows, width = residuals.shape
    shares = torch.cat([torch.logspace(-10, -1, 19), torch.tensor([0.2, 0.4, 0.7, 1])]).double()
    parts = []
    for fold in range(min(folds, rows)):
        held = torch.arange(rows) % folds == fold
        rest = residuals[~held]
        values, axes = torch.linalg.eigh(rest.T @ rest / max(len(rest), 1))
        variances = (1 - shares[:, None]) * values.clamp(min=0) + shares[:, None]
        parts.append((residuals[held] @ axes).square() @ (1 / variances).T + variances.log().sum(1))
    losses = torch.cat(parts)
    excess = losses - losses[:, [losses.mean(0).argmin()]]
    share = shares[excess.mean(0) <= excess.std(0, correction=0) / rows**0.5].max()
    return (1 - share) * residuals.T @ residuals / rows + share * torch.eye(width)


def _rescaled(residuals: Tensor, plain: Tensor) -> Tensor:
    """As large as what the line leaves: column by column, unless that would break a near sum."""
    ratios = _size(plain) / _size(residuals)
    each, together = residuals * ratios, residuals * ratios.log().mean().exp()

    def misfit(candidate: Tensor) -> float:
        covariance = candidate.T @ candidate + 1e-9 * len(plain) * torch.eye(len(ratios))
        return torch.linalg.solve(covariance, plain.T @ plain).trace().item()

    enough = len(plain) > 4 * len(ratios)
    return together if enough and misfit(each) > BROKEN * misfit(together) else each


def _size(residuals: Tensor) -> Tensor:
    return residuals.square().mean(0).sqrt().clamp(min=1e-4)


def _root(correlation: Tensor) -> Tensor:
    """A root whose first rows are the dominant principal axes; the rest stay near the columns.

    A branch or a skew then lies along one coordinate, whether it is shared or a column's own.
    """
    values, axes = torch.linalg.eigh(correlation)
    values, axes = values.flip(0).clamp(min=1e-12), axes.flip(1)
    leading = min(MAX_LEADING_AXES, int((values > 3 * values.median()).sum()))
    basis = torch.linalg.qr(axes[:, :leading], mode="complete").Q
    return basis.T @ (axes * values.sqrt()) @ axes.T
