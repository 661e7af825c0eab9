"""A GAN's optimisers, and their steps on one process or several.

DDP's own reducer expects every backward pass to reach every weight, and a GAN's reaches one
network. So it is held back, and each network's gradients are averaged just before its step.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal

import torch
from lightning import Callback, LightningModule, Trainer
from lightning.pytorch.strategies import DDPStrategy, SingleDeviceStrategy
from torch import Tensor, nn
from torch.optim import Optimizer

from vegan.errors import InputError
from vegan.maths.devices import as_stored, beside, without_autocast
from vegan.maths.muon import MuonAdamW
from vegan.models.recipe import Recipe

type Role = Literal["generator", "critic"]


@dataclass
class Stepping(Callback):
    """Gradient accumulation and clipping, which Lightning refuses under manual optimisation."""

    accumulate: int = 1
    clip_value: float | None = None
    clip_algorithm: str = "norm"

    def __post_init__(self) -> None:
        if self.accumulate < 1 or self.clip_algorithm not in ("norm", "value"):
            raise InputError("accumulation is at least 1, and clipping is by 'norm' or 'value'")

    def on_before_optimizer_step(
        self, trainer: Trainer, pl_module: LightningModule, optimizer: Optimizer
    ) -> None:
        if self.clip_value:
            by_norm = self.clip_algorithm == "norm"
            clip = nn.utils.clip_grad_norm_ if by_norm else nn.utils.clip_grad_value_
            clip(_parameters(optimizer), self.clip_value)


class Optimisation:
    """The generator's optimiser, the critic's, and one on each side for a model's other weights.

    Args:
        copies: Modules of the model that follow the generator, and never train.
    """

    def __init__(self, model: Any, recipe: Recipe, copies: list[nn.Module]) -> None:
        self.model, self.recipe = model, recipe
        self.rates = {"generator": recipe.lr, "critic": recipe.critic_lr}
        self.networks = [child for child in model.children() if child not in copies]
        mine = {id(p) for net in (model.generator, model.critic, *copies) for p in net.parameters()}
        others = {name: p for name, p in model.named_parameters() if id(p) not in mine}
        sides = {name: model.trained_with.get(name.partition(".")[0]) for name in others}
        for name, side in model.trained_with.items():
            if side not in self.rates or not hasattr(model, name):
                raise InputError(f"trained_with gives {name!r} to 'generator' or to 'critic'")

        def on(*wanted: Role | None) -> nn.Module:
            return nn.ParameterList(others[name] for name in others if sides[name] in wanted)

        self.others = {"generator": on("generator"), "critic": on("critic")}
        trained = [("generator", model.generator), ("critic", model.critic)]
        trained += [("generator", on("generator", None)), ("critic", self.others["critic"])]
        self.optimizers = {
            self._optimizer(network, self.rates[role]): role
            for role, network in trained
            if any(each.requires_grad for each in network.parameters())
        }

    @property
    def uses_muon(self) -> bool:
        return any(isinstance(optimizer, MuonAdamW) for optimizer in self.optimizers)

    def trains(self, role: Role) -> bool:
        return role in self.optimizers.values()

    def backward(self, loss: Tensor, accumulate: int) -> None:
        unshared = getattr(self.model.trainer.strategy, "block_backward_sync", nullcontext)
        with unshared(), without_autocast(loss.device):
            self.model.manual_backward(loss / accumulate if accumulate > 1 else loss)

    def step(self, role: Role, rate: float) -> None:
        """Apply the accumulated gradients, at this share of the role's learning rate."""
        trainer = self.model.trainer
        for place, (optimizer, own) in enumerate(self.optimizers.items()):
            if own != role:
                continue
            for group in optimizer.param_groups:  # over any that a checkpoint has put back
                group.update(self._adam_settings, lr=rate * self.rates[role])
            share(trainer, _parameters(optimizer), self.networks if place == 0 else ())
            if place == 0:  # `global_step` counts the steps of Lightning's wrapper alone
                wrapped: Any = self.model.optimizers()
                (wrapped[0] if isinstance(wrapped, list) else wrapped).step()
            elif any(each.grad is not None for each in _parameters(optimizer)):
                trainer.strategy.optimizer_step(optimizer, closure=lambda: None)
            optimizer.zero_grad()

    @property
    def _adam_settings(self) -> dict[str, Any]:
        betas = tuple(map(float, self.recipe.betas))
        return {"betas": betas, "weight_decay": self.recipe.weight_decay}

    def _optimizer(self, network: nn.Module, lr: float) -> Optimizer:
        # Lightning leaves a fused optimiser's gradients scaled, which clipping and Muon cannot use.
        recipe, fused = self.recipe, self.model.trainer.precision != "16-mixed"
        options: dict[str, Any] = self._adam_settings | {"lr": lr, "fused": fused}
        matrices = [matrix for part in muon_parts(network) for matrix in part.hidden_matrices()]
        if not (matrices and recipe.muon):
            return torch.optim.AdamW(network.parameters(), **options)
        others = [each for each in network.parameters() if not any(each is m for m in matrices)]
        muon = recipe.muon, recipe.muon_momentum, recipe.muon_shrink
        return MuonAdamW(matrices, others, *muon, **options)


def check_trainer(trainer: Trainer) -> None:
    """Forked or spawned processes would hand back only weights, and not a whole model."""
    forks = hasattr(trainer.strategy.launcher, "get_extra_results")
    if forks or not isinstance(trainer.strategy, SingleDeviceStrategy | DDPStrategy):
        raise InputError("--trainer.strategy is ddp, run from a script or `vegan fit`, or left out")
    if trainer.precision not in ("32-true", "16-mixed", "bf16-mixed"):
        raise InputError("--trainer.precision is 32-true, bf16-mixed or 16-mixed")


def muon_parts(network: nn.Module) -> list[Any]:
    """The outermost modules that name their `hidden_matrices`."""
    if hasattr(network, "hidden_matrices"):
        return [network]
    return [part for child in network.children() for part in muon_parts(child)]


@torch.no_grad()
def share(trainer: Trainer, parameters: list[Tensor], networks: Iterable[nn.Module]) -> None:
    """Average the gradients, and copy the first process's buffers of `networks`, in one message."""
    if trainer.world_size == 1:
        return
    parameters = [each for each in parameters if each.requires_grad]
    gradients = [torch.zeros_like(each) if each.grad is None else each.grad for each in parameters]
    if not gradients:
        return
    reached = beside(gradients[0], [float(each.grad is not None) for each in parameters])
    gradients.append(reached)
    buffers = [each for net in networks for each in net.buffers() if each.is_floating_point()]
    torch._foreach_div_(gradients, trainer.world_size)
    sent = buffers if trainer.is_global_zero else [torch.zeros_like(each) for each in buffers]
    total = torch.cat([as_stored(each).flatten() for each in gradients + sent])
    total = trainer.strategy.reduce(total, reduce_op="sum")
    targets = [as_stored(each) for each in gradients + buffers]
    for target, part in zip(targets, total.split([t.numel() for t in targets]), strict=True):
        target.copy_(part.view_as(target))
    # A weight that no process reached keeps no gradient, or weight decay would shrink it.
    for place, parameter in enumerate(parameters):
        if parameter.grad is None and reached[place]:
            parameter.grad = gradients[place]


@contextmanager
def frozen(*networks: nn.Module) -> Iterator[None]:
    """Let gradients pass through these networks without reaching their weights."""
    trained = [each for network in networks for each in network.parameters() if each.requires_grad]
    for parameter in trained:
        parameter.requires_grad = False
    try:
        yield
    finally:
        for parameter in trained:
            parameter.requires_grad = True


def _parameters(optimizer: Optimizer) -> list[Tensor]:
    return [each for group in optimizer.param_groups for each in group["params"]]
