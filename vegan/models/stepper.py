"""Backward passes and optimiser steps, with a Lightning trainer's clipping and accumulation."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from lightning import LightningModule
from torch import Tensor, nn
from torch.optim import Optimizer

from vegan.errors import InputError
from vegan.models.replicas import share, unshared


@dataclass
class Stepper:
    """Lightning refuses these settings under manual optimisation, so they are carried out here."""

    accumulate: int = 1
    clip_value: float | None = None
    clip_algorithm: str = "norm"

    def __post_init__(self) -> None:
        if self.accumulate < 1 or self.clip_algorithm not in ("norm", "value"):
            raise InputError("accumulation is at least 1, and clipping is by 'norm' or 'value'")

    def generator(self, model: Any, loss: Tensor, lr: float, whole: bool) -> None:
        """`whole` says that this batch completes the accumulated gradient."""
        optimizers: Any = model.optimizers()
        optimizer = optimizers[0] if isinstance(optimizers, list) else optimizers
        self._backward(model, loss, optimizer, lr)
        if whole:
            share(model.trainer, _parameters(optimizer), [model.generator, model.critic])
            optimizer.step()
            optimizer.zero_grad()

    def critic(self, model: LightningModule, loss: Tensor, lr: float, whole: bool) -> None:
        optimizer = model.trainer.optimizers[1]
        self._backward(model, loss, optimizer, lr)
        if whole:
            share(model.trainer, _parameters(optimizer))
            # Through the strategy: precision and hooks apply, but `global_step` does not count it.
            model.trainer.strategy.optimizer_step(optimizer, closure=lambda: None)
            optimizer.zero_grad()

    def clip(self, optimizer: Optimizer) -> None:
        if self.clip_value:
            by_norm = self.clip_algorithm == "norm"
            clip = nn.utils.clip_grad_norm_ if by_norm else nn.utils.clip_grad_value_
            clip(_parameters(optimizer), self.clip_value)

    def _backward(
        self, model: LightningModule, loss: Tensor, optimizer: Optimizer, lr: float
    ) -> None:
        for group in optimizer.param_groups:
            group["lr"] = lr
        with unshared(model.trainer):
            model.manual_backward(loss / self.accumulate if self.accumulate > 1 else loss)


def _parameters(optimizer: Optimizer) -> list[Tensor]:
    return [each for group in optimizer.param_groups for each in group["params"]]


@contextmanager
def frozen(network: nn.Module) -> Iterator[None]:
    """Let gradients pass through a network without reaching its weights."""
    trained = [parameter for parameter in network.parameters() if parameter.requires_grad]
    for parameter in trained:
        parameter.requires_grad = False
    try:
        yield
    finally:
        for parameter in trained:
            parameter.requires_grad = True
