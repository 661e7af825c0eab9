"""The one training loop."""

import copy
import math
from dataclasses import replace
from typing import Any

import torch
from lightning import LightningModule
from torch import Tensor, nn

from vegan.callbacks.length import RunLength
from vegan.columns.schema import Schema
from vegan.data import Batch, VicinalDataModule
from vegan.data.vicinal import attached_data
from vegan.errors import InputError
from vegan.maths.exact import own_row_term
from vegan.maths.seeds import seeded
from vegan.models.calibration import calibrate
from vegan.models.recipe import Recipe, adversarial_recipe
from vegan.models.shadows import Shadows
from vegan.models.stepper import Stepper, frozen
from vegan.nets.ensemble import EnsembleGenerator
from vegan.nets.generator import Generator
from vegan.nets.layout import Layout
from vegan.sampling.model_file import FORMAT_VERSION, check_version
from vegan.sampling.sampler import Sampler

VALIDATION_DRAWS = 2048


class ConditionalGAN(LightningModule):
    """Owns the optimisers, weight averaging, validation, the best state and logging.

    A GAN is a subclass that defines `generator_loss` and `critic_loss`. Each option left as None
    comes from `default_recipe`, which sees the data. `global_step` counts generator updates.

    Args:
        generator: A built-in network's name, or the import path of a `Generator`.
        generator_args: Its options.
        critic: Likewise, for the critic.
        critic_args: Its options.
        lr: The generator's learning rate.
        critic_lr: The critic's learning rate.
        betas: Adam's decay rates.
        weight_decay: Decoupled, as in AdamW.
        muon: Train the generator's hidden matrices by Muon, at this multiple of `lr`; 0 for Adam.
        warmup: The share of the run over which the rates rise from zero.
        decay: The share of the run over which they fall to zero at its end.
        averaging: The saved weights are an average over about this share of the updates so far.
        keep_best: Hold rows out, and save the state that scores best on them.
        patience: Stop once that score has not improved for this many updates.
        critic_steps: Critic updates for each generator update.
    """

    recipe: Recipe
    generator: Generator
    class_labels = False  # whether a label of whole numbers is a class, which rows may lack

    def __init__(
        self,
        generator: str | None = None,
        generator_args: dict[str, Any] | None = None,
        critic: str | None = None,
        critic_args: dict[str, Any] | None = None,
        lr: float | None = None,
        critic_lr: float | None = None,
        betas: tuple[float, float] | None = None,
        weight_decay: float | None = None,
        muon: float | None = None,
        warmup: float | None = None,
        decay: float | None = None,
        averaging: float | None = None,
        keep_best: bool | None = None,
        patience: int | None = None,
        critic_steps: int | None = None,
    ) -> None:
        options = {
            name: value for name, value in locals().items() if name not in ("self", "__class__")
        }
        super().__init__()
        self.save_hyperparameters()
        self.options = options
        self.automatic_optimization = False
        self.seed = torch.initial_seed()
        self.stepper = Stepper()
        self.schema: Schema | None = None
        self.facts: dict[str, Any] = {}
        self.trained: Sampler | None = None  # a finished model, until training starts again
        self.rounds = 1  # each schedule starts again in each round

    def default_recipe(self, layout: Layout, rows: int) -> Recipe:
        """Networks and settings that suit an ordinary adversarial loss."""
        return adversarial_recipe(layout, rows)

    def draw(self, batch: Batch) -> Tensor:
        """The step's one generator pass. Both losses get its result as `fake`."""
        return self.generator.draw(batch.labels)[:, 0]

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        raise NotImplementedError

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        raise NotImplementedError

    def held_out_score(self, batch: Batch, draws: Tensor) -> Tensor:
        """(members, rows) energy scores, from (rows, n, *shape) draws. Lower is better."""
        scores = own_row_term(draws.flatten(2), batch.outputs.flatten(1), lambda d: d.norm(dim=-1))
        return batch.by_member(scores)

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
            self._build(data.source.schema, len(data.source.rows), trained)
        if data.partly_labelled:  # labels are then too few to hold any out
            self.recipe = replace(self.recipe, keep_best=False)
        data.arrange(self.generator.members, self.recipe.keep_best, self.recipe.batch_size)
        if fresh:
            self.start(data)
            if trained:
                self.take_over(trained)
            self.shadows = Shadows(self.generator)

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
        blueprint = self.recipe.generator.completed(type(generator))
        return Sampler(self.schema, generator, blueprint, facts)

    @property
    def data(self) -> VicinalDataModule:
        return attached_data(self.trainer)

    @property
    def round_steps(self) -> float:
        return self.total_steps if self.rounds == 1 else max(1, self.total_steps // self.rounds)

    @property
    def progress(self) -> float:
        """The share of the run, or of its round, that is done."""
        return self.global_step % self.round_steps / self.round_steps

    @property
    def batches_per_update(self) -> int:
        return self.recipe.critic_steps * self.stepper.accumulate

    def planned_steps(self, data: VicinalDataModule, trainer: Any, batches: float) -> float:
        """The run's length in generator updates, under a trainer's limits and its callbacks'."""
        lengths = [
            each.batches(self, data) for each in trainer.callbacks if isinstance(each, RunLength)
        ]
        if trainer.max_epochs is not None and trainer.max_epochs >= 0:
            lengths.append(trainer.max_epochs * batches)
        steps = [
            max(1, length // self.batches_per_update) for length in lengths if length is not None
        ]
        return min([*steps, trainer.max_steps if trainer.max_steps >= 0 else math.inf])

    def setup(self, stage: str) -> None:
        if self.trainer.world_size > 1:
            raise InputError("training runs on one device; set --trainer.devices 1")
        if self.trainer.precision not in ("32-true", "16-mixed", "bf16-mixed"):
            raise InputError("--trainer.precision is 32-true, bf16-mixed or 16-mixed")
        self.prepare(self.data)
        if stage == "fit":
            self.facts = self.data.facts(earlier=self.facts)

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        recipe, matrices = self.recipe, self.generator.hidden_matrices()
        # Lightning leaves a fused optimiser's gradients scaled, which clipping and Muon cannot use.
        fused = self.trainer.precision != "16-mixed"
        optimizers = [
            recipe.optimizer(list(self.generator.parameters()), recipe.lr, fused, matrices)
        ]
        if parameters := list(self.critic.parameters()):
            optimizers.append(recipe.optimizer(parameters, recipe.critic_lr, fused))
        return optimizers

    def on_train_start(self) -> None:
        trainer, self.trained = self.trainer, None
        self.total_steps = self.planned_steps(self.data, trainer, trainer.num_training_batches)
        if self.total_steps > self.rounds > 1:
            self.total_steps -= self.total_steps % self.rounds
        trainer.should_stop |= self.global_step >= self.total_steps

    def training_step(self, batch: Batch, batch_idx: int) -> None:
        with seeded(self.seed, "step", batch.number, device=self.device):
            self._train_on(batch)

    def _train_on(self, batch: Batch) -> None:
        recipe, step = self.recipe, self.global_step
        rate = recipe.rate(step % self.round_steps, self.round_steps)
        turn, part = divmod(batch.number % self.batches_per_update, self.stepper.accumulate)
        generators_turn, whole = (
            turn == recipe.critic_steps - 1,
            part == self.stepper.accumulate - 1,
        )
        with torch.set_grad_enabled(generators_turn):
            fake = self.draw(batch)
        losses = {}
        if len(self.trainer.optimizers) > 1:
            losses["critic"] = self.critic_loss(batch, fake.detach())
            self.stepper.critic(self, losses["critic"], rate * recipe.critic_lr, whole)
        if generators_turn:
            with frozen(self.critic):
                losses["generator"] = self.generator_loss(batch, fake)
            self.stepper.generator(self, losses["generator"], rate * recipe.lr, whole)
        if self.global_step > step:
            self.shadows.follow(
                self.generator, 1 / (1 + recipe.averaging * (step % self.round_steps))
            )
            # Asking to stop makes Lightning validate the last state too.
            self.trainer.should_stop |= self.global_step >= self.total_steps
        if self.logs_now(batch):
            self._log_losses(losses)

    def logs_now(self, batch: Batch) -> bool:
        """`self.log` is slow, so it is called only when the logger will write."""
        interval = self.trainer.log_every_n_steps  # type: ignore[attr-defined]
        return self.trainer.should_stop or (interval > 0 and (batch.number + 1) % interval == 0)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        self.stepper.clip(optimizer)

    def validation_step(self, batch: Batch, batch_idx: int) -> None:
        if self.trainer.sanity_checking:
            return
        scores = self.held_out_score(batch, self._fixed_draws(self.shadows.average, batch))
        self.log("val/score", scores.mean(), batch_size=1, prog_bar=True)
        if self.trainer.state.fn == "fit":
            self.shadows.consider(scores, self.global_step, self.recipe.patience)
            if not self.shadows.waiting(self.global_step, self.recipe.patience).any():
                self.trainer.should_stop = True
            best = self.shadows.best
            if (
                self.trainer.should_stop
                and isinstance(best, EnsembleGenerator)
                and best.layout.numbers
            ):
                with seeded(self.seed, "calibration", device=self.device):
                    calibrate(best, self.data.source.schema, batch)

    def test_step(self, batch: Batch, batch_idx: int) -> None:
        """The energy score alone. The `Judge` callback adds the other metrics and the report."""
        if len(batch.labels) and not self.generator.layout.is_image:
            draws = self._fixed_draws(self.shadows.chosen, batch)
            score = ConditionalGAN.held_out_score(self, batch, draws).mean()
            self.log("test/score", score, batch_size=1)

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["vegan"] = {
            "format_version": FORMAT_VERSION,
            "schema": self.schema and self.schema.to_plain(),
            "rows": self.rows,
            "generator": vars(self.recipe.generator.completed(type(self.generator))),
            "seed": self.seed,
            "facts": self.facts,
        }

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        saved = checkpoint["vegan"]
        check_version(saved["format_version"])
        self.seed, self.facts, self.trained = saved["seed"], saved["facts"], None
        if self.schema is None:
            self._use_generator(**saved["generator"])
            self._build(Schema.from_plain(saved["schema"]), saved["rows"], None)
            self.shadows = Shadows(self.generator)
        if _shapes(self.state_dict()) != _shapes(checkpoint["state_dict"]):
            raise InputError("the checkpoint holds other networks than these options describe")

    def _use_generator(self, name: str, args: dict[str, Any]) -> None:
        self.options = self.options | {"generator": name, "generator_args": args}

    def _build(self, schema: Schema, rows: int, trained: Sampler | None) -> None:
        if trained:
            self._use_generator(trained.blueprint.name, trained.blueprint.args)
        self.recipe = self.default_recipe(schema.layout, rows).overridden(self.options)
        with seeded(self.seed, "weights"):
            self.generator = self.recipe.generator.build(schema.layout)
            self.critic = self.build_critic(schema.layout)
        if self.generator.members > 1 and list(self.critic.parameters()):
            raise InputError("a learned critic would pass held-out rows between members; use one")
        self.schema, self.rows = schema, rows

    def _fixed_draws(self, generator: Generator, batch: Batch) -> Tensor:
        """The same noise each time, so that scores differ only as the weights do."""
        n = min(max(VALIDATION_DRAWS * batch.members // len(batch.labels), 4), 32)
        draw = generator.draw if batch.members == generator.members else generator.draw_mixed
        with seeded(self.seed, "validation", device=self.device):
            return draw(batch.labels, n).float()

    def _log_losses(self, losses: dict[str, Tensor]) -> None:
        for role, loss in losses.items():
            if not loss.isfinite():
                raise InputError(
                    f"the {role}'s loss is {loss.item()} at update {self.global_step}; "
                    "lower --model.lr, and start again or resume from the last checkpoint"
                )
            self.log(f"loss/{role}", loss.detach(), batch_size=1)


def _shapes(state: dict[str, Any]) -> dict[str, torch.Size]:
    return {name: value.shape for name, value in state.items() if "_extra_state" not in name}
