"""The chain's loss. Where the generator's law is known, the optimal logistic critic is too."""

from typing import Any

import torch
from torch import Tensor

from vegan.data import Batch
from vegan.objectives.base import Objective


class LogScore(Objective):
    """That critic is log p_data − log p_g, and its mean on real rows is least at p_g = p_data.

    Only −log p_g depends on the generator, so nothing is drawn.
    """

    def draw(self, batch: Batch) -> Tensor:
        return batch.outputs

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        """Labels are perturbed only if the user has set a bandwidth."""
        data = self.gan.data
        labels = batch.auxiliary if data.fixed_bandwidth else batch.labels
        rows = len(data.split.train[0])
        return self.gan.critic(self.gan.generator, _with_blanks(batch), labels, rows)

    def held_out_scores(self, generator: Any, batch: Batch) -> Tensor:
        return -generator.log_probabilities(_with_blanks(batch), batch.labels)


def _with_blanks(batch: Batch) -> Tensor:
    if batch.observed is None:
        return batch.outputs
    return batch.outputs.masked_fill(batch.observed == 0, torch.nan)
