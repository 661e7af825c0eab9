"""CcGAN (Ding et al., 2023), the predecessor of VE-cGAN."""

import math
from typing import Any, Literal

from torch import Tensor

from vegan.data import Batch
from vegan.errors import InputError
from vegan.maths.losses import as_fake, as_real
from vegan.maths.vicinity import Box, Gaussian, largest_gap, pick, silverman_bandwidth
from vegan.models.base import ConditionalGAN


class CcGAN(ConditionalGAN):
    """Both networks get t = x + N(0, σ²), and real rows come from the vicinity of t.

    Args:
        vicinity: Weight rows by 1[|x − t| ≤ κ] (hard), or by exp(−ν·(x − t)²) with ν = 1/κ² (soft).
        sigma: σ, in standard deviations of a label. By default 1.06·N^(−1/5) for one label.
        kappa: κ, likewise. By default `gaps` times the largest gap between labels.
        gaps: 1 or 2, by the rule of thumb.
    """

    def __init__(
        self,
        vicinity: Literal["hard", "soft"] = "soft",
        sigma: float | None = None,
        kappa: float | None = None,
        gaps: float = 1.0,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if kappa and gaps != 1:
            raise InputError("--model.gaps has no effect where kappa is given; leave it out")
        self.hard, self.sigma, self.kappa, self.gaps = vicinity == "hard", sigma, kappa, gaps

    def on_fit_start(self) -> None:
        space, labels = self.generator.layout.labels, self.data.training_rows()[0].labels
        rows = len(self.data.split.train[0])
        kappa = self.kappa or self.gaps * largest_gap(space, labels) or 1.0
        self.blur = Gaussian(space, self.sigma or silverman_bandwidth(rows, space.continuous))
        self.vicinity = Box(space, kappa) if self.hard else Gaussian(space, kappa / math.sqrt(2))

    def draw(self, batch: Batch) -> Tensor:
        batch.fake_labels = self.blur.perturb(batch.labels)
        return super().draw(batch)

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        targets = batch.fake_labels
        weights = self.vicinity.weights(targets, batch.labels)
        real = batch.outputs[pick(weights)]
        losses = as_real(self.critic(real, targets)) + as_fake(self.critic(fake, targets))
        # A target with an empty vicinity has no real row to be compared with.
        return (losses * weights.any(1)).mean()

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        return as_real(self.critic(fake, batch.fake_labels)).mean()
