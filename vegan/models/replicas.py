"""Keeping the processes of a run in step.

DDP's own reducer expects every backward pass to reach every weight, and a GAN's reaches one
network. So it is held back, and each network's gradients are averaged just before its step.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext

import torch
from lightning import Trainer
from lightning.pytorch.strategies import DDPStrategy
from torch import Tensor, nn

from vegan.maths.devices import as_stored


def unshared(trainer: Trainer) -> AbstractContextManager:
    """A backward pass inside this block communicates nothing."""
    strategy = trainer.strategy
    return strategy.block_backward_sync() if isinstance(strategy, DDPStrategy) else nullcontext()


@torch.no_grad()
def share(trainer: Trainer, parameters: list[Tensor], networks: Sequence[nn.Module] = ()) -> None:
    """Average the gradients, and copy the first process's buffers of `networks`, in one message."""
    if trainer.world_size == 1:
        return
    for parameter in parameters:
        if parameter.grad is None:
            parameter.grad = torch.zeros_like(parameter)
    gradients = [each.grad for each in parameters if each.grad is not None]
    buffers = [each for net in networks for each in net.buffers() if each.is_floating_point()]
    torch._foreach_div_(gradients, trainer.world_size)
    sent = buffers if trainer.is_global_zero else [torch.zeros_like(each) for each in buffers]
    total = torch.cat([as_stored(each).flatten() for each in gradients + sent])
    total = trainer.strategy.reduce(total, reduce_op="sum")
    targets = [as_stored(each) for each in gradients + buffers]
    for target, part in zip(targets, total.split([t.numel() for t in targets]), strict=True):
        target.copy_(part.view_as(target))
