"""Keeping a `MomentCritic` through a run."""

from functools import partial
from typing import Any

from torch import Tensor

from vegan.errors import InputError
from vegan.maths.seeds import seeded
from vegan.models.base import ConditionalGAN
from vegan.nets.moments import MomentCritic

FEWEST_IMAGES, BASIS_IMAGES, MOST_IMAGES = 1000, 8000, 20_000
PART = 64  # at 128 pixels, many more at once would need more memory than training does


class MomentMatched(ConditionalGAN):
    """Adds `moment_loss`, for images that are many and all labelled. Otherwise it is zero.

    The critic is made anew from the data when a fit starts, so it is no part of the model's state.
    A checkpoint keeps only what it remembers of the draws.

    Args:
        moment_share: For images, the weight of the Gaussian critics on their principal components,
            as a share of `exact_weight`; 0 is off.
    """

    exact_weight: float
    _moments: tuple[MomentCritic, ...] = ()  # a tuple, so that torch does not register it
    _remembered: dict[str, Tensor] | None = None

    def __init__(self, moment_share: float = 0.25, **options: Any) -> None:
        super().__init__(**options)
        if not moment_share >= 0:
            raise InputError(f"--model.moment_share cannot be {moment_share}")
        self.moment_share = moment_share

    def on_fit_start(self) -> None:
        layout, remembered = self.generator.layout, self._remembered
        self._moments, self._remembered = (), None
        if not (self.exact_weight and self.moment_share and layout.is_image):
            return
        rows, strategy = self.data.labelled_rows()[0][:MOST_IMAGES], self.trainer.strategy
        if len(self.data.unlabelled_rows()) or len(rows) < FEWEST_IMAGES:
            return
        # Processes pool their draws, so they need one basis, which unlike machines may not find.
        critic: Any = strategy.broadcast(self._measure(rows) if strategy.is_global_zero else None)
        if remembered and self.trainer.ckpt_path:
            critic.load_state_dict(remembered)
        self._moments = (critic.to(strategy.root_device),)

    def moment_loss(self, fake: Tensor, labels: Tensor) -> Tensor | float:
        if not self._moments:
            return 0.0
        total = partial(self.trainer.strategy.reduce, reduce_op="sum")
        return self.exact_weight * self.moment_share * self._moments[0](fake, labels, total)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_save_checkpoint(checkpoint)
        if self._moments:
            checkpoint["vegan"]["moments"] = self._moments[0].state_dict()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        super().on_load_checkpoint(checkpoint)
        self._remembered = checkpoint["vegan"].get("moments")

    def _measure(self, rows: Tensor) -> MomentCritic:
        source, sample = self.data.source.rows, self.data.training_rows(BASIS_IMAGES)[0]
        labels = source.labels.cpu()[rows]
        parts = (source[part].outputs.cpu() for part in rows.split(PART))
        with seeded(self.seed, "moments"):
            return MomentCritic(self.generator.layout.labels, sample.outputs.cpu(), labels, parts)
