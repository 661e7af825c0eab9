"""Three ways to read a class critic's scores, each with its losses and its form of GOLD.

Scores are (rows, 1 + blocks·K). The first column is always the real/fake logit, which is all that
unlabelled rows can train. The methods here give the class terms, with one value a row.
"""

from abc import ABC, abstractmethod

from torch import Tensor
from torch.nn import functional as F

from vegan.maths import gold
from vegan.maths.gold import Gold, of_class
from vegan.maths.losses import as_fake, as_real


class Head(ABC):
    blocks: int

    @abstractmethod
    def class_logits(self, scores: Tensor) -> Tensor:
        """Logits of p_data(c | x)."""

    @abstractmethod
    def real_loss(self, scores: Tensor, classes: Tensor) -> Tensor: ...

    @abstractmethod
    def fake_loss(self, scores: Tensor, classes: Tensor, lambda_c: float) -> Tensor: ...

    @abstractmethod
    def generator_loss(self, scores: Tensor, classes: Tensor) -> Tensor: ...

    @abstractmethod
    def generated(self, scores: Tensor, classes: Tensor) -> Gold: ...

    @abstractmethod
    def real(self, scores: Tensor, classes: Tensor) -> Gold: ...

    @abstractmethod
    def unlabelled(self, scores: Tensor) -> Gold: ...

    def guided(self, weight: float) -> "Head":
        """The head under classifier guidance of this weight, if it has such a form."""
        return self

    def estimates(self, fake: tuple[Tensor, Tensor], real: tuple[Tensor, Tensor]) -> dict:
        """The GOLD of scores with their classes, under the names by which it is logged."""
        return {"gold/generated": self.generated(*fake).total, "gold/real": self.real(*real).total}

    def critic_loss(
        self,
        pool: Tensor,
        real: tuple[Tensor, Tensor],
        fake: tuple[Tensor, Tensor],
        lambda_c: float,
        weights: Tensor | float = 1.0,
    ) -> Tensor:
        """L′_GAN + L′_AC. `weights` multiply both terms of each generated example.

        `pool` is the scores of real rows, labelled or not. The others are scores with classes.
        """
        generated = as_fake(fake[0][:, 0]) + self.fake_loss(*fake, lambda_c)
        return (
            as_real(pool[:, 0]).mean() + self.real_loss(*real).mean() + (weights * generated).mean()
        )


class TwoBranches(Head):
    """ACGAN (Odena et al., 2017), as on the poster: a classifier beside the real/fake logit."""

    blocks = 1

    def class_logits(self, scores: Tensor) -> Tensor:
        return scores[:, 1:]

    def real_loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        return F.cross_entropy(scores[:, 1:], classes, reduction="none")

    def fake_loss(self, scores: Tensor, classes: Tensor, lambda_c: float) -> Tensor:
        return lambda_c * self.real_loss(scores, classes)

    def generator_loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        return self.real_loss(scores, classes)

    def generated(self, scores: Tensor, classes: Tensor) -> Gold:
        return gold.generated(scores[:, 0], scores[:, 1:], classes)

    def real(self, scores: Tensor, classes: Tensor) -> Gold:
        return gold.real(scores[:, 0], scores[:, 1:], classes)

    def unlabelled(self, scores: Tensor) -> Gold:
        return gold.unlabelled(scores[:, 0], scores[:, 1:])


class GapHead(Head):
    """A head that estimates the gap itself, for real and generated samples alike. λ_c is unused."""

    blocks = 2

    @abstractmethod
    def gaps(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        """The marginal gap, and the conditional one for each class."""

    def class_logits(self, scores: Tensor) -> Tensor:
        return scores[:, 1:].chunk(2, 1)[0]

    def generated(self, scores: Tensor, classes: Tensor) -> Gold:
        marginal, by_class = self.gaps(scores)
        return Gold(marginal, of_class(by_class, classes))

    def real(self, scores: Tensor, classes: Tensor) -> Gold:
        return self.generated(scores, classes)

    def unlabelled(self, scores: Tensor) -> Gold:
        marginal, by_class = self.gaps(scores)
        return Gold(marginal, gold.expected(by_class, self.class_logits(scores)))


class Projection(GapHead):
    """Miyato and Koyama, 2018. The blocks are a classifier for queries, and the projections."""

    def gaps(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        return scores[:, 0], scores[:, 1:].chunk(2, 1)[1]

    def real_loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        classifier = F.cross_entropy(self.class_logits(scores), classes, reduction="none")
        return as_real(self.real(scores, classes).total) + classifier

    def fake_loss(self, scores: Tensor, classes: Tensor, lambda_c: float) -> Tensor:
        return as_fake(self.generated(scores, classes).total)

    def generator_loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        return as_real(self.generated(scores, classes).total)


class TwoKWay(GapHead):
    """ADC-GAN (Hou et al., 2022): one softmax over each class as real, then each as fake."""

    def gaps(self, scores: Tensor) -> tuple[Tensor, Tensor]:
        real, fake = scores[:, 1:].chunk(2, 1)
        return real.logsumexp(1) - fake.logsumexp(1), real.log_softmax(1) - fake.log_softmax(1)

    def real_loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        return F.cross_entropy(scores[:, 1:], classes, reduction="none")

    def fake_loss(self, scores: Tensor, classes: Tensor, lambda_c: float) -> Tensor:
        return F.cross_entropy(scores[:, 1:], classes + scores.shape[1] // 2, reduction="none")

    def generator_loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        return -self.generated(scores, classes).total

    def guided(self, weight: float) -> Head:
        return Guided(weight) if weight else self


class Guided(TwoKWay):
    """The 2K-way head, with its real half trained and used as a classifier too.

    The critic's optimum stays where it was. The generator is pushed towards draws that are clearly
    of their class, and that narrows its law where classes overlap. Its gap goes through the
    logistic loss, so that it stops pushing once the critic is fooled.
    """

    def __init__(self, weight: float) -> None:
        self.weight = weight

    def real_loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        return super().real_loss(scores, classes) + 2 * self._class_loss(scores, classes)

    def generator_loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        return as_real(self.generated(scores, classes).total) + self._class_loss(scores, classes)

    def _class_loss(self, scores: Tensor, classes: Tensor) -> Tensor:
        return self.weight * F.cross_entropy(self.class_logits(scores), classes, reduction="none")


HEADS: dict[str, Head] = {"acgan": TwoBranches(), "projection": Projection(), "2k": TwoKWay()}
