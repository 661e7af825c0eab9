"""Gaussian critics on images' principal components, and the loss that they give."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.data import Batch, PreparedData
from vegan.maths.devices import full_precision
from vegan.maths.gaussian_critic import GaussianCritic
from vegan.maths.label_space import LabelSpace
from vegan.maths.pixels import as_floats
from vegan.maths.seeds import seeded
from vegan.objectives.base import Objective

MOST_CLASSES = 100
COMPONENTS, COMPONENTS_BY_CLASS = 256, 48
MEMORY, MEMORY_BY_CLASS = 2000, 250
LABEL_GAIN = 3.0  # so that the ridge is small beside a one-hot's second moment too
SMALLEST_SPREAD = 0.05  # a few grey levels: a flatter component is not worth matching
FEWEST_IMAGES, BASIS_IMAGES, MOST_IMAGES = 1000, 8000, 20_000
PART = 64  # at 128 pixels, many more at once would need more memory than training does


class MomentCritic(nn.Module):
    """It sees draws that vary too little in faint directions, or that mark their label there.

    One critic takes many components, jointly with the label. Another takes the leading ones for
    each class of one label.

    Args:
        sample: Training images, as stored, whose principal components are taken.
        labels: Those of a larger sample, which gives the real moments.
        parts: Its images, a few at a time.
    """

    centre: Tensor
    basis: Tensor

    def __init__(
        self, space: LabelSpace, sample: Tensor, labels: Tensor, parts: Iterable[Tensor]
    ) -> None:
        super().__init__()
        self.space = space
        self.column = next((i for i, k in enumerate(space.classes) if 1 < k <= MOST_CLASSES), None)
        pixels = as_floats(sample).flatten(1)
        centre, count = pixels.mean(0), min(COMPONENTS, pixels.shape[1] // 6, len(pixels) // 8)
        _, lengths, directions = torch.svd_lowrank(pixels - centre, count)
        spreads = lengths / len(pixels) ** 0.5
        basis = (directions / spreads)[:, spreads > SMALLEST_SPREAD]
        self.register_buffer("centre", centre, persistent=False)
        self.register_buffer("basis", basis, persistent=False)
        # Filled in place, since many small results would keep each part's memory from being reused.
        components, done = torch.empty(len(labels), basis.shape[1]), 0
        for part in parts:
            components[done : done + len(part)] = self._components(as_floats(part))
            done += len(part)
        views = self._views(components, labels)
        self.critics = nn.ModuleList([GaussianCritic(*views[0], 1, MEMORY)])
        if self.column is not None:
            by_class = GaussianCritic(*views[1], space.classes[self.column], MEMORY_BY_CLASS)
            if by_class.trusted.any():
                self.critics.append(by_class)
            else:
                self.column = None

    @full_precision
    def forward(self, fake: Tensor, labels: Tensor, total: Callable[[Tensor], Tensor]) -> Tensor:
        """The generator's loss. The draws are remembered afterwards, so none is its own judge."""
        loss, views = fake.new_zeros(()), self._views(self._components(fake), labels)
        critic: Any
        for critic, view in zip(self.critics, views, strict=True):
            loss = loss + critic(*view).mean()
            critic.remember(*view, total)
        return loss

    def _components(self, images: Tensor) -> Tensor:
        return (images.flatten(1) - self.centre) @ self.basis

    def _views(self, components: Tensor, labels: Tensor) -> list[tuple[Tensor, Tensor]]:
        """Each critic's vectors and groups."""
        features = LABEL_GAIN * F.pad(self.space.features(labels), (1, 0), value=1)
        smooth = features[:, : 1 + self.space.smooth_width]
        known = features if sum(self.space.classes) <= MOST_CLASSES else smooth
        views = [(torch.cat([known, components], 1), torch.zeros_like(labels[:, 0]).long())]
        if self.column is not None:
            leading = torch.cat([smooth, components[:, :COMPONENTS_BY_CLASS]], 1)
            views.append((leading, labels[:, self.column].long()))
        return views


class Moments(Objective):
    """A `MomentCritic` is measured anew from the data, so only its memory of draws is saved."""

    memory: dict[str, Tensor] | None = None

    @staticmethod
    def suits(data: PreparedData) -> bool:
        """Whether the images are many, and all labelled."""
        return len(data.labelled_rows()[0]) >= FEWEST_IMAGES and not len(data.unlabelled_rows())

    def start(self) -> None:
        # Processes pool their draws, so they need one basis, which unlike machines may not find.
        strategy = self.gan.trainer.strategy
        critic = strategy.broadcast(self._measure() if strategy.is_global_zero else None)
        assert critic is not None
        critic.load_state_dict(self.memory or critic.state_dict())
        self.critic = critic.to(strategy.root_device)
        self.memory = self.critic.state_dict()  # the tensors themselves, which it updates in place

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        total = partial(self.gan.trainer.strategy.reduce, reduce_op="sum")
        return self.weight * self.critic(fake, batch.labels, total)

    def state_dict(self) -> dict[str, Tensor]:
        return self.memory or {}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        self.memory = state

    def _measure(self) -> MomentCritic:
        data, space = self.gan.data, self.gan.generator.layout.labels
        rows, source = data.labelled_rows()[0][:MOST_IMAGES], data.source.rows
        sample = data.training_rows(BASIS_IMAGES)[0].outputs
        parts = (source[part].outputs for part in rows.split(PART))
        with seeded(self.gan.seed, "moments"):
            return MomentCritic(space, sample, source.labels[rows], parts)
