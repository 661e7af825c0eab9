"""The one training loop."""

import copy
from dataclasses import asdict, replace
from typing import Any, ClassVar

import torch
from lightning import LightningModule
from torch import Tensor, nn

from vegan.columns.relations import Values
from vegan.columns.schema import Schema
from vegan.data import Batch, Needs, PreparedData, Source, VicinalDataModule
from vegan.data.plain_loaders import attached_data, collated_labels
from vegan.errors import InputError
from vegan.maths.seeds import of_rank, seeded
from vegan.models.averaging import EMA, BestState
from vegan.models.calibration import calibrate
from vegan.models.checkpoint import SavedRun, check_shapes
from vegan.models.forecasting import fit_timeline
from vegan.models.label_model import fit_label_model
from vegan.models.optimisation import Optimisation, Role, check_trainer, frozen, muon_parts
from vegan.models.plan import Plan
from vegan.models.recipe import Options, Recipe, image_recipe, table_recipe
from vegan.models.rejectors import fit_vicinal_rejector
from vegan.nets.catalogue import network_name
from vegan.nets.generator import Generator
from vegan.nets.layers import Augment
from vegan.nets.layout import Layout
from vegan.objectives import Objective
from vegan.sampling.conditions import Conditions, as_frame
from vegan.sampling.sampler import Sampler
from vegan.sampling.timeline import Timeline


class ConditionalGAN(LightningModule):
    """Owns the loop, with its optimisers, EMA, validation, best state and logging.

    A GAN is a subclass that defines `generator_loss` and `critic_loss`, or lists its terms in
    `make_objectives`. Each option left as None comes from `default_recipe`, which sees the data.
    `global_step` counts generator updates.

    Args:
        generator: A built-in network's name, or a `Generator` class or its import path.
        generator_args: The generator's own options.
        critic: A built-in network's name, or a module's class or its import path.
        critic_args: The critic's own options.
        options: Any of `Options`.
    """

    class_labels = False  # whether a label of whole numbers is a class, which rows may lack
    # Other networks by name, with the side whose loss and rate train each. Any that is left out
    # learns from every loss that reaches it, and steps with the generator.
    trained_with: ClassVar[dict[str, Role]] = {}
    recipe: Recipe
    generator: Generator
    critic: Any

    def __init__(
        self,
        generator: str | type[nn.Module] | None = None,
        generator_args: dict[str, Any] | None = None,
        critic: str | type[nn.Module] | None = None,
        critic_args: dict[str, Any] | None = None,
        **options: Any,
    ) -> None:
        super().__init__()
        given = Options(**options)
        self.options: dict[str, Any] = asdict(given)
        names = {"generator": network_name(generator), "critic": network_name(critic)}
        self.options |= names | {"generator_args": generator_args, "critic_args": critic_args}
        self.save_hyperparameters()
        self.hparams.update(names)  # a class would not load safely
        self._hparams_initial = copy.copy(self.hparams)
        self.automatic_optimization = False
        self.seed, self.accelerated = torch.initial_seed(), False
        self.schema: Schema | None = None
        self.metadata: dict[str, Any] = {}
        self.objectives: list[Objective] = []
        self.trained: Sampler | None = None  # a finished model, until training starts again
        self.label_model: Sampler | None = None
        self.timeline: Timeline | None = None

    # What a subclass defines

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        """Networks and settings that suit an ordinary adversarial loss."""
        return image_recipe(layout, self.accelerated) if layout.is_image else table_recipe()

    def build_networks(self, layout: Layout) -> None:
        """Set `generator`, `critic` and any other network. The run's seed fixes their weights."""
        self.generator = self.recipe.generator.build(layout)
        self.critic = self.recipe.critic.build(replace(layout, members=self.generator.members))

    def make_objectives(self) -> list[Objective]:
        """The terms of the losses, chosen once the networks and the data are there."""
        return [Objective(self)]

    def idle_options(self) -> dict[str, str]:
        """The options that have no effect on this run, each with the reason."""
        recipe = self.recipe
        idle: dict[str, str] = {}
        if not self.optimisation.trains("critic"):
            idle |= dict.fromkeys(["critic_lr", "critic_steps"], "the critic has nothing to learn")
        if not self._augments:
            idle["augment"] = "only the default critics of images augment what they see"
        if recipe.muon and not self.optimisation.uses_muon:
            idle["muon"] = "the networks name no hidden matrices"
        if not recipe.keep_best:
            idle["patience"] = "no best state is kept"
        if self.options["keep_best"] and not recipe.keep_best:
            idle["keep_best"] = "no labels are held out when some rows lack one"
        return idle

    def draw(self, batch: Batch) -> Tensor:
        """The step's one generator pass. Both losses get its result as `fake`."""
        return self.objectives[0].draw(batch)

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        return _total([each.critic_loss(batch, fake) for each in self.objectives], "critic")

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        return _total([each.generator_loss(batch, fake) for each in self.objectives], "generator")

    # Before training

    def prepare(
        self,
        datamodule: VicinalDataModule,
        seed: int | None = None,
        accelerated: bool = False,
        trained: Sampler | None = None,
    ) -> None:
        """Prepare the data. The first call also builds the networks, or takes a `trained` model's.

        Args:
            accelerated: Whether it will train on a GPU, which the defaults grow to use.
        """
        self.seed = self.seed if seed is None else seed
        schema, fresh = trained.schema if trained else self.schema, self.schema is None
        source = datamodule.read(schema, self.class_labels, self.seed)
        if fresh:
            self.accelerated = accelerated
            self._build(source.schema, self.recipe_for(source, trained))
            if trained and self.recipe.generator != trained.generator_config:
                other = trained.generator_config
                raise InputError(f"the trained model has another generator: {other}")
        if datamodule.partly_labelled:  # labels are then too few to hold any out
            self.recipe = replace(self.recipe, keep_best=False)
        needs = Needs(self.generator.members, self.recipe.keep_best, self.recipe.batch_size)
        datamodule.prepare(needs)
        self.datamodule = datamodule
        self.objectives = self.make_objectives()
        if fresh:
            samples = self.data.training_rows(imputed=not self.generator.learns_blanks)
            self.generator.start([s.labels for s in samples], [s.outputs for s in samples])
            for objective in self.objectives:
                objective.initialise()
            if trained:
                self.take_over(trained)
            self.ema, self.best = EMA(self.generator), BestState(self.generator)

    @property
    def given_options(self) -> dict[str, Any]:
        """The arguments that build this model again."""
        return {name: value for name, value in self.hparams.items() if name[0] != "_"}

    @property
    def data(self) -> PreparedData:
        return self.datamodule.prepared

    def recipe_for(self, source: Source, trained: Sampler | None) -> Recipe:
        """The default recipe, with the generator of any `trained` model to go on from."""
        recipe = self.default_recipe(source.schema.layout, len(source.rows))
        return replace(recipe, generator=trained.generator_config) if trained else recipe

    def take_over(self, trained: Sampler) -> None:
        self.generator.load_state_dict(trained.generator.state_dict())
        self.trained, self.metadata = trained, trained.training

    def _build(self, schema: Schema, recipe: Recipe) -> None:
        self.recipe, self._usual = recipe.overridden(self.options), recipe.settings
        with seeded(self.seed, "weights"):
            self.build_networks(schema.layout)
        if self.generator.members > 1 and list(self.critic.parameters()):
            raise InputError("a learned critic would pass held-out rows between members; use one")
        if self.generator.adversarial == (self.recipe.critic.name == "LogScoreCritic"):
            raise InputError("ChainGenerator and LogScoreCritic go together, and only in VECGAN")
        self.schema = schema

    def setup(self, stage: str) -> None:
        strategy = self.trainer.strategy
        if datamodule := attached_data(self.trainer):
            check_trainer(self.trainer)
            accelerated = strategy.root_device.type == "cuda"
            self.prepare(datamodule, strategy.broadcast(self.seed), accelerated)
        if stage == "fit":
            if self.metadata.get("fingerprint") != self.data.fingerprint:
                self.best.lowest = None  # scores on other rows say nothing of these
            self.metadata = self.data.metadata(earlier=self.metadata)

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        self.optimisation = Optimisation(self, self.recipe, [self.ema, self.best])
        return list(self.optimisation.optimizers)

    def on_train_start(self) -> None:
        self.plan, self.trained = Plan.of(self.trainer, self.recipe, self.data), None
        self.trainer.should_stop |= self.global_step >= self.plan.steps
        self._augments = [each for each in self.critic.modules() if isinstance(each, Augment)]
        given = {**self.hparams, **self.options}
        for name, reason in self.idle_options().items():
            # A saved config may list an option at the value that the run has anyway.
            if given.get(name) not in (None, self._usual.get(name)):
                raise InputError(f"--model.{name} has no effect here, as {reason}; leave it out")
        for objective in self.objectives:
            objective.start()
        if self.recipe.compile:
            self.generator.transform = torch.compile(self.generator.transform)  # type: ignore[method-assign]
            # A critic's body is compiled, since the whole may have other entries than `forward`.
            for network in muon_parts(self.critic) or [self.critic]:
                network.compile()

    # Training

    def training_step(self, batch: Batch, batch_idx: int) -> None:
        seed = of_rank(self.seed, self.global_rank)
        with seeded(seed, "step", batch.number, device=self.device):
            self._train_on(batch)

    def _train_on(self, batch: Batch) -> None:
        plan, optimisation, step = self.plan, self.optimisation, self.global_step
        turn, part = divmod(batch.number % plan.batches_per_update, plan.accumulate)
        generators_turn = turn == self.recipe.critic_steps - 1
        for augment in self._augments:
            augment.chance = plan.augmentation(batch.number)
        with torch.set_grad_enabled(generators_turn), frozen(optimisation.others["critic"]):
            fake = batch.masked(self.draw(batch))
        losses = {}
        if optimisation.trains("critic"):
            with frozen(optimisation.others["generator"]):
                losses["critic"] = self.critic_loss(batch, fake.detach())
            optimisation.backward(losses["critic"], plan.accumulate)
            if part == plan.accumulate - 1:
                optimisation.step("critic", plan.rate(step))
        if generators_turn:
            with frozen(self.critic, optimisation.others["critic"]):
                losses["generator"] = self.generator_loss(batch, fake)
            optimisation.backward(losses["generator"], plan.accumulate)
        if plan.ends_update(batch.number):
            optimisation.step("generator", plan.rate(step))
            self.ema.update(self.generator, plan.ema_weight(step))
            # Asking to stop makes Lightning validate the last state too.
            self.trainer.should_stop |= self.global_step >= plan.steps
        if self.logs_now(batch):
            self._log_losses(losses)

    @property
    def progress(self) -> float:
        """The share of the run, or of its round, that is done."""
        return self.global_step % self.plan.round_steps / self.plan.round_steps

    def logs_now(self, batch: Batch) -> bool:
        """`self.log` is slow, so it is called only when the logger will write."""
        interval = self.trainer.log_every_n_steps  # type: ignore[attr-defined]
        last = batch.number + 1 >= self.plan.steps * self.plan.batches_per_update
        return last or (interval > 0 and (batch.number + 1) % interval == 0)

    def log_means(self, values: dict[str, Tensor]) -> None:
        means = {name: each.detach().mean() for name, each in values.items()}
        self.log_dict(means, batch_size=1, sync_dist=True)

    def _log_losses(self, losses: dict[str, Tensor]) -> None:
        for role, loss in losses.items():
            loss = self.trainer.strategy.reduce(loss.detach().clone())
            if not loss.isfinite():
                self._stop_broken(f"the {role}'s loss is {loss.item()}")
            self.log(f"loss/{role}", loss, batch_size=1)

    def _stop_broken(self, fault: str) -> None:
        raise InputError(
            f"{fault} at update {self.global_step}; any checkpoint is from before that, so lower "
            "--model.lr, and resume from it or start again"
        )

    def restart_critic(self, *keys: object) -> None:
        """Give the critic new weights, and clear the state of every optimiser."""
        with seeded(self.seed, "critic", *keys):
            fresh = self.recipe.critic.build(self.generator.layout)
        self.critic.load_state_dict(fresh.state_dict())
        for optimizer in self.trainer.optimizers:
            optimizer.state.clear()

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        if self.trainer.sanity_checking:
            return
        # The noise is the same each time, so that scores differ only as the weights do.
        with seeded(self.seed, "validation", device=self.device):
            scores = self.objectives[0].held_out_scores(self.ema.generator, batch)
        # Every process scores the same rows, but devices may round differently.
        scores = self.trainer.strategy.reduce(scores)
        self.log("val/score", scores.mean(), batch_size=1, prog_bar=True)
        if self.trainer.state.fn == "fit" and self.recipe.keep_best:
            step, patience = self.global_step, self.recipe.patience
            run = self.plan.epochs, self.recipe.tolerance
            self.best.consider(self.ema.generator, scores, step, patience, *run)
            self.trainer.should_stop |= not self.best.improving(step, patience).any()
            if self.trainer.should_stop:
                with seeded(self.seed, "calibration", device=self.device):
                    calibrate(self.best.generator, self.data.source.schema, batch)

    def on_train_end(self) -> None:
        if not all(each.isfinite().all() for each in self.generator.parameters()):
            self._stop_broken("the generator's weights are not finite")

    def on_fit_end(self) -> None:
        with seeded(self.seed, "labels"):
            self.label_model = fit_label_model(self.data, self.global_step)
        with seeded(self.seed, "timeline"):
            self.timeline = fit_timeline(self.sampler().generator, self.data)
        if self.recipe.rejection:
            sampler, device = self.sampler(), self.trainer.strategy.root_device
            with seeded(self.seed, "refit", device=device):
                self.trained = fit_vicinal_rejector(sampler, self.data, self.global_step, device)

    # After training

    @property
    def fitted_schema(self) -> Schema:
        if self.schema is None:
            raise InputError("the model has not been fitted")
        return self.schema

    @property
    def chosen(self) -> Generator:
        """The best state, or the EMA if nothing was validated."""
        return (self.ema if self.best.lowest is None else self.best).generator

    def forward(self, labels: Conditions, noise: Tensor | None = None) -> Tensor:
        """One draw for each label: a row in the table's own units, or an image in [0, 1].

        The labels are in their own units too, in any form that `Sampler.sample` takes. A drawn
        category is its place in the column's values. `noise` is (rows, latent), standard normal.
        """
        schema = self.fitted_schema
        values = schema.read_labels(frame := as_frame(labels, schema))
        return self._items(schema.coordinates(values, len(frame)).to(self.device), values, noise)

    def predict_step(self, batch: Any, batch_idx: int, dataloader_idx: int = 0) -> Tensor:
        """`forward`, for batches of labels or of (output, label)."""
        with seeded(self.seed, "predict", self.global_rank, batch_idx, device=self.device):
            if isinstance(batch, Batch):
                values = self.fitted_schema.label_values(batch.labels)
                return self._items(batch.labels, values, None)
            return self(collated_labels(batch, self.fitted_schema.label_names))

    def _items(self, labels: Tensor, values: Values, noise: Tensor | None) -> Tensor:
        generator, codec = self.chosen.leaving_blanks(everywhere=False), self.fitted_schema.codec
        if noise is None:
            return codec.as_items(generator.draw_mixed(labels)[:, 0], values)
        if noise.shape != (shape := (len(labels), generator.latent)):
            raise InputError(f"the noise has the shape {shape}, not {tuple(noise.shape)}")
        turns = torch.arange(len(labels), device=self.device) % generator.members
        return codec.as_items(generator.by_members(noise, labels, turns), values)

    def test_step(self, batch: Batch, batch_idx: int) -> None:
        """The energy score alone. The `Judge` callback adds the other metrics and the report."""
        if len(batch.labels) and not self.generator.layout.is_image:
            with seeded(self.seed, "validation", device=self.device):
                self.log_means({"test/score": Objective(self).held_out_scores(self.chosen, batch)})

    def sampler(self, latest: bool = False) -> Sampler:
        """A copy on the CPU, to draw from or to save: the best state, or else the `latest` one."""
        schema = self.fitted_schema
        if self.trained and not latest:
            return self.trained
        steps = self.best.step.tolist() if self.recipe.keep_best else None
        metadata = {"model": type(self).__name__, "best_steps": steps, **self.metadata}
        length = self.plan.steps if hasattr(self, "plan") else self.global_step
        metadata["steps"] = metadata.get("steps", 0) + length
        generator = copy.deepcopy(self.ema.generator if latest else self.chosen).cpu()
        config = self.saved_recipe.generator
        extras: dict[str, Any] = {"label_model": self.label_model, "timeline": self.timeline}
        return Sampler(schema, generator, config, metadata, **extras)

    @property
    def saved_recipe(self) -> Recipe:
        """With the networks' defaults spelt out, so that it outlives a change of those."""
        generator = self.recipe.generator.completed(type(self.generator))
        critic = self.recipe.critic.completed(type(self.critic))
        return replace(self.recipe, generator=generator, critic=critic)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        states = {type(each).__name__: each.state_dict() for each in self.objectives}
        saved = SavedRun(self.fitted_schema, self.saved_recipe, self.seed, self.metadata, states)
        saved.write(checkpoint)

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.resume(checkpoint, getattr(self, "datamodule", None) if self._trainer else None)

    def resume(self, checkpoint: dict[str, Any], datamodule: VicinalDataModule | None) -> None:
        """Build the checkpoint's networks, ready for its weights, and check the data against it."""
        saved = SavedRun.read(checkpoint)
        self.seed, self.metadata, self.trained = saved.seed, saved.metadata, None
        schema, recipe = saved.schema, saved.recipe
        before = checkpoint.get("hyper_parameters", {})
        own = (self.hparams.keys() & before.keys()) - self.options.keys()
        changed = {name: before[name] for name in own if self.hparams[name] != before[name]}
        if datamodule and changed:
            # The saved recipe holds, apart from what `default_recipe` draws from those options.
            rows = len(datamodule.read(schema, self.class_labels, self.seed).rows)
            models = type(self)(**self.given_options | changed), self
            old, new = (vars(model.default_recipe(schema.layout, rows)) for model in models)
            recipe = replace(recipe, **{name: new[name] for name in new if new[name] != old[name]})
        self._build(schema, recipe)
        self._usual |= {name: value for name, value in before.items() if value is not None}
        self.ema, self.best = EMA(self.generator), BestState(self.generator)
        check_shapes(self.state_dict(), checkpoint["state_dict"])
        if datamodule:
            self.prepare(datamodule)
            if self._trainer and self.trainer.state.fn != "fit":
                checkpoint.pop(type(datamodule).__qualname__, None)  # any rows may be scored
                return
            datamodule.load_state_dict(checkpoint.get(type(datamodule).__qualname__, {}))
            for objective in self.objectives:
                objective.load_state_dict(saved.objectives.get(type(objective).__name__, {}))


def _total(terms: list[Tensor | float], role: str) -> Tensor:
    if not (tensors := [term for term in terms if isinstance(term, Tensor)]):
        raise NotImplementedError(f"define {role}_loss")
    return sum(tensors[1:], tensors[0])
