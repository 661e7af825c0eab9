"""AdamW, with orthogonalised momentum (Muon; Jordan et al., 2024) for stacks of hidden matrices."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor


def orthogonalise(matrices: Tensor, steps: int = 4) -> Tensor:
    """Push the singular values of (stack, n, m) matrices towards 1, by Newton–Schulz steps."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    # bfloat16 is precise enough, and four times faster where the processor has it.
    if x.is_cuda or torch.cpu._is_avx512_bf16_supported():
        x = x.bfloat16()
    for _ in range(steps):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445
        )
    return x.to(matrices.dtype)


class MuonAdamW(torch.optim.AdamW):
    """`torch.optim.Muon` takes plain matrices only, so it cannot train an ensemble's stacks.

    Args:
        matrices: Stacks of one shape, which share a batched product.
        others: What AdamW trains.
        boost: The matrices' step, as a multiple of the learning rate.
    """

    def __init__(
        self, matrices: list[Tensor], others: Iterable[Tensor], boost: float, **options: Any
    ) -> None:
        super().__init__([{"params": list(others)}, {"params": matrices}], **options)
        self.boost = boost

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        group = self.param_groups[1]
        matrices, gradient = group["params"], torch.cat([each.grad for each in group["params"]])
        state, decay = self.state[matrices[0]], group["betas"][0]
        if "momentum" not in state:
            state.update(momentum=torch.zeros_like(gradient), step=torch.zeros(()))
        momentum = state["momentum"].lerp_(gradient, 1 - decay)
        updates = orthogonalise(gradient.lerp_(momentum, decay)).chunk(len(matrices))
        for matrix, update in zip(matrices, updates, strict=True):
            matrix.mul_(1 - group["lr"] * group["weight_decay"])
            matrix.add_(update, alpha=-self.boost * group["lr"])
            matrix.grad = None  # so that AdamW passes over it
        super().step()
        return loss
