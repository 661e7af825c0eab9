"""ACGAN with the GOLD estimator (Mo et al., 2019)."""

from dataclasses import replace
from typing import Any, Literal

import torch
from torch import Tensor

from vegan.data import Batch
from vegan.errors import InputError
from vegan.maths.exact import pair_term
from vegan.maths.gold import example_weights
from vegan.maths.losses import as_real
from vegan.maths.seeds import seeded
from vegan.models.base import ConditionalGAN
from vegan.models.recipe import Recipe
from vegan.models.refit import fit_rejector
from vegan.nets.catalogue import Blueprint
from vegan.nets.class_critic import ClassCritic
from vegan.nets.layout import Layout
from vegan.sampling.sampler import Sampler


class GoldACGAN(ConditionalGAN):
    """For images or tables with one class label, which some rows may lack.

    When training ends, the critic is refitted on the saved generator and stored with it, for
    rejection sampling and queries.

    Args:
        head: The critic's: ACGAN's two branches, projection, or the 2K-way head.
        lambda_c: λ_c, the weight of generated samples in ACGAN's class loss.
        beta: β. The critic weights each generated example by its GOLD to this power; 0 is off.
        reweight_from: The share of the run after which it does so.
        exact_weight: The weight of the exact critic on same-class pairs, in the generator's loss.
        uniform_classes: Generate all classes equally often, not as often as they are labelled.
    """

    class_labels = True
    critic: ClassCritic

    def __init__(
        self,
        head: Literal["acgan", "projection", "2k"] = "2k",
        lambda_c: float = 0.1,
        beta: float = 0.0,
        reweight_from: float = 0.5,
        exact_weight: float = 2.0,
        uniform_classes: bool = False,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if beta < 0 or not 0 <= reweight_from <= 1:
            raise InputError("beta is at least 0, and reweight_from lies between 0 and 1")
        if uniform_classes and exact_weight:
            raise InputError("the exact critic pairs draws with real rows; set exact_weight to 0")
        self.head, self.lambda_c, self.beta, self.reweight_from = (
            head,
            lambda_c,
            beta,
            reweight_from,
        )
        self.exact_weight, self.uniform_classes = exact_weight, uniform_classes

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        if len(layout.labels.classes) != 1 or layout.labels.classes[0] < 2:
            raise InputError(
                "GoldACGAN needs one label, with at least two classes; for others use VECGAN"
            )
        critic = Blueprint("ClassCritic", {"head": self.head})
        return replace(super().default_recipe(layout, rows), critic=critic)

    def draw(self, batch: Batch) -> Tensor:
        labels, count = batch.labels, self.generator.layout.labels.classes[0]
        labels = torch.randint_like(labels, count) if self.uniform_classes else labels
        self.fake_classes = labels[:, 0].long()
        return self.generator.draw(labels)[:, 0]

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        head = self.critic.head
        real = self.critic(batch.outputs), batch.labels[:, 0].long()
        pool = real[0] if batch.pool is None else self.critic(batch.pool)
        generated = self.critic(fake), self.fake_classes
        estimate = head.generated(generated[0].detach(), self.fake_classes)
        if self.logs_now(batch):
            means = {"gold/generated": estimate.total, "gold/real": head.real(*real).total.detach()}
            self.log_dict({name: value.mean() for name, value in means.items()}, batch_size=1)
        weights = example_weights(estimate.total, self.beta * (self.progress >= self.reweight_from))
        return head.critic_loss(pool, real, generated, self.lambda_c, weights)

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        scores = self.critic(fake)
        loss = (
            as_real(scores[:, 0]) + self.critic.head.generator_loss(scores, self.fake_classes)
        ).mean()
        return (
            loss + self.exact_weight * self._exact_term(batch, fake) if self.exact_weight else loss
        )

    def on_fit_end(self) -> None:
        sampler = self.sampler()
        with seeded(self.seed, "refit"):
            rejector = fit_rejector(
                sampler, self.critic, self.data, self.lambda_c, self.global_step
            )
        critic = self._whole_recipe().critic
        self.trained = replace(sampler, rejector=rejector, critic=critic)

    def take_over(self, trained: Sampler) -> None:
        super().take_over(trained)
        if trained.rejector and trained.critic == self._whole_recipe().critic:
            self.critic.load_state_dict(trained.rejector.critic.state_dict())

    def _exact_term(self, batch: Batch, fake: Tensor) -> Tensor:
        """Distances are scaled to those of a 32×32 grey image, or of one column of a table."""
        layout = self.generator.layout
        scale = (32 if layout.is_image else 1) / layout.size**0.5
        weights = (batch.labels == batch.labels.T).float().fill_diagonal_(0)
        with torch.autocast(self.device.type, enabled=False):
            return scale * pair_term(fake.flatten(1).float(), batch.outputs.flatten(1), weights)
