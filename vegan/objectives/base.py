"""What every term of the losses provides."""

from typing import Any, Protocol

from lightning import Trainer
from torch import Tensor

from vegan.data import Batch, PreparedData
from vegan.maths.exact import own_row_term
from vegan.nets.generator import Generator

VALIDATION_DRAWS = 2048


class GAN(Protocol):
    """What an objective may use of the model that it belongs to."""

    generator: Generator
    critic: Any
    seed: int

    @property
    def data(self) -> PreparedData: ...
    @property
    def trainer(self) -> Trainer: ...
    @property
    def progress(self) -> float: ...
    def logs_now(self, batch: Batch) -> bool: ...
    def log_means(self, values: dict[str, Tensor]) -> None: ...


class Objective:
    """One term of a GAN's losses. The model adds up those of all its objectives.

    The first objective in a model's list also makes the draws and scores the held-out rows.
    """

    def __init__(self, gan: GAN, weight: float = 1.0) -> None:
        self.gan, self.weight = gan, weight

    def initialise(self) -> None:
        """Called once for new networks, after the generator has seen its training rows."""

    def start(self) -> None:
        """Called in every process when training starts or resumes."""

    def draw(self, batch: Batch) -> Tensor:
        return self.gan.generator.draw(batch.fake_labels)[:, 0]

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor | float:
        return 0.0

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor | float:
        return 0.0

    def held_out_scores(self, generator: Generator, batch: Batch) -> Tensor:
        """Scores shaped (members, rows), where lower is better. These are energy scores."""
        draws, real = held_out_draws(generator, batch).flatten(2), batch.outputs.flatten(1)
        return batch.by_member(own_row_term(draws, real, lambda gaps: gaps.norm(dim=-1)))

    def state_dict(self) -> dict[str, Tensor]:
        """What a resumed run needs, apart from the networks."""
        return {}

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        """Called before `start` when a run resumes."""


def held_out_draws(generator: Generator, batch: Batch) -> Tensor:
    """Several draws for each row, shaped (rows, n, *shape)."""
    n = min(max(VALIDATION_DRAWS * batch.members // len(batch.labels), 4), 32)
    draw = generator.draw if batch.members == generator.members else generator.draw_mixed
    return batch.masked(draw(batch.labels, n).float())
