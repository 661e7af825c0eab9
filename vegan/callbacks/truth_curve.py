"""The error against a known law, as training goes."""

from typing import Any

from lightning import LightningModule, Trainer

from vegan.callbacks.periodic import Periodic
from vegan.data import Synthetic
from vegan.data.truth import score_against_truth
from vegan.data.vicinal import attached_data
from vegan.errors import InputError
from vegan.sampling.sampler import Sampler


class TruthCurve(Periodic):
    """Logs `truth/L`, `truth/sliced_w2` and `truth/spread` on `Synthetic` data: Figure 1(a)."""

    def __init__(self, points: int = 30) -> None:
        super().__init__(points)

    def setup(self, trainer: Trainer, pl_module: LightningModule, stage: str) -> None:
        if not isinstance(attached_data(trainer), Synthetic):
            raise InputError("TruthCurve needs a known law, so --data Synthetic")

    def look(self, trainer: Trainer, model: Any, sampler: Sampler) -> dict[str, float]:
        scores = score_against_truth(sampler, model.data.law, draws=500, thorough=False)
        return {f"truth/{name}": value for name, value in scores.items()}
