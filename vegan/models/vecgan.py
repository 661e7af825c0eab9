"""VE-cGAN: a conditional GAN trained on the vicinal estimate of its data."""

from dataclasses import replace
from typing import Any

from torch import Tensor, nn

from vegan.data import Batch, VicinalDataModule
from vegan.errors import InputError
from vegan.maths.determinism import determinism
from vegan.maths.heads import two_k_way
from vegan.models.image_losses import ImageLosses
from vegan.models.moment_matched import MomentMatched
from vegan.models.recipe import Recipe
from vegan.nets.barron import BarronCritic
from vegan.nets.catalogue import Blueprint
from vegan.nets.ensemble import EnsembleGenerator
from vegan.nets.exact_critic import ExactCritic
from vegan.nets.layout import Layout
from vegan.nets.residual import ResidualCritic


class VECGAN(MomentMatched):
    """VE-cGAN, for any labels. It needs no settings.

    On a table the critic is `ExactCritic`, the closed-form optimum (Eq. 21–24), which takes raw
    labels. With `critic="BarronCritic"` it is learned as in the paper (Eq. 19 and 20): the critic
    sees the perturbed label, and the generator one drawn back from it. On images a learned critic
    sees the perturbed labels, and the exact critic is added on the pixels.

    Args:
        exact_weight: For images, the weight of the exact critic's pair term.
        own_row_weight: Likewise for its own-row term, where the labels all but fix the image. It
            fades to nothing where they do not.
        guidance: For images whose labels are all classes, how hard draws are pushed to be clearly
            of their class; 0 is off.
    """

    def __init__(
        self,
        exact_weight: float = 2.0,
        own_row_weight: float = 10.0,
        guidance: float = 1.0,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.exact_weight, self.own_row_weight = exact_weight, own_row_weight
        self.guidance = guidance

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        if layout.is_image:
            if self.options["critic"] not in (None, "ResidualCritic"):
                raise InputError("on images, VECGAN's critic is ResidualCritic")
            return super().default_recipe(layout, rows)
        if self.options["critic"] == "BarronCritic":
            return replace(super().default_recipe(layout, rows), critic=Blueprint("BarronCritic"))
        if self.options["critic"] not in (None, "ExactCritic"):
            raise InputError("VECGAN's critic is ExactCritic or BarronCritic")
        steps = round(1000 * min(max(rows / 4000, 1), 250) ** 0.35)
        return Recipe(
            Blueprint("EnsembleGenerator", {"members": 4}),
            Blueprint("ExactCritic", {"draws": 4 if layout.size <= 32 else 2}),
            steps=steps,
            batch_size=128,
            lr=6e-3,
            weight_decay=0.02,
            muon=4.0,
            warmup=0.02,
            decay=0.65,
            averaging=0.25,
            keep_best=True,
            patience=0.3 * steps,
        )

    def build_critic(self, layout: Layout) -> nn.Module:
        if self.recipe.critic.name != "ExactCritic":
            return super().build_critic(layout)
        args = self.recipe.critic.args | {"members": self.generator.members}
        return Blueprint("ExactCritic", args).build(layout)

    def start(self, data: VicinalDataModule) -> None:
        super().start(data)
        if isinstance(self.critic, ExactCritic) and isinstance(self.generator, EnsembleGenerator):
            self.critic.whiten_by(self.generator.root)

    def on_fit_start(self) -> None:
        super().on_fit_start()
        if isinstance(self.critic, ExactCritic) and isinstance(self.generator, EnsembleGenerator):
            self.critic.watch(self.generator.slope, self.generator.root)
        if isinstance(self.critic, ResidualCritic):
            rows, space = self.data.training_rows()[0], self.generator.layout.labels
            share = determinism(space, rows.labels, rows.outputs)
            # Below a fifth, the estimate may be chance alone.
            own_row_weight = self.own_row_weight * min(max(2.5 * (share - 0.2), 0), 1)
            head = two_k_way(0 if space.continuous else self.guidance)
            self.on_images = ImageLosses(head, self.exact_weight, own_row_weight)

    def draw(self, batch: Batch) -> Tensor:
        if isinstance(self.critic, ExactCritic):
            return self.generator.draw(batch.labels, self.critic.draws)
        if isinstance(self.critic, ResidualCritic):
            return super().draw(batch)
        return self.generator.draw(batch.generator_labels)[:, 0]

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        if isinstance(self.critic, ResidualCritic):
            loss, estimates = self.on_images.of_critic(self.critic, batch, fake)
            self.log_gold(batch, *estimates)
            return loss
        assert isinstance(self.critic, BarronCritic)  # the exact critic has nothing to learn
        return self.critic.loss(batch.outputs, fake, batch.auxiliary)

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        if isinstance(self.critic, ExactCritic):
            parts = map(batch.by_member, (fake, batch.outputs, batch.labels))
            return self.critic(*parts, batch.vicinity, _whole_rows(batch)).sum()
        if isinstance(self.critic, ResidualCritic):
            loss = self.on_images.of_generator(self.critic, batch, fake)
            return loss + self.moment_loss(fake, batch.labels)
        return -self.critic(fake, batch.auxiliary).mean()

    def held_out_score(self, batch: Batch, draws: Tensor) -> Tensor:
        if not isinstance(self.critic, ExactCritic):
            return super().held_out_score(batch, draws)
        draws, real, labels = map(batch.by_member, (draws, batch.outputs, batch.labels))
        if self.data.bandwidth is None:
            self.critic.choose_bandwidth(draws, real, labels, batch.vicinity)
        bandwidth = self.critic.factor.mean() * batch.vicinity.bandwidth
        self.log("val/bandwidth", bandwidth, batch_size=1)
        return self.critic.own_rows(draws, real, _whole_rows(batch))


def _whole_rows(batch: Batch) -> Tensor | None:
    return None if batch.observed is None else batch.by_member(batch.observed.amin(1))
