"""ACGAN with the GOLD estimator (Mo et al., 2019)."""

from dataclasses import replace
from typing import Any, Literal

import torch
from torch import Tensor

from vegan.data import Batch
from vegan.errors import InputError
from vegan.maths.gold import example_weights
from vegan.maths.heads import Head, TwoKWay, two_k_way
from vegan.maths.losses import as_real
from vegan.maths.seeds import seeded
from vegan.models.exact_terms import pair_loss, pool_loss
from vegan.models.guesses import consistency_loss, guess_classes, hard_views
from vegan.models.moment_matched import MomentMatched
from vegan.models.recipe import Recipe
from vegan.models.refit import fit_class_rejector
from vegan.nets.catalogue import Blueprint
from vegan.nets.class_critic import ClassCritic
from vegan.nets.layout import Layout
from vegan.sampling.rejection import Rejector
from vegan.sampling.sampler import Sampler


class GoldACGAN(MomentMatched):
    """For images or tables with one class label, which some rows may lack.

    When training ends, the critic is refitted on the saved generator and stored with it, for
    rejection sampling and queries.

    Args:
        head: The critic's: ACGAN's two branches, projection, or the 2K-way head.
        lambda_c: λ_c, the weight of generated samples in ACGAN's class loss.
        beta: β. The critic weights each generated example by its GOLD to this power; 0 is off.
        reweight_from: The share of the run after which it does so.
        exact_weight: The weight of the exact critic on same-class pairs, in the generator's loss.
        consistency: Where images lack labels, the weight of the critic's own confident guesses as
            labels for warped copies. Its guesses then stand in for those labels. 0 is off.
        guidance: For images under the 2K-way head, how hard draws are pushed to be clearly of their
            class; 0 is off.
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
        consistency: float = 1.0,
        guidance: float = 1.0,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if beta < 0 or not 0 <= reweight_from <= 1:
            raise InputError("beta is at least 0, and reweight_from lies between 0 and 1")
        if uniform_classes and exact_weight:
            raise InputError("the exact critic pairs draws with real rows; set exact_weight to 0")
        self.head, self.lambda_c = head, lambda_c
        self.beta, self.reweight_from = beta, reweight_from
        self.exact_weight, self.uniform_classes = exact_weight, uniform_classes
        self.consistency, self.guidance = consistency, guidance

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        if len(layout.labels.classes) != 1 or layout.labels.classes[0] < 2:
            raise InputError(
                "GoldACGAN needs one label, with at least two classes; for others use VECGAN"
            )
        recipe = super().default_recipe(layout, rows)
        args = recipe.critic.args | {"head": self.head, "residual": layout.is_image}
        return replace(recipe, critic=Blueprint("ClassCritic", args))

    def draw(self, batch: Batch) -> Tensor:
        labels, count = batch.labels, self.generator.layout.labels.classes[0]
        labels = torch.randint_like(labels, count) if self.uniform_classes else labels
        self.fake_classes = labels[:, 0].long()
        return self.generator.draw(labels)[:, 0]

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        head, classes, extra = self._head, batch.labels[:, 0].long(), fake.new_zeros(())
        if batch.pool is None:
            real, generated = self.critic.each(batch.outputs, fake)
            pool = real
        elif self._guesses(batch):
            views = hard_views(batch)
            pool, generated, *hard = self.critic.each(batch.pool, fake, *views)
            logits = [head.class_logits(each) for each in (pool, *hard)]
            extra = consistency_loss(logits, classes, self.consistency)
            real, classes = pool, guess_classes(logits[0], batch)
            self.pool_classes = classes
        else:
            real, pool, generated = self.critic.each(batch.outputs, batch.pool, fake)
        estimate = head.generated(generated.detach(), self.fake_classes)
        self.log_gold(batch, estimate, head.real(real.detach(), classes))
        weights = example_weights(estimate.total, self.beta * (self.progress >= self.reweight_from))
        pairs = (real, classes), (generated, self.fake_classes)
        return head.critic_loss(pool, *pairs, self.lambda_c, weights) + extra

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        scores = self.critic(fake)
        losses = as_real(scores[:, 0]) + self._head.generator_loss(scores, self.fake_classes)
        exact = self._exact_term(batch, fake) if self.exact_weight else 0
        return losses.mean() + self.exact_weight * exact + self.moment_loss(fake, batch.labels)

    def on_fit_end(self) -> None:
        device = self.trainer.strategy.root_device
        sampler = replace(self.sampler(), critic=self._whole_recipe().critic)
        with seeded(self.seed, "refit", device=device):
            self.trained = fit_class_rejector(
                sampler, self.critic, self.data, self.lambda_c, self.global_step, device
            )

    def recipe_after(self, trained: Sampler, usual: Recipe) -> Recipe:
        recipe, critic = super().recipe_after(trained, usual), trained.critic
        same_head = critic and critic.name == "ClassCritic" and critic.args["head"] == self.head
        return replace(recipe, critic=critic) if critic and same_head else recipe

    def take_over(self, trained: Sampler) -> None:
        super().take_over(trained)
        if isinstance(trained.rejector, Rejector) and trained.critic == self._whole_recipe().critic:
            self.critic.load_state_dict(trained.rejector.critic.state_dict())

    @property
    def _head(self) -> Head:
        guided = self.generator.layout.is_image and isinstance(self.critic.head, TwoKWay)
        return two_k_way(self.guidance) if guided else self.critic.head

    def _guesses(self, batch: Batch) -> bool:
        return batch.pool is not None and bool(self.consistency) and self.generator.layout.is_image

    def _exact_term(self, batch: Batch, fake: Tensor) -> Tensor:
        if batch.pool is None or not self._guesses(batch):
            return pair_loss(batch, fake)
        among = (self.fake_classes[:, None] == self.fake_classes).float().fill_diagonal_(0)
        return pool_loss(fake, batch.pool, among, self.fake_classes[:, None] == self.pool_classes)
