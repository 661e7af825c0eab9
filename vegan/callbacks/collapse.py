"""A warning at the end of a run whose draws have lost their variety."""

import logging

from lightning import Callback, Trainer

from vegan.judging.variety import COLLAPSED, spread_over_error
from vegan.models import ConditionalGAN

log = logging.getLogger(__name__)


class CollapseWarning(Callback):
    def on_fit_end(self, trainer: Trainer, model: ConditionalGAN) -> None:
        spread = spread_over_error(model.sampler(), model.data)
        if trainer.is_global_zero and spread is not None and spread < COLLAPSED:
            log.warning(
                "The model has collapsed: its draws spread only %.2f times as far as they err. "
                "Train for longer, or with the default settings.",
                spread,
            )
