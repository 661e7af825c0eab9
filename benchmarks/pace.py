"""The time of a training step."""

import statistics
import time
from itertools import chain, islice, pairwise, repeat
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer

from vegan.models import ConditionalGAN
from vegan.models.optimisation import frozen

WARM_UP = 10


class Pace(Callback):
    """Mean seconds from one update to the next, with all that the trainer does between them."""

    def __init__(self, path: Path | None = None) -> None:
        self.path, self.times = path, []

    def on_train_batch_end(self, *_: Any, **__: Any) -> None:
        self.times.append(time.perf_counter())

    def on_train_end(self, trainer: Trainer, pl_module: Any) -> None:
        self.seconds = statistics.mean(b - a for a, b in pairwise(self.times[WARM_UP:]))
        if self.path and trainer.is_global_zero:
            self.path.write_text(str(self.seconds))


def bare_pace(model: ConditionalGAN, steps: int) -> float:
    """The same batches, losses, optimisers and averaging for a fitted model, in a plain loop."""
    optimizers, mixed = model.configure_optimizers(), model.trainer.precision == "bf16-mixed"
    model.logs_now = lambda batch: False
    batches = chain.from_iterable(repeat(model.datamodule.train_dataloader()))
    for step, batch in enumerate(islice(batches, WARM_UP + steps)):
        if step == WARM_UP:
            start = time.perf_counter()
        with torch.autocast("cpu", torch.bfloat16, mixed, cache_enabled=False):
            fake = model.draw(batch)
            if len(optimizers) > 1:
                _descend(optimizers[1], model.critic_loss(batch, fake.detach()))
            with frozen(model.critic):
                loss = model.generator_loss(batch, fake)
            _descend(optimizers[0], loss)
        model.ema.update(model.generator, 0.01)
    return (time.perf_counter() - start) / steps


def _descend(optimizer: torch.optim.Optimizer, loss: torch.Tensor) -> None:
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
