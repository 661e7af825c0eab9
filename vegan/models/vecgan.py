"""VE-cGAN: a conditional GAN trained on the vicinal estimate of its data."""

from torch import Tensor, nn

from vegan.data import Batch, VicinalDataModule
from vegan.models.base import ConditionalGAN
from vegan.models.recipe import Recipe
from vegan.nets.catalogue import Blueprint
from vegan.nets.ensemble import EnsembleGenerator
from vegan.nets.exact_critic import ExactCritic
from vegan.nets.layout import Layout


class VECGAN(ConditionalGAN):
    """VE-cGAN, against the exact critic (Eq. 21–24). It needs no settings."""

    critic: ExactCritic

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        steps = round(1000 * min(max(rows / 4000, 1), 250) ** 0.35)
        return Recipe(
            Blueprint("EnsembleGenerator", {"members": 4}),
            Blueprint("ExactCritic", {"draws": 4 if layout.size <= 32 else 2}),
            steps=steps,
            batch_size=128,
            lr=6e-3,
            weight_decay=0.05,
            muon=2.0,
            warmup=0.02,
            decay=0.65,
            averaging=0.25,
            keep_best=True,
            patience=0.3 * steps,
        )

    def build_critic(self, layout: Layout) -> nn.Module:
        args = self.recipe.critic.args | {"members": self.generator.members}
        return Blueprint(self.recipe.critic.name, args).build(layout)

    def start(self, data: VicinalDataModule) -> None:
        super().start(data)
        if isinstance(self.generator, EnsembleGenerator):
            self.critic.whiten_by(self.generator.root)

    def draw(self, batch: Batch) -> Tensor:
        return self.generator.draw(batch.labels, self.critic.draws)

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        parts = map(batch.by_member, (fake, batch.outputs, batch.labels))
        return self.critic(*parts, batch.vicinity).sum()

    def held_out_score(self, batch: Batch, draws: Tensor) -> Tensor:
        draws, real, labels = map(batch.by_member, (draws, batch.outputs, batch.labels))
        if self.data.bandwidth is None:
            self.critic.choose_bandwidth(draws, real, labels, batch.vicinity)
        self.log(
            "val/bandwidth", self.critic.factor.mean() * batch.vicinity.bandwidth, batch_size=1
        )
        return self.critic.own_rows(draws, real)
