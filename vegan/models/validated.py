"""Scoring a GAN's averaged generator on held-out rows, and acting on the scores."""

import logging

from torch import Tensor

from vegan.data import Batch
from vegan.data.collapse import COLLAPSED, spread_over_error
from vegan.maths.exact import own_row_term
from vegan.maths.seeds import seeded
from vegan.models.calibration import calibrate
from vegan.models.networks import Networks
from vegan.nets.generator import Generator

VALIDATION_DRAWS = 2048

log = logging.getLogger(__name__)


class Validated(Networks):
    """The part of `ConditionalGAN` that keeps the best state and stops early."""

    epochs: float  # the planned length of the run

    def held_out_score(self, batch: Batch, draws: Tensor) -> Tensor:
        """(members, rows) energy scores, from (rows, n, *shape) draws. Lower is better."""
        scores = own_row_term(draws.flatten(2), batch.outputs.flatten(1), lambda d: d.norm(dim=-1))
        return batch.by_member(scores)

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        if self.trainer.sanity_checking:
            return
        scores = self.held_out_score(batch, self._fixed_draws(self.shadows.average, batch))
        # Every process scores the same rows, but devices may round differently.
        scores = self.trainer.strategy.reduce(scores)
        self.log("val/score", scores.mean(), batch_size=1, prog_bar=True)
        if self.trainer.state.fn == "fit" and self.recipe.keep_best:
            self.shadows.consider(scores, self.global_step, self.recipe.patience, self.epochs)
            if not self.shadows.waiting(self.global_step, self.recipe.patience).any():
                self.trainer.should_stop = True
            if self.trainer.should_stop:
                with seeded(self.seed, "calibration", device=self.device):
                    calibrate(self.shadows.best, self.data.source.schema, batch)

    def test_step(self, batch: Batch, batch_idx: int) -> None:
        """The energy score alone. The `Judge` callback adds the other metrics and the report."""
        if len(batch.labels) and not self.generator.layout.is_image:
            draws = self._fixed_draws(self.shadows.chosen, batch)
            score = Validated.held_out_score(self, batch, draws).mean()
            self.log("test/score", score, batch_size=1)

    def _fixed_draws(self, generator: Generator, batch: Batch) -> Tensor:
        """The same noise each time, so that scores differ only as the weights do."""
        n = min(max(VALIDATION_DRAWS * batch.members // len(batch.labels), 4), 32)
        draw = generator.draw if batch.members == generator.members else generator.draw_mixed
        with seeded(self.seed, "validation", device=self.device):
            return batch.masked(draw(batch.labels, n).float())

    def _warn_of_collapse(self) -> None:
        spread = spread_over_error(self.sampler(), self.data)
        if self.trainer.is_global_zero and spread is not None and spread < COLLAPSED:
            log.warning(
                "The model has collapsed: its draws spread only %.2f times as far as they err. "
                "Train for longer, or with the default settings.",
                spread,
            )
