"""How long a run is, and the schedules that follow from that."""

from dataclasses import dataclass
from typing import Any, Self

from lightning import Callback

from vegan.data import PreparedData
from vegan.models.optimisation import Stepping
from vegan.models.recipe import Recipe

AUGMENTED_EPOCHS = 8, 40


class RunLength(Callback):
    """A callback that takes the place of a model's default length. A trainer's limits still hold.

    Attributes:
        rounds: The run is cut into this many, and every schedule starts again in each.
    """

    rounds = 1

    def batches(self, data: PreparedData, usual: int, ranks: int) -> int | None:
        """How many batches each of `ranks` processes should see, or None for the `usual` number."""
        raise NotImplementedError


@dataclass(frozen=True)
class Plan:
    """`steps` counts generator updates, each of which takes `batches_per_update` batches."""

    recipe: Recipe
    steps: int
    batches_per_epoch: int
    accumulate: int = 1
    rounds: int = 1

    @classmethod
    def of(cls, trainer: Any, recipe: Recipe, data: PreparedData) -> Self:
        """The shortest of the trainer's limits and its callbacks', or else the recipe's length."""
        accumulate = next((c.accumulate for c in trainer.callbacks if isinstance(c, Stepping)), 1)
        deciding = [each for each in trainer.callbacks if isinstance(each, RunLength)]
        per_update, ranks = recipe.critic_steps * accumulate, trainer.world_size
        epoch, limit = data.epoch_length(ranks), trainer.limit_train_batches
        epoch = max(1, min(epoch, limit) if isinstance(limit, int) else int(epoch * limit))
        lengths = [each.batches(data, recipe.steps * per_update, ranks) for each in deciding]
        lengths += [(trainer.max_epochs or 0) * epoch, trainer.max_steps * per_update]
        limits = [max(1, length // per_update) for length in lengths if length and length > 0]
        steps, rounds = min(limits, default=recipe.steps), max([1, *(c.rounds for c in deciding)])
        return cls(recipe, steps - steps % rounds or steps, epoch, accumulate, rounds)

    @property
    def batches_per_update(self) -> int:
        return self.recipe.critic_steps * self.accumulate

    @property
    def round_steps(self) -> int:
        return max(1, self.steps // self.rounds)

    @property
    def epochs(self) -> float:
        return self.steps * self.batches_per_update / self.batches_per_epoch

    def ends_update(self, batch_number: int) -> bool:
        return (batch_number + 1) % self.batches_per_update == 0

    def rate(self, step: int) -> float:
        """The share of the learning rate in force: a rise, a plateau, and a straight fall."""
        warmup, decay, total = self.recipe.warmup, self.recipe.decay, self.round_steps
        rise = (step % total + 1) / (warmup * total) if warmup else 1.0
        fall = (1 - step % total / total) / decay if decay else 1.0
        return min(1.0, rise, fall)

    def ema_weight(self, step: int) -> float:
        """The weight of the newest state in the average."""
        return 1 / (1 + self.recipe.averaging * (step % self.round_steps))

    def augmentation(self, batch_number: int) -> float:
        """The chance of each augmentation. A critic memorises only what it has seen many times."""
        (first, last), epochs = AUGMENTED_EPOCHS, batch_number // self.batches_per_epoch
        return self.recipe.augment * min(max((epochs - first) / (last - first), 0), 1)
