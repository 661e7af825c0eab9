"""A model's options, and the values that it chooses for a given data set."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

from vegan.errors import InputError
from vegan.models.averaging import TOLERANCE
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.layout import Layout


def _option(usual: object = None) -> Any:
    """None unless the user sets it. A recipe that does not set it takes the `usual` value."""
    return field(default=None, metadata={"usual": usual})


@dataclass(frozen=True, kw_only=True)
class Options:
    """The options that every model takes. The model chooses each one that is left out.

    Args:
        lr: The generator's learning rate.
        critic_lr: The critic's learning rate.
        betas: Adam's decay rates.
        weight_decay: Decoupled weight decay, as in AdamW.
        muon: Hidden matrices train by Muon at this multiple of the rate. 0 leaves them to Adam.
        warmup: The share of the run over which the rates rise from zero.
        decay: The share of the run over which they fall to zero at its end.
        averaging: The saved weights are an EMA over about this share of the updates so far.
        keep_best: Hold rows out, and save the state that scores best on them.
        patience: Stop once that score has not improved for this many updates.
        critic_steps: Critic updates for each generator update.
        augment: The chance of each augmentation of the images that a default critic sees, once
            they have all been seen many times.
        rejection: When training ends, fit and store a critic for rejection sampling.
        compile: Run the networks through `torch.compile`.
    """

    lr: float = _option(1e-3)
    critic_lr: float = _option(0.0)
    betas: tuple[float, float] = _option((0.9, 0.99))
    weight_decay: float = _option(0.0)
    muon: float = _option(0.0)
    warmup: float = _option(0.0)
    decay: float = _option(0.0)
    averaging: float = _option(0.0)
    keep_best: bool = _option(False)
    patience: int = _option(math.inf)
    critic_steps: int = _option(1)
    augment: float = _option(0.0)
    rejection: bool = _option(False)
    compile: bool = _option(False)


@dataclass(frozen=True)
class Recipe(Options):
    """The networks and every setting of a run. A checkpoint keeps it, so it outlives the defaults.

    Attributes:
        steps: Generator updates, unless the trainer sets a length.
        batch_size: Rows in a batch, unless the data module sets that.
        weights: The weights of the model's loss terms, under the names of its options.
        muon_momentum: The momentum of the hidden matrices, if not the first of `betas`.
        muon_shrink: Their weight decay, as a multiple of `weight_decay`.
        tolerance: By how many standard errors a later state may score worse, and still be kept.
    """

    generator: NetworkConfig
    critic: NetworkConfig
    steps: int
    batch_size: int
    weights: dict[str, float] = field(default_factory=dict)
    muon_momentum: float | None = None
    muon_shrink: float = 1.0
    tolerance: float = TOLERANCE

    def __post_init__(self) -> None:
        for each in fields(Options):
            if getattr(self, each.name) is None:
                object.__setattr__(self, each.name, each.metadata["usual"])
        for name, value in self.settings.items():
            if isinstance(value, int | float) and not value >= 0:
                raise InputError(f"--model.{name} cannot be {value}")
        if self.critic_steps < 1 or not all(0 <= beta < 1 for beta in self.betas):
            raise InputError("--model.critic_steps is at least 1, and each of betas lies in [0, 1)")

    @property
    def settings(self) -> dict[str, Any]:
        return vars(self) | self.weights

    @classmethod
    def from_plain(cls, plain: dict[str, Any]) -> Self:
        networks: dict = {role: NetworkConfig(**plain[role]) for role in ("generator", "critic")}
        return cls(**plain | networks)

    def overridden(self, options: Mapping[str, Any]) -> Self:
        """With each option that is not None. Another network drops the usual one's arguments."""
        given = {name: value for name, value in options.items() if value is not None}
        for role in ("generator", "critic"):
            usual = getattr(self, role)
            name = given.get(role, usual.name)
            args = usual.args if name == usual.name else {}
            given[role] = NetworkConfig(name, args | given.pop(f"{role}_args", {}))
        weights = {name: given.pop(name) for name in given.keys() - vars(self).keys()}
        return replace(self, weights=self.weights | weights, **given)


def image_recipe(layout: Layout, accelerated: bool) -> Recipe:
    """Colour is taken for photographs, which take longer to learn. A GPU has room for far more."""
    growth, width = (4, 96) if accelerated else (1, 32)
    colour = layout.shape[0] > 1
    # Past 28 pixels a step costs a third more, and fewer keep a grey run to about the same time.
    steps = 12_000 if colour else 6000 if layout.shape[-1] <= 28 else 5000
    return Recipe(
        NetworkConfig("ResidualGenerator", {"width": width, "smooth": colour}),
        NetworkConfig("ResidualCritic", {"width": width}),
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
        NetworkConfig("EnsembleGenerator"),
        NetworkConfig("TableCritic"),
        steps=3000,
        batch_size=256,
        lr=5e-4,
        critic_lr=2e-3,
        betas=(0.5, 0.99),
        decay=0.5,
        averaging=0.1,
        keep_best=True,
    )
