"""The exact critic (Eq. 21–24): a table's whole loss, or a term beside an adversarial one."""

from torch import Tensor

from vegan.data import Batch
from vegan.maths.determinism import determinism
from vegan.maths.devices import full_precision
from vegan.maths.exact import pair_term
from vegan.nets.generator import Generator
from vegan.objectives.base import Objective, held_out_draws


class Exact(Objective):
    """The own-row and pair terms of an `ExactCritic`, for each member of an ensemble."""

    def initialise(self) -> None:
        if fit := self.gan.generator.linear_fit():
            self.gan.critic.whiten_by(fit.root)

    def start(self) -> None:
        if fit := self.gan.generator.linear_fit():
            self.gan.critic.score_axes(fit.slope, fit.root)

    def draw(self, batch: Batch) -> Tensor:
        return self.gan.generator.draw(batch.labels, self.gan.critic.draws)

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        parts = map(batch.by_member, (fake, batch.outputs, batch.labels))
        return self.gan.critic(*parts, batch.vicinity, _complete_rows(batch)).sum()

    def held_out_scores(self, generator: Generator, batch: Batch) -> Tensor:
        """The held-out rows also choose the bandwidth, unless the user has set it."""
        critic, draws = self.gan.critic, held_out_draws(generator, batch)
        draws, real, labels = map(batch.by_member, (draws, batch.outputs, batch.labels))
        if not self.gan.data.fixed_bandwidth:
            critic.choose_bandwidth(draws, real, labels, batch.vicinity)
        self.gan.log_means({"val/bandwidth": critic.factor * batch.vicinity.bandwidth})
        return critic.own_rows(draws, real, _complete_rows(batch))


class PairTerm(Objective):
    """The pair term on raw outputs, with one draw for each row."""

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        return self.weight * pair_loss(
            fake, batch.outputs, batch.vicinity.pair_weights(batch.labels)
        )


class OwnRowTerm(Objective):
    """Pulls each draw towards its own row, as far as the labels determine the outputs."""

    def start(self) -> None:
        rows, space = self.gan.data.training_rows()[0], self.gan.generator.layout.labels
        share = determinism(space, rows.labels, rows.outputs)
        # Below a fifth, the estimate may be chance alone.
        self.faded = self.weight * min(max(2.5 * (share - 0.2), 0), 1)

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor | float:
        return self.faded and self.faded * own_row_loss(fake, batch.outputs)


def pair_loss(fake: Tensor, real: Tensor, weights: Tensor, across: Tensor | None = None) -> Tensor:
    """`pair_term` for outputs of any shape."""
    return _scale(fake) * pair_term(fake.flatten(1), real.flatten(1), weights, across=across)


@full_precision
def own_row_loss(fake: Tensor, real: Tensor) -> Tensor:
    """2·E‖g − y‖: the own-row term where a label has one output, and draws need not differ."""
    return 2 * _scale(fake) * (fake - real).flatten(1).norm(dim=1).mean()


def _scale(outputs: Tensor) -> float:
    """Brings distances to those of a 32×32 grey image, or of one column of a table."""
    return (32 if outputs.ndim == 4 else 1) / outputs[0].numel() ** 0.5


def _complete_rows(batch: Batch) -> Tensor | None:
    return None if batch.observed is None else batch.by_member(batch.observed.amin(1))
