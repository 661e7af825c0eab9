"""Stopping at the VE-cGAN paper's t*."""

import math
from typing import Any

from lightning import Trainer

from vegan.callbacks.length import RunLength
from vegan.data import VicinalDataModule
from vegan.maths.bounds import paper_t_star, t_star


class StopAtTStar(RunLength):
    """Stop after t* epochs: ⌊100·N^(1/(3+d_x))⌋, or Eq. 31 if `distance` is given.

    It keeps no state, so it holds under resume. It logs `t_star` on reaching it.

    Args:
        stop: If false, only mark t* and train on, as in Figure 1(a).
        constant: The 100 above.
        distance: For Eq. 31, the mean RKHS distance from the truth to the first model.
        peak: For Eq. 31, ‖q̃‖∞. By default, the peak density of the data's vicinity.
        delta: For Eq. 31, the chance that the bound fails.
    """

    def __init__(
        self,
        stop: bool = True,
        constant: float = 100,
        distance: float | None = None,
        peak: float | None = None,
        delta: float = 0.05,
    ) -> None:
        self.stop, self.constant = stop, constant
        self.distance, self.peak, self.delta = distance, peak, delta

    def epochs(self, data: VicinalDataModule) -> int:
        rows, layout = max(map(len, data.split.train)), data.source.schema.layout
        if self.distance is None:
            return max(1, paper_t_star(rows, layout.labels.continuous, self.constant))
        peak = self.peak or data.vicinity.peak
        return max(1, math.floor(t_star(rows, layout.size, peak, self.distance, self.delta)))

    def batches(self, model: Any, data: VicinalDataModule) -> int | None:
        return self.epochs(data) * len(data.train_dataloader()) if self.stop else None

    def on_train_epoch_end(self, trainer: Trainer, pl_module: Any) -> None:
        if trainer.current_epoch + 1 == self.epochs(pl_module.data):
            pl_module.log("t_star", trainer.current_epoch + 1.0)
