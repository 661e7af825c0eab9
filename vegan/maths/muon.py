"""AdamW, with orthogonalised momentum (Muon; Jordan et al., 2024) for hidden weights."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from vegan.maths.devices import as_stored, has_bfloat16, without_autocast

LINEAR, CUBIC, QUINTIC = 3.4445, -4.775, 2.0315


def orthogonalise(matrices: Tensor, steps: int = 4) -> Tensor:
    """Push the singular values of (stack, n, m) matrices towards 1, by Newton–Schulz steps."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalise(matrices.mT, steps).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    # bfloat16 is precise enough, and four times faster where the processor has it.
    x = x.bfloat16() if has_bfloat16(x.device.type) else x
    if x.shape[2] > 2 * x.shape[1]:
        return (_orthogonaliser(x @ x.mT, steps - 1) @ x).to(matrices.dtype)
    for _ in range(steps):
        gram = x @ x.mT
        x = torch.baddbmm(
            x, torch.baddbmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC), x, beta=LINEAR
        )
    return x.to(matrices.dtype)


def _orthogonaliser(gram: Tensor, steps: int) -> Tensor:
    """The same steps as one small matrix, which spares a wide one all but two products.

    Rounding grows with each step here, so take one fewer.
    """
    factor = torch.baddbmm(gram, gram, gram, beta=CUBIC, alpha=QUINTIC)
    factor.diagonal(dim1=1, dim2=2).add_(LINEAR)
    return factor if steps == 1 else _orthogonaliser(factor @ gram @ factor, steps - 1) @ factor


class MuonAdamW(torch.optim.AdamW):
    """`torch.optim.Muon` takes plain matrices only: neither an ensemble's stacks nor filters.

    Args:
        matrices: What Muon trains. Those of one shape share a batched product.
        others: What AdamW trains.
        boost: The matrices' step, as a multiple of the learning rate.
        momentum: The matrices' own, if not Adam's first beta.
        shrink: Their weight decay, as a multiple of the others'.
    """

    def __init__(
        self,
        matrices: list[Tensor],
        others: Iterable[Tensor],
        boost: float,
        momentum: float | None = None,
        shrink: float = 1.0,
        **options: Any,
    ) -> None:
        super().__init__([{"params": list(others)}, {"params": matrices}], **options)
        self.boost, self.momentum, self.shrink = boost, momentum, shrink

    @torch.no_grad()
    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = closure() if closure else None
        group = self.param_groups[1]
        by_shape: dict[torch.Size, list[Tensor]] = {}
        for matrix in group["params"]:
            if matrix.grad is not None:
                by_shape.setdefault(matrix.shape, []).append(matrix)
        for matrices in by_shape.values():
            with without_autocast(matrices[0].device):
                self._move(matrices, group)
        super().step()
        return loss

    def _move(self, matrices: list[Any], group: dict[str, Any]) -> None:
        gradient = torch.cat([_as_stack(each.grad) for each in matrices])
        state, decay = self.state[matrices[0]], self.momentum or group["betas"][0]
        if "momentum" not in state:
            state.update(momentum=torch.zeros_like(gradient), step=torch.zeros(()))
        momentum = state["momentum"].lerp_(gradient, 1 - decay)
        updates = orthogonalise(gradient.lerp_(momentum, decay)).chunk(len(matrices))
        # A tall matrix takes a longer step, so that each of its outputs moves as far.
        step = self.boost * group["lr"] * max(1, gradient.shape[1] / gradient.shape[2]) ** 0.5
        for matrix, update in zip(matrices, updates, strict=True):
            stored = as_stored(matrix)
            stored.mul_(1 - self.shrink * group["lr"] * group["weight_decay"])
            stored.add_(update.reshape(stored.shape), alpha=-step)
            matrix.grad = None  # so that AdamW passes over it


def _as_stack(weights: Tensor) -> Tensor:
    """(stack, n, m), with a row for each filter of a convolution."""
    return weights if weights.ndim == 3 else as_stored(weights).flatten(1)[None]
