"""A model's defaults for a given data set."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import torch
from torch import Tensor

from vegan.errors import InputError
from vegan.maths.muon import MuonAdamW
from vegan.nets.catalogue import Blueprint
from vegan.nets.layout import Layout

AUGMENTED_EPOCHS = 8, 40


@dataclass(frozen=True)
class Recipe:
    """`ConditionalGAN` documents the fields that users can set.

    Attributes:
        steps: Generator updates, unless the trainer sets a length.
        batch_size: Unless the data module sets one.
        muon_momentum: That of the hidden matrices, if not the first of `betas`.
        muon_shrink: Their weight decay, as a multiple of `weight_decay`.
    """

    generator: Blueprint
    critic: Blueprint
    steps: int
    batch_size: int
    lr: float
    critic_lr: float = 0.0
    betas: tuple[float, float] = (0.9, 0.99)
    weight_decay: float = 0.0
    muon: float = 0.0
    warmup: float = 0.0
    decay: float = 0.0
    averaging: float = 0.0
    keep_best: bool = False
    patience: float = math.inf
    critic_steps: int = 1
    augment: float = 0.0
    muon_momentum: float | None = None
    muon_shrink: float = 1.0

    def __post_init__(self) -> None:
        for name in (
            "lr",
            "critic_lr",
            "weight_decay",
            "muon",
            "warmup",
            "decay",
            "averaging",
            "patience",
            "augment",
        ):
            if not getattr(self, name) >= 0:
                raise InputError(f"--model.{name} cannot be {getattr(self, name)}")
        if self.critic_steps < 1 or not all(0 <= beta < 1 for beta in self.betas):
            raise InputError("--model.critic_steps is at least 1, and each of betas lies in [0, 1)")

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        networks: dict = {role: Blueprint(**plain[role]) for role in ("generator", "critic")}
        return cls(**plain | networks)

    def overridden(self, options: dict[str, Any]) -> Self:
        """With each option that is not None. Another network drops the usual one's arguments."""
        options = {name: value for name, value in options.items() if value is not None}
        for role in ("generator", "critic"):
            usual = getattr(self, role)
            name = options.get(role, usual.name)
            args = usual.args if name == usual.name else {}
            options[role] = Blueprint(name, args | options.pop(f"{role}_args", {}))
        return replace(self, **options)

    def rate(self, step: float, total: float) -> float:
        """The share of the learning rate in force: a rise, a plateau, and a straight fall."""
        if math.isinf(total):
            return 1.0
        rise = (step + 1) / (self.warmup * total) if self.warmup else 1.0
        fall = (1 - step / total) / self.decay if self.decay else 1.0
        return min(1.0, rise, fall)

    def augmentation(self, epochs: float) -> float:
        """Its chance. A critic can only learn by heart what it has seen many times."""
        first, last = AUGMENTED_EPOCHS
        return self.augment * min(max((epochs - first) / (last - first), 0), 1)

    @property
    def adam_settings(self) -> dict[str, Any]:
        return {"betas": tuple(map(float, self.betas)), "weight_decay": self.weight_decay}

    def optimizer(
        self,
        parameters: Sequence[Tensor],
        lr: float,
        fused: bool,
        matrices: list[Tensor] | None = None,
    ) -> torch.optim.Optimizer:
        options = self.adam_settings
        if not (matrices and self.muon):
            return torch.optim.AdamW(parameters, lr=lr, fused=fused, **options)
        others = [each for each in parameters if not any(each is matrix for matrix in matrices)]
        return MuonAdamW(
            matrices,
            others,
            self.muon,
            self.muon_momentum,
            self.muon_shrink,
            lr=lr,
            fused=fused,
            **options,
        )


def image_recipe(layout: Layout, accelerated: bool) -> Recipe:
    """Colour is taken for photographs, which take longer to learn. A GPU has room for far more."""
    growth, width = (4, 96) if accelerated else (1, 32)
    colour = layout.shape[0] > 1
    # Past 28 pixels a step costs a third more, and fewer keep a grey run to about the same time.
    steps = 12_000 if colour else 6000 if layout.shape[-1] <= 28 else 5000
    return Recipe(
        Blueprint("ResidualGenerator", {"width": width, "smooth": colour}),
        Blueprint("ResidualCritic", {"width": width}),
        steps=growth * steps,
        batch_size=128 if accelerated else 48,
        lr=3e-3,
        critic_lr=3e-3,
        betas=(0.3, 0.99),
        weight_decay=0.05,
        muon=10.0,
        muon_momentum=0.8,
        muon_shrink=10.0,
        decay=0.8,
        averaging=0.1,
        augment=0.8,
    )


def table_recipe() -> Recipe:
    """For a generator that plays against a learned critic."""
    return Recipe(
        Blueprint("EnsembleGenerator"),
        Blueprint("TableCritic"),
        steps=3000,
        batch_size=256,
        lr=5e-4,
        critic_lr=2e-3,
        betas=(0.5, 0.99),
        decay=0.5,
        averaging=0.1,
        keep_best=True,
    )
