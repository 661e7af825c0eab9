"""VE-cGAN: a conditional GAN trained on the vicinal estimate of its data."""

from dataclasses import replace
from typing import Any

from vegan.data import Source
from vegan.errors import InputError
from vegan.models.moment_matched import MomentMatched
from vegan.models.recipe import Recipe
from vegan.models.table_recipes import chain_recipe, is_curved, joint_recipe, needs_chain
from vegan.nets.layout import Layout
from vegan.objectives import Objective
from vegan.objectives.exact import Exact, OwnRowTerm, PairTerm
from vegan.objectives.log_score import LogScore
from vegan.objectives.two_k_way import VicinalTwoKWay
from vegan.objectives.wasserstein import VicinalBarron
from vegan.sampling.sampler import Sampler

# A subclass that defines one of these gets the joint generator, whose draws have gradients.
USE_DRAWS = "default_recipe", "make_objectives", "draw", "generator_loss", "critic_loss"
TABLE_OBJECTIVES = {"LogScoreCritic": LogScore, "ExactCritic": Exact, "BarronCritic": VicinalBarron}
WEIGHTS = {"exact_weight": 2.0, "own_row_weight": 10.0, "guidance": 1.0, "moment_share": 0.25}


class VECGAN(MomentMatched):
    """VE-cGAN, for any labels. It needs no settings.

    On a table the critic is a closed-form optimum, which takes raw labels: `LogScoreCritic` for
    `ChainGenerator`, and `ExactCritic` (Eq. 21–24) for `EnsembleGenerator`. The table decides
    between them. With `critic="BarronCritic"` it is learned as in the paper (Eq. 19 and 20):
    the critic sees the perturbed label, and the generator one drawn back from it. On images
    a learned critic sees the perturbed labels, and the exact critic is added on the pixels.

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
        if (critic := self.options["critic"]) not in (None, *critics):
            raise InputError(f"for this data, VECGAN's critic is {' or '.join(critics)}")
        if layout.is_image or critic == "BarronCritic":
            recipe = super().default_recipe(layout, rows)
        else:
            chained = self._chained()
            chained = needs_chain(layout) if chained is None else chained
            recipe = (chain_recipe if chained else joint_recipe)(layout, rows)
        return replace(recipe, weights=WEIGHTS)

    def recipe_for(self, source: Source, trained: Sampler | None) -> Recipe:
        """A table's rows, or the model to go on from, may overrule the columns' kinds."""
        recipe, layout = super().recipe_for(source, trained), source.schema.layout
        if recipe.critic.name not in ("ExactCritic", "LogScoreCritic"):
            return recipe
        chained = recipe.critic.name == "LogScoreCritic"
        if trained:
            wanted = not trained.generator.adversarial
        else:
            free = not chained and self._chained() is None
            wanted = chained or (free and is_curved(layout, source.sample()))
        if wanted == chained:
            return recipe
        other = (chain_recipe if wanted else joint_recipe)(layout, len(source.rows))
        return replace(other, weights=WEIGHTS, generator=(recipe if trained else other).generator)

    def _chained(self) -> bool | None:
        """Whether the user's options or subclass call for the chain. None leaves it open."""
        generator, critic = self.options["generator"], self.options["critic"]
        if generator or critic:
            return generator == "ChainGenerator" or critic == "LogScoreCritic"
        own = any(getattr(type(self), name) is not getattr(VECGAN, name) for name in USE_DRAWS)
        if own or self.options["critic_args"] or "waves" in (self.options["generator_args"] or {}):
            return False
        return None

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
