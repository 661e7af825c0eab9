"""The one training loop."""

import math
from dataclasses import fields
from typing import Any

import torch
from lightning.pytorch.strategies import DDPStrategy, SingleDeviceStrategy
from torch import Tensor

from vegan.callbacks.length import RunLength
from vegan.data import Batch, VicinalDataModule
from vegan.errors import InputError
from vegan.maths.gold import Gold
from vegan.maths.seeds import of_rank, seeded
from vegan.models.recipe import Recipe
from vegan.models.refit import fit_vicinal_rejector
from vegan.models.stepper import Stepper, frozen
from vegan.models.validated import Validated
from vegan.nets.layers import Augment
from vegan.nets.residual import ResidualBody, wide_filters


class ConditionalGAN(Validated):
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
        augment: The chance of each change to the images that a default critic sees, once they
            have all been seen many times.
        rejection: When training ends, fit and store a critic for rejection sampling.
        compile: Run the networks through `torch.compile`.
    """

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
        augment: float | None = None,
        rejection: bool = False,
        compile: bool = False,
    ) -> None:
        given, settings = locals(), {field.name for field in fields(Recipe)}
        super().__init__({k: v for k, v in given.items() if k.removesuffix("_args") in settings})
        self.rejection, self.compiles = rejection, compile
        self.save_hyperparameters()
        self.automatic_optimization = False
        self.stepper = Stepper()
        self.rounds = 1  # each schedule starts again in each round

    def draw(self, batch: Batch) -> Tensor:
        """The step's one generator pass. Both losses get its result as `fake`."""
        return self.generator.draw(batch.labels)[:, 0]

    def generator_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        raise NotImplementedError

    def critic_loss(self, batch: Batch, fake: Tensor) -> Tensor:
        raise NotImplementedError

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
        if not isinstance(self.trainer.strategy, SingleDeviceStrategy | DDPStrategy):
            raise InputError("--trainer.strategy is ddp, or is left out")
        if hasattr(self.trainer.strategy.launcher, "get_extra_results"):
            raise InputError(
                "forked or spawned processes hand back only weights, not a whole model; "
                "use the strategy ddp, from a script or from `vegan fit`"
            )
        if self.trainer.precision not in ("32-true", "16-mixed", "bf16-mixed"):
            raise InputError("--trainer.precision is 32-true, bf16-mixed or 16-mixed")
        self.seed = self.trainer.strategy.broadcast(self.seed)
        self.accelerated = self.trainer.strategy.root_device.type == "cuda"
        self.data.join(self.trainer)
        self.prepare(self.data)
        if stage == "fit":
            self.facts = self.data.facts(earlier=self.facts)

    def configure_optimizers(self) -> list[torch.optim.Optimizer]:
        recipe, matrices = self.recipe, self.generator.hidden_matrices()
        filters = [weights for body in self._critic_bodies() for weights in wide_filters(body)]
        # Lightning leaves a fused optimiser's gradients scaled, which clipping and Muon cannot use.
        fused = self.trainer.precision != "16-mixed"
        optimizers = [
            recipe.optimizer(list(self.generator.parameters()), recipe.lr, fused, matrices)
        ]
        if parameters := list(self.critic.parameters()):
            optimizers.append(recipe.optimizer(parameters, recipe.critic_lr, fused, filters))
        return optimizers

    def on_train_start(self) -> None:
        trainer, self.trained = self.trainer, None
        self.total_steps = self.planned_steps(self.data, trainer, trainer.num_training_batches)
        if self.total_steps > self.rounds > 1:
            self.total_steps -= self.total_steps % self.rounds
        trainer.should_stop |= self.global_step >= self.total_steps
        self.epochs = self.total_steps * self.batches_per_update / trainer.num_training_batches
        self._augments = [each for each in self.critic.modules() if isinstance(each, Augment)]
        for optimizer in trainer.optimizers:  # a checkpoint has put its own settings back
            for group in optimizer.param_groups:
                group.update(self.recipe.adam_settings)
        if self.compiles:
            self.generator.transform = torch.compile(self.generator.transform)  # type: ignore[method-assign]
            # A residual critic is also called by other names than `forward`.
            for network in self._critic_bodies() or [self.critic]:
                network.compile()

    def training_step(self, batch: Batch, batch_idx: int) -> None:
        seed = of_rank(self.seed, self.global_rank)
        with seeded(seed, "step", batch.number, device=self.device):
            self._train_on(batch)

    def _train_on(self, batch: Batch) -> None:
        recipe, step = self.recipe, self.global_step
        rate = recipe.rate(step % self.round_steps, self.round_steps)
        turn, part = divmod(batch.number % self.batches_per_update, self.stepper.accumulate)
        generators_turn = turn == recipe.critic_steps - 1
        whole = part == self.stepper.accumulate - 1
        for augment in self._augments:
            augment.chance = recipe.augmentation(batch.number // self.trainer.num_training_batches)
        with torch.set_grad_enabled(generators_turn):
            fake = batch.masked(self.draw(batch))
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
        last = batch.number + 1 >= self.total_steps * self.batches_per_update
        return last or (interval > 0 and (batch.number + 1) % interval == 0)

    def log_gold(self, batch: Batch, generated: Gold, real: Gold) -> None:
        if self.logs_now(batch):
            for name, each in (("gold/generated", generated), ("gold/real", real)):
                self.log(name, each.total.mean().detach(), batch_size=1, sync_dist=True)

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        self.stepper.clip(optimizer)

    def on_train_end(self) -> None:
        if not all(each.isfinite().all() for each in self.generator.parameters()):
            self._stop_broken("the generator's weights are not finite")
        self._warn_of_collapse()

    def on_fit_end(self) -> None:
        if self.rejection:
            sampler, device = self.sampler(), self.trainer.strategy.root_device
            with seeded(self.seed, "refit", device=device):
                self.trained = fit_vicinal_rejector(sampler, self.data, self.global_step, device)

    def _critic_bodies(self) -> list[torch.nn.Module]:
        return [each for each in self.critic.modules() if isinstance(each, ResidualBody)]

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
