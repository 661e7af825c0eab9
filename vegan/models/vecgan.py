"""VE-cGAN: a conditional GAN trained on the vicinal estimate of its data."""

from dataclasses import replace
from typing import Any

from vegan.errors import InputError
from vegan.models.moment_matched import MomentMatched
from vegan.models.recipe import Recipe
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.layout import Layout
from vegan.objectives import Objective
from vegan.objectives.exact import Exact, OwnRowTerm, PairTerm
from vegan.objectives.two_k_way import VicinalTwoKWay
from vegan.objectives.wasserstein import VicinalBarron

# For each critic of tables, its objective. The first is the default.
TABLE_OBJECTIVES = {"ExactCritic": Exact, "BarronCritic": VicinalBarron}
WEIGHTS = {"exact_weight": 2.0, "own_row_weight": 10.0, "guidance": 1.0, "moment_share": 0.25}


class VECGAN(MomentMatched):
    """VE-cGAN, for any labels. It needs no settings.

    On a table the critic is `ExactCritic`, the closed-form optimum (Eq. 21–24), which takes raw
    labels. With `critic="BarronCritic"` it is learned as in the paper (Eq. 19 and 20): the critic
    sees the perturbed label, and the generator one drawn back from it. On images a learned critic
    sees the perturbed labels, and the exact critic is added on the pixels.

    Args:
        exact_weight: For images, the weight of the exact critic's pair term. It is 2 by default.
        own_row_weight: For images, the weight of its own-row term, which is 10 by default. It fades
            to nothing where the labels do not determine the image.
        guidance: For images whose labels are all classes, how hard draws are pushed to be clearly
            of their class. It is 1 by default, and 0 turns it off.
    """

    def __init__(
        self,
        exact_weight: float | None = None,
        own_row_weight: float | None = None,
        guidance: float | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.options |= {"exact_weight": exact_weight, "own_row_weight": own_row_weight}
        self.options |= {"guidance": guidance}

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        critics = ["ResidualCritic"] if layout.is_image else list(TABLE_OBJECTIVES)
        if (critic := self.options["critic"] or critics[0]) not in critics:
            raise InputError(f"for this data, VECGAN's critic is {' or '.join(critics)}")
        if critic != "ExactCritic":
            return replace(super().default_recipe(layout, rows), weights=WEIGHTS)
        steps = round(1000 * min(max(rows / 4000, 1), 250) ** 0.35)
        return Recipe(
            NetworkConfig("EnsembleGenerator", {"members": 4}),
            NetworkConfig("ExactCritic", {"draws": 4 if layout.size <= 32 else 2}),
            steps=steps,
            batch_size=128,
            weights=WEIGHTS,
            lr=6e-3,
            critic_lr=6e-3,  # for any network that a subclass puts on the critic's side
            weight_decay=0.02,
            muon=4.0,
            warmup=0.02,
            decay=0.65,
            averaging=0.25,
            keep_best=True,
            patience=int(0.3 * steps),
        )

    def make_objectives(self) -> list[Objective]:
        if objective := TABLE_OBJECTIVES.get(self.recipe.critic.name):
            return [objective(self)]
        weights, continuous = self.recipe.weights, self.generator.layout.labels.continuous
        return [
            VicinalTwoKWay(self, 0 if continuous else weights["guidance"]),
            OwnRowTerm(self, weights["own_row_weight"]),
            PairTerm(self, weights["exact_weight"]),
            *self.moment_objectives(weights["exact_weight"]),
        ]

    def idle_options(self) -> dict[str, str]:
        idle, layout = super().idle_options(), self.generator.layout
        if not layout.is_image:
            idle |= dict.fromkeys(WEIGHTS, "it is for images")
        elif layout.labels.continuous and self.recipe.weights["guidance"]:
            idle["guidance"] = "it needs labels that are all classes"
        if layout.is_image and not layout.labels.continuous and self.options["own_row_weight"]:
            idle["own_row_weight"] = "it needs a continuous label"
        return idle
