"""The GOLD poster's active learning, against labels that are hidden from training."""

import copy
import math
from dataclasses import dataclass
from typing import Any

import torch
from lightning import Trainer
from torch import Tensor

from vegan.data import Batch, PreparedData, Rows
from vegan.errors import InputError
from vegan.judging.capacity import drawn_capacity
from vegan.maths.seeds import stream
from vegan.maths.turns import in_turns
from vegan.metrics.capacity import STEPS
from vegan.models import ConditionalGAN
from vegan.models.plan import RunLength
from vegan.sampling.queries import Query, choose_queries

LEAST_EPOCH_ROWS = 10_000


@dataclass(eq=False)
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

    rounds: int = 5
    k: int = 2
    query: Query = "random"
    epochs: int | None = None
    validation: int = 100
    looks: int = 5
    capacity_steps: int = STEPS

    def __post_init__(self) -> None:
        self.held = torch.empty(0, dtype=torch.long)
        self.best: dict[str, Any] = {"capacity": -1.0, "state": None}

    def batches(self, data: PreparedData, usual: int, ranks: int) -> int:
        if self.epochs is None:
            return self.rounds * usual
        least = math.ceil(LEAST_EPOCH_ROWS / (data.batch_size(ranks) * ranks))
        return self.rounds * self.epochs * max(data.epoch_length(ranks), least)

    def on_fit_start(self, trainer: Trainer, model: ConditionalGAN) -> None:
        if not model.class_labels:
            raise InputError("ActiveLearning needs --model GoldACGAN")
        if not len(self.held):
            pool = self._pool(model.data)
            if len(pool) < (needed := self.validation + self.k * (self.rounds - 1)):
                raise InputError(
                    f"ActiveLearning needs {needed} hidden labels, not {len(pool)}; "
                    "hide some with --data.labelled"
                )
            classes = model.data.source.rows.labels[pool, 0]
            self.held = pool[in_turns(classes)[: self.validation]]

    def on_train_batch_end(
        self, trainer: Trainer, model: ConditionalGAN, _: Any, batch: Batch, __: int
    ) -> None:
        length = model.plan.round_steps
        finished, step = divmod(trainer.global_step, length)
        if not model.plan.ends_update(batch.number) or finished + (step > 0) > self.rounds:
            return
        if step % math.ceil(length / self.looks) == 0:
            self._look(model)
        if step == 0:
            self._end_round(trainer, model, finished, batch.number)

    def state_dict(self) -> dict[str, Any]:
        return {"held": self.held, "best": self.best}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.held, self.best = state_dict["held"].cpu(), state_dict["best"]

    def _look(self, model: ConditionalGAN) -> None:
        capacity = self._capacity(model, model.data.source.rows[self.held])
        if capacity >= self.best["capacity"]:
            self.best = {"capacity": capacity, "state": copy.deepcopy(model.state_dict())}

    def _end_round(
        self, trainer: Trainer, model: ConditionalGAN, finished: int, number: int
    ) -> None:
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
            model.datamodule.reveal(pool[trainer.strategy.broadcast(chosen)])
            model.restart_critic(finished)

    def _capacity(self, model: ConditionalGAN, rows: Rows) -> float:
        """The first process measures it, so that all agree."""
        capacity = 0.0
        if model.trainer.is_global_zero:
            capacity = drawn_capacity(model.sampler(latest=True), rows, self.capacity_steps)
        return model.trainer.strategy.broadcast(capacity)

    def _pool(self, data: PreparedData) -> Tensor:
        rows = data.unlabelled_rows()
        return rows[data.source.rows.labelled[rows] & ~torch.isin(rows, self.held)]
