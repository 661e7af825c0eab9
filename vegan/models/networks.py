"""A GAN's networks: built from the data, taken over from a model, and saved."""

import copy
from dataclasses import asdict, replace
from typing import Any

import torch
from lightning import LightningModule
from torch import nn

from vegan.columns.schema import Schema
from vegan.data import VicinalDataModule
from vegan.data.vicinal import attached_data
from vegan.errors import InputError
from vegan.maths.seeds import seeded
from vegan.models.recipe import Recipe, image_recipe, table_recipe
from vegan.models.shadows import Shadows
from vegan.nets.generator import Generator
from vegan.nets.layout import Layout
from vegan.sampling.model_file import FORMAT_VERSION, check_version
from vegan.sampling.sampler import Sampler

BESIDE_THE_RECIPE = {"compile", "rejection", "guidance", "moment_share"}


class Networks(LightningModule):
    """The half of `ConditionalGAN` that holds state. `options` override the recipe."""

    recipe: Recipe
    generator: Generator
    class_labels = False  # whether a label of whole numbers is a class, which rows may lack
    accelerated = False  # whether it will train on a GPU, which the defaults grow to use

    def __init__(self, options: dict[str, Any]) -> None:
        super().__init__()
        self.options, self.seed = options, torch.initial_seed()
        self.schema: Schema | None = None
        self.facts: dict[str, Any] = {}
        self.trained: Sampler | None = None  # a finished model, until training starts again

    @property
    def data(self) -> VicinalDataModule:
        return attached_data(self.trainer)

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        """Networks and settings that suit an ordinary adversarial loss."""
        return image_recipe(layout, self.accelerated) if layout.is_image else table_recipe()

    def build_critic(self, layout: Layout) -> nn.Module:
        return self.recipe.critic.build(layout)

    def start(self, data: VicinalDataModule) -> None:
        """Let new networks look at their training rows."""
        samples = data.training_rows()
        self.generator.start([rows.labels for rows in samples], [rows.outputs for rows in samples])

    def prepare(self, data: VicinalDataModule, trained: Sampler | None = None) -> None:
        """Size the networks from the data, or take a trained generator, and arrange the data."""
        fresh = self.schema is None
        data.adopt(trained.schema if trained else self.schema, self.class_labels)
        if fresh:
            recipe = self.default_recipe(data.source.schema.layout, len(data.source.rows))
            recipe = (self.recipe_after(trained, recipe) if trained else recipe).overridden(
                self.options
            )
            if trained and recipe.generator != trained.blueprint:
                raise InputError(f"the trained model has another generator: {trained.blueprint}")
            self._build(data.source.schema, recipe)
        if data.partly_labelled:  # labels are then too few to hold any out
            self.recipe = replace(self.recipe, keep_best=False)
        data.arrange(self.generator.members, self.recipe.keep_best, self.recipe.batch_size)
        if fresh:
            self.start(data)
            if trained:
                self.take_over(trained)
            self.shadows = Shadows(self.generator)

    def recipe_after(self, trained: Sampler, usual: Recipe) -> Recipe:
        return replace(usual, generator=trained.blueprint)

    def take_over(self, trained: Sampler) -> None:
        self.generator.load_state_dict(trained.generator.state_dict())
        self.trained, self.facts = trained, trained.training

    def restart_critic(self, *keys: object) -> None:
        """Give the critic new weights, and make both optimisers forget."""
        with seeded(self.seed, "critic", *keys):
            self.critic.load_state_dict(self.build_critic(self.generator.layout).state_dict())
        for optimizer in self.trainer.optimizers:
            optimizer.state.clear()

    def sampler(self, latest: bool = False) -> Sampler:
        """A copy on the CPU, to draw from or to save: the best state, or else the `latest` one."""
        if self.schema is None:
            raise InputError("the model has not been fitted")
        if self.trained and not latest:
            return self.trained
        facts = {
            "model": type(self).__name__,
            "best_steps": self.shadows.best_step.tolist() if self.recipe.keep_best else None,
            **self.facts,
        }
        generator = copy.deepcopy(self.shadows.average if latest else self.shadows.chosen).cpu()
        return Sampler(self.schema, generator, self._whole_recipe().generator, facts)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["vegan"] = {
            "format_version": FORMAT_VERSION,
            "schema": self.schema and self.schema.to_plain(),
            "recipe": asdict(self._whole_recipe()),
            "seed": self.seed,
            "facts": self.facts,
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.resume(checkpoint, self.data if self._trainer else None)

    def resume(self, checkpoint: dict[str, Any], data: VicinalDataModule | None) -> None:
        """Build the checkpoint's networks, ready for its weights, and check the data against it."""
        if (saved := checkpoint.get("vegan")) is None:
            raise InputError("the checkpoint was not written by vegan")
        check_version(saved["format_version"])
        self.seed, self.facts, self.trained = saved["seed"], saved["facts"], None
        schema, recipe = Schema.from_plain(saved["schema"]), Recipe.from_plain(saved["recipe"])
        # The saved recipe outlives a change of defaults, unless a subclass's options have changed.
        before = checkpoint.get("hyper_parameters", {})
        own = (self.hparams.keys() & before.keys()) - self.options.keys() - BESIDE_THE_RECIPE
        if data and any(self.hparams[name] != before[name] for name in own):
            data.adopt(schema, self.class_labels)
            usual = self.default_recipe(schema.layout, len(data.source.rows))
            recipe = replace(usual, generator=recipe.generator)
        self._build(schema, recipe.overridden(self.options))
        self.shadows = Shadows(self.generator)
        if _shapes(self.state_dict()) != _shapes(checkpoint["state_dict"]):
            raise InputError("the checkpoint holds other networks than these options describe")
        if data:
            self.prepare(data)
            data.check_state(checkpoint.get(type(data).__qualname__, {}))

    def _whole_recipe(self) -> Recipe:
        """With every default spelt out, so that what is saved outlives a change of defaults."""
        generator = self.recipe.generator.completed(type(self.generator))
        critic = self.recipe.critic.completed(type(self.critic))
        return replace(self.recipe, generator=generator, critic=critic)

    def _build(self, schema: Schema, recipe: Recipe) -> None:
        self.recipe = recipe
        with seeded(self.seed, "weights"):
            self.generator = self.recipe.generator.build(schema.layout)
            self.critic = self.build_critic(schema.layout)
        if self.generator.members > 1 and list(self.critic.parameters()):
            raise InputError("a learned critic would pass held-out rows between members; use one")
        self.schema = schema


def _shapes(state: dict[str, Any]) -> dict[str, torch.Size]:
    return {name: value.shape for name, value in state.items() if "_extra_state" not in name}
