"""The Barron critic of Eq. 14: its random features, and fast forms of its coefficients a(w, b, x').

a is a network with one hidden layer (Table 3). That layer is a sum of a part from the feature and
a part from the label, so a[f, i] = Σ_h v_h·relu(by_feature[f, h] + by_label[i, h]).
"""

import math
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F
from torch.utils.checkpoint import checkpoint

from vegan.maths.devices import full_precision

RANK_CELLS = 2**17


def sample_l1_ball(count: int, dimension: int, device: torch.device | None = None) -> Tensor:
    """Uniform points of ‖·‖₁ ≤ 1: ρ₀ of Eq. 13.

    Laplace draws over their ℓ1 norm are uniform on the sphere, and dropping one coordinate fills
    the ball (Barthe et al., 2005). A normalised Gaussian would not be uniform.
    """
    uniform = torch.rand(count, dimension + 1, device=device).mul_(2).sub_(1)
    lengths = uniform.abs().clamp_(min=1e-12).log_().neg_()
    return lengths.div_(lengths.sum(1, keepdim=True)).copysign_(uniform)[:, :-1].contiguous()


def ridge_functions(outputs: Tensor, features: Tensor) -> Tensor:
    """relu(w·y + b), from (rows, d) outputs and rows (w, b) of `features`, as (features, rows)."""
    return product(features, F.pad(outputs, (0, 1), value=1), relu=True)


def product(a: Tensor, b: Tensor, relu: bool = False) -> Tensor:
    """a·bᵀ. As a 1×1 convolution it goes to oneDNN, which on AMD is twice as fast as MKL."""
    images = a.reshape(math.gcd(len(a), 16), -1, 1, a.shape[1]).permute(0, 3, 1, 2)
    images = F.conv2d(images, b[:, :, None, None])
    # In place on a view, a ReLU would cost autograd three copies.
    return (images.relu_() if relu else images).permute(0, 2, 3, 1).reshape(len(a), len(b))


@full_precision
def factored_coefficients(by_feature: Tensor, by_label: Tensor, weights: Tensor) -> Tensor:
    """For any labels. A few features at a time, recomputed on the way back, to stay in cache."""

    def some(features: Tensor) -> Tensor:
        return (features[:, None] + by_label).relu_() @ weights

    parts = by_feature.split(max(1, 2**19 // by_label.numel()))
    return torch.cat([checkpoint(some, part, use_reentrant=False) for part in parts])


@full_precision
def knot_coefficients(by_feature: Tensor, slopes: Tensor, weights: Tensor, x: Tensor) -> Tensor:
    """For one label x, sorted, where by_label[i, h] = slopes[h]·x[i].

    a is then piecewise linear in x, with one knot a hidden unit. Its slope and intercept at each
    label are running sums over the knots passed, so the cost is features × (units + labels) in
    place of features × units × labels.
    """
    # relu(t) = t + relu(−t) turns each falling unit into a line and a rising unit.
    falling = slopes < 0
    on_line, signed = weights * falling, torch.where(falling, -weights, weights)
    with torch.no_grad():
        first = _ranks(x, by_feature * (-1 / torch.where(slopes == 0, 1e-30, slopes)))
    line = torch.complex(by_feature @ on_line, slopes @ on_line)
    return _Ramps.apply(torch.complex(signed * by_feature, signed * slopes), line, first, x)


class _Ramps(torch.autograd.Function):
    """For each feature, a line plus ramps that start at the labels numbered `first`, read at x.

    A line is intercept + i·slope: one pass over complex numbers costs no more than one over reals.
    """

    @staticmethod
    def forward(ctx: Any, ramps: Tensor, line: Tensor, first: Tensor, x: Tensor) -> Tensor:
        ctx.save_for_backward(first, x)
        sums = ramps.new_zeros(len(ramps), len(x) + 1)
        sums[:, 0] = line
        sums = sums.scatter_add_(1, first, ramps).cumsum_(1)[:, :-1]
        return torch.addcmul(sums.real, sums.imag, x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        first, x = ctx.saved_tensors
        # A ramp counts at every label from its first on: the total, less the labels before.
        before = gradient.new_empty(len(gradient), len(x) + 1, dtype=gradient.dtype.to_complex())
        before[:, 0] = 0
        torch.complex(gradient, gradient * x, out=before[:, 1:])
        total = before.cumsum_(1)[:, -1]
        return total[:, None] - before.gather(1, first), total, None, None


def _ranks(x: Tensor, values: Tensor) -> Tensor:
    """`searchsorted(x, values)` through a table, which on a CPU is ten times faster."""
    if not x.is_cpu:
        return torch.searchsorted(x.contiguous(), values)
    points, repeats = x.unique_consecutive(return_counts=True)
    scale = (RANK_CELLS - 1) / (points[-1] - points[0]).clamp(min=1e-12)

    def cells(some: Tensor) -> Tensor:
        return (some - points[0]).mul_(scale).nan_to_num_().clamp_(0, RANK_CELLS - 1).int()

    counts = torch.bincount(cells(points), minlength=RANK_CELLS).int()
    flat, padded = values.flatten(), F.pad(points, (0, 1), value=torch.inf)
    ranks = (counts.cumsum(0, dtype=torch.int32) - counts).index_select(0, cells(flat))
    # The table is right up to the points that share a value's cell.
    for _ in range(int(counts.max())):
        ranks += padded.index_select(0, ranks) < flat
    return F.pad(repeats.cumsum(0), (1, 0)).index_select(0, ranks).view_as(values)
