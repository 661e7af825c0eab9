"""Adversarial losses, from a critic's logits. Each has one value a row."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional as F


def as_real(logits: Tensor) -> Tensor:
    """−log D: the logistic loss of calling these rows real."""
    return F.softplus(-logits)


def as_fake(logits: Tensor) -> Tensor:
    """−log(1 − D)."""
    return F.softplus(logits)


def gradient_penalty(critic: Callable[[Tensor], Tensor], real: Tensor, fake: Tensor) -> Tensor:
    """max(0, ‖∇D‖ − 1)² at a random point between each real row and its draw.

    This is the one-sided form (Petzka et al., 2018) of the penalty of Gulrajani et al. (2017).
    """
    shares = torch.rand(len(real), *[1] * (real.ndim - 1), device=real.device)
    between = torch.lerp(real, fake.to(real), shares).detach().requires_grad_()
    with torch.compiler.set_stance("force_eager"):  # compiled code has no second derivative
        (gradient,) = torch.autograd.grad(critic(between).sum(), between, create_graph=True)
    return (gradient.flatten(1).float().norm(dim=1) - 1).relu().square()
