"""The best critic for two Gaussian laws, which second moments give in closed form."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional as F

RIDGE, ROWS_PER_DIMENSION = 0.1, 4


class GaussianCritic(nn.Module):
    """log N(v; drawn moments) − log N(v; real moments) in each group, up to a constant.

    That is ½·vᵀ(R⁻¹ − D⁻¹)·v, for moments about zero. A constant entry in v brings the means in.
    With D held fixed, its gradient over the draws is that of the two laws' KL divergence.

    Args:
        real: (rows, dimensions) vectors of about unit variance, which `RIDGE` is small beside.
        groups: Each row's group. A group with too few rows for its moments scores zero.
        memory: About how many of a group's latest draws make D.
    """

    drawn: Tensor
    real_precision: Tensor
    trusted: Tensor

    def __init__(self, real: Tensor, groups: Tensor, count: int, memory: int) -> None:
        super().__init__()
        self.memory, parts = memory, [real[groups == group] for group in range(count)]
        moments = torch.stack([part.T @ part / max(len(part), 1) for part in parts])
        trusted = torch.tensor([len(part) >= ROWS_PER_DIMENSION * real.shape[1] for part in parts])
        self.register_buffer("drawn", moments)
        self.register_buffer("real_precision", _precision(moments), persistent=False)
        self.register_buffer("trusted", trusted, persistent=False)

    def forward(self, vectors: Tensor, groups: Tensor) -> Tensor:
        forms = (self.real_precision - _precision(self.drawn)) * self.trusted[:, None, None]
        return ((vectors @ forms * vectors).sum(2) / 2).gather(0, groups[None])[0]

    @torch.no_grad()
    def remember(self, vectors: Tensor, groups: Tensor, total: Callable[[Tensor], Tensor]) -> None:
        """Move D towards these draws. `total` adds a tensor up over the run's processes."""
        member = F.one_hot(groups, len(self.drawn)).T[:, :, None].to(vectors)
        vectors = F.pad(vectors.nan_to_num(), (0, 1), value=1)  # the last entry counts the draws
        both = total((member * vectors).mT @ vectors)
        sums, counts = both[:, :-1, :-1], both[:, -1:, -1:]
        self.drawn.lerp_(sums / counts.clamp(min=1), -(-counts / self.memory).expm1())


def _precision(moments: Tensor) -> Tensor:
    ridge = RIDGE * torch.eye(moments.shape[-1], device=moments.device)
    return torch.linalg.inv_ex(moments + ridge).inverse  # `inv` would make the host wait for a GPU
