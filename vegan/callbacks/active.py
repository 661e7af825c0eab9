"""The GOLD poster's active learning, against labels that are hidden from training."""

import copy
import math
from typing import Any

import torch
from lightning import Trainer
from torch import Tensor

from vegan.callbacks.length import RunLength
from vegan.data import Rows, VicinalDataModule
from vegan.data.capacity import drawn_capacity
from vegan.errors import InputError
from vegan.maths.seeds import stream
from vegan.maths.turns import in_turns
from vegan.metrics.capacity import STEPS
from vegan.sampling.queries import Query, choose_queries

LEAST_EPOCH_ROWS = 10_000


class ActiveLearning(RunLength):
    """Train in rounds, and reveal k labels after each but the last. Start from `--data.labelled`.

    A round keeps the generator, resets the critic and the optimisers, and ends at its best state
    by fitting capacity on `validation` real labels, which never reach a batch. It logs
    `active/labels`, and `active/capacity` on the test rows, which choose nothing.

    Args:
        rounds: How many times to train. They share the run's length.
        k: Labels to reveal after a round.
        query: Rank the pool by unlabelled GOLD, by that within each predicted class, by the class
            head's entropy, or at random, which measured best.
        epochs: A round's length, in epochs of at least 10,000 rows. By default, the model's own.
        validation: How many labels choose the best state.
        looks: How many states of a round are compared.
        capacity_steps: The classifier's steps.
    """

    def __init__(
        self,
        rounds: int = 5,
        k: int = 2,
        query: Query = "random",
        epochs: int | None = None,
        validation: int = 100,
        looks: int = 5,
        capacity_steps: int = STEPS,
    ) -> None:
        self.rounds, self.k, self.query, self.epochs = rounds, k, query, epochs
        self.validation, self.looks, self.capacity_steps = validation, looks, capacity_steps
        self.held = torch.empty(0, dtype=torch.long)
        self.best: dict[str, Any] = {"capacity": -1.0, "state": None}

    def batches(self, model: Any, data: VicinalDataModule) -> int:
        if self.epochs is None:
            return self.rounds * model.recipe.steps * model.batches_per_update
        loader = data.train_dataloader()
        least = math.ceil(LEAST_EPOCH_ROWS / (loader.size * loader.ranks))
        return self.rounds * self.epochs * max(len(loader), least)

    def on_fit_start(self, trainer: Trainer, pl_module: Any) -> None:
        if not pl_module.class_labels:
            raise InputError("ActiveLearning needs --model GoldACGAN")
        pl_module.rounds = self.rounds
        if not len(self.held):
            pool = self._pool(pl_module.data)
            if len(pool) < (needed := self.validation + self.k * (self.rounds - 1)):
                raise InputError(
                    f"ActiveLearning needs {needed} hidden labels, not {len(pool)}; "
                    "hide some with --data.labelled"
                )
            classes = pl_module.data.source.rows.labels[pool, 0]
            self.held = pool[in_turns(classes)[: self.validation]]

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: Any, outputs: Any, batch: Any, batch_idx: int
    ) -> None:
        length = pl_module.round_steps
        finished, step = divmod(trainer.global_step, length)
        if (batch.number + 1) % pl_module.batches_per_update or finished + (step > 0) > self.rounds:
            return
        if step % math.ceil(length / self.looks) == 0:
            self._look(pl_module)
        if step == 0:
            self._end_round(trainer, pl_module, finished, batch.number)

    def state_dict(self) -> dict[str, Any]:
        return {"held": self.held, "best": self.best}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.held, self.best = state_dict["held"].cpu(), state_dict["best"]

    def _look(self, model: Any) -> None:
        capacity = self._capacity(model, model.data.source.rows[self.held])
        if capacity >= self.best["capacity"]:
            self.best = {"capacity": capacity, "state": copy.deepcopy(model.state_dict())}

    def _end_round(self, trainer: Trainer, model: Any, finished: int, number: int) -> None:
        data = model.data
        model.load_state_dict(self.best["state"])
        self.best = {"capacity": -1.0, "state": None}
        figures = {
            "active/labels": len(data.labelled_rows()[0]),
            "active/capacity": self._capacity(model, data.test_rows()),
        }
        for logger in trainer.loggers:
            logger.log_metrics(figures, number)
        if finished < self.rounds:
            pool, critic = self._pool(data), copy.deepcopy(model.critic).eval()
            rng = stream(data.seed, "query", finished)
            _, chosen = choose_queries(
                critic, data.source.rows.outputs[pool], self.k, self.query, rng
            )
            data.known[pool[trainer.strategy.broadcast(chosen)]] = True
            model.restart_critic(finished)

    def _capacity(self, model: Any, rows: Rows) -> float:
        """The first process measures it, so that all agree."""
        capacity = 0.0
        if model.trainer.is_global_zero:
            capacity = drawn_capacity(model.sampler(latest=True), rows, self.capacity_steps)
        return model.trainer.strategy.broadcast(capacity)

    def _pool(self, data: VicinalDataModule) -> Tensor:
        rows = data.unlabelled_rows()
        return rows[data.source.rows.labelled[rows] & ~torch.isin(rows, self.held)]
