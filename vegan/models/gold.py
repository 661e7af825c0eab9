"""ACGAN with the GOLD estimator (Mo et al., 2019)."""

from dataclasses import replace
from typing import Any, Literal

from vegan.data import Source
from vegan.errors import InputError
from vegan.maths.seeds import seeded
from vegan.models.moment_matched import MomentMatched
from vegan.models.recipe import Recipe
from vegan.models.rejectors import fit_class_rejector
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.layout import Layout
from vegan.objectives import Objective
from vegan.objectives.exact import PairTerm
from vegan.objectives.gold import Gold
from vegan.objectives.pseudo_labels import PoolPairTerm, PseudoLabelled
from vegan.sampling.sampler import Sampler

LAMBDA_C, HALFWAY = 0.1, 0.5
WEIGHTS = {"exact_weight": 2.0, "consistency": 1.0, "guidance": 1.0, "moment_share": 0.25}


class GoldACGAN(MomentMatched):
    """For images or tables with one class label, which some rows may lack.

    When training ends, the critic is refitted on the saved generator and stored with it, for
    rejection sampling and queries.

    Args:
        head: The critic's: ACGAN's two branches, projection, or the 2K-way head.
        lambda_c: λ_c, the weight of generated samples in ACGAN's class loss.
        beta: β. The critic weights each generated example by its GOLD to this power; 0 is off.
        reweight_from: The share of the run after which it does so.
        exact_weight: The weight of the exact critic on same-class pairs. It is 2 by default.
        consistency: Where images lack labels, the weight of the loss that holds warped copies to
            their confident pseudo-labels. It is 1 by default, and 0 turns pseudo-labels off.
        guidance: For images under the 2K-way head, how hard draws are pushed to be clearly of their
            class. It is 1 by default, and 0 turns it off.
        uniform_classes: Generate all classes equally often, not as often as they are labelled.
    """

    class_labels = True

    def __init__(
        self,
        head: Literal["acgan", "projection", "2k"] = "2k",
        lambda_c: float = LAMBDA_C,
        beta: float = 0.0,
        reweight_from: float = HALFWAY,
        exact_weight: float | None = None,
        uniform_classes: bool = False,
        consistency: float | None = None,
        guidance: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        if beta < 0 or not 0 <= reweight_from <= 1:
            raise InputError("beta is at least 0, and reweight_from lies between 0 and 1")
        self.head, self.lambda_c = head, lambda_c
        self.beta, self.reweight_from = beta, reweight_from
        self.uniform_classes = uniform_classes
        self.options |= {"exact_weight": exact_weight, "consistency": consistency}
        self.options |= {"guidance": guidance}

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        if len(layout.labels.classes) != 1 or layout.labels.classes[0] < 2:
            raise InputError(
                "GoldACGAN needs one label, with at least two classes; for others use VECGAN"
            )
        recipe = super().default_recipe(layout, rows)
        args = recipe.critic.args | {"head": self.head}
        return replace(recipe, critic=NetworkConfig("ClassCritic", args), weights=WEIGHTS)

    def make_objectives(self) -> list[Objective]:
        weights, images = self.recipe.weights, self.generator.layout.is_image
        if self.uniform_classes and weights["exact_weight"]:
            raise InputError("the exact critic pairs draws with real rows; set exact_weight to 0")
        head = self.critic.head.guided(weights["guidance"] if images else 0)
        options = self, head, self.lambda_c, self.beta, self.reweight_from, self.uniform_classes
        consistency, exact = weights["consistency"] if images else 0, weights["exact_weight"]
        return [
            PseudoLabelled(*options, consistency) if consistency else Gold(*options),
            *([(PoolPairTerm if consistency else PairTerm)(self, exact)] if exact else []),
            *self.moment_objectives(exact if images else 0),
        ]

    def idle_options(self) -> dict[str, str]:
        idle = super().idle_options() | {"rejection": "GoldACGAN always stores its critic"}
        weights = self.recipe.weights
        if not self.generator.layout.is_image:
            idle |= dict.fromkeys(["guidance", "consistency"], "it is for images")
        if weights["guidance"] and self.head != "2k":
            idle["guidance"] = "it needs the head 2k"
        if weights["consistency"] and not len(self.data.unlabelled_rows()):
            idle["consistency"] = "every row has a label"
        if self.lambda_c != LAMBDA_C and self.head != "acgan":
            idle["lambda_c"] = "it needs the head acgan"
        if self.reweight_from != HALFWAY and not self.beta:
            idle["reweight_from"] = "beta is 0"
        return idle

    def on_fit_end(self) -> None:
        super().on_fit_end()
        device = self.trainer.strategy.root_device
        sampler = replace(self.sampler(), critic=self.saved_recipe.critic)
        with seeded(self.seed, "refit", device=device):
            self.trained = fit_class_rejector(
                sampler, self.critic, self.data, self.lambda_c, self.global_step, device
            )

    def recipe_for(self, source: Source, trained: Sampler | None) -> Recipe:
        recipe, critic = super().recipe_for(source, trained), trained.critic if trained else None
        same_head = critic and critic.name == "ClassCritic" and critic.args["head"] == self.head
        return replace(recipe, critic=critic) if critic and same_head else recipe

    def take_over(self, trained: Sampler) -> None:
        super().take_over(trained)
        if trained.rejector and trained.critic == self.saved_recipe.critic:
            self.critic.load_state_dict(trained.rejector.critic.state_dict())
