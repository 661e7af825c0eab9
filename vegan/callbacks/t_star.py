"""Stopping at the VE-cGAN paper's t*."""

import math
from dataclasses import dataclass

from lightning import Trainer

from vegan.data import PreparedData
from vegan.maths.bounds import paper_t_star, t_star
from vegan.models import ConditionalGAN
from vegan.models.plan import RunLength


@dataclass(eq=False)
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

    stop: bool = True
    constant: float = 100
    distance: float | None = None
    peak: float | None = None
    delta: float = 0.05

    def epochs(self, data: PreparedData) -> int:
        rows, layout = max(map(len, data.split.train)), data.source.schema.layout
        if self.distance is None:
            return max(1, paper_t_star(rows, layout.labels.continuous, self.constant))
        peak = self.peak or data.vicinity.peak
        return max(1, math.floor(t_star(rows, layout.size, peak, self.distance, self.delta)))

    def batches(self, data: PreparedData, usual: int, ranks: int) -> int | None:
        return self.epochs(data) * data.epoch_length(ranks) if self.stop else None

    def on_train_epoch_end(self, trainer: Trainer, model: ConditionalGAN) -> None:
        if trainer.current_epoch + 1 == self.epochs(model.data):
            model.log("t_star", trainer.current_epoch + 1.0)
