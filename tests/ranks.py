"""Runs `vegan fit` commands on two real processes, and records what each one saw.

Each line of the file given is a command. One launch serves them all, since starting takes longest.
"""

import shlex
import sys
from pathlib import Path

import lightning
import torch

from examples.own_parts import Perceptron
from vegan import CcGAN
from vegan.cli import main


class Record(lightning.Callback):
    def on_train_start(self, trainer, model):
        self.seen = {"rows": [], "noise": [], "perturbed": []}

    def on_train_batch_start(self, trainer, model, batch, _):
        self.seen["rows"].append(batch.outputs if batch.pool is None else batch.pool)
        self.seen["perturbed"].append(batch.auxiliary - batch.labels)

    def on_before_backward(self, trainer, model, loss):
        self.seen["noise"].append(torch.get_rng_state())

    def on_train_end(self, trainer, model):
        ended = {"state": model.state_dict(), "known": model.data.known, "step": model.global_step}
        name = Path(trainer.default_root_dir).name if trainer.is_global_zero else None
        torch.save(
            self.seen | ended, f"{trainer.strategy.broadcast(name)}.{trainer.global_rank}.pt"
        )


class PartlyFrozen(Perceptron):
    """With a weight that is frozen, and one that no loss reaches."""

    def __init__(self, layout):
        super().__init__(layout)
        self.frozen = torch.nn.Parameter(torch.ones(1), requires_grad=False)
        self.unused = torch.nn.Parameter(torch.ones(1))


class Lopsided(CcGAN):
    """With a weight that only the second process's loss reaches."""

    def build_networks(self, layout):
        super().build_networks(layout)
        self.lonely = torch.nn.Parameter(torch.ones(1))

    def generator_loss(self, batch, fake):
        return super().generator_loss(batch, fake) - (self.lonely.sum() if self.global_rank else 0)


class Crash(lightning.Callback):
    """Stops both processes before one update, once."""

    def __init__(self, at: int):
        self.at = at

    def on_train_batch_start(self, trainer, *_):
        if trainer.global_step == self.at and not trainer.ckpt_path:
            raise OSError("power cut")


if __name__ == "__main__":
    torch.distributed.destroy_process_group = torch.distributed.barrier  # keep it for the next
    for line in Path(sys.argv[1]).read_text().splitlines():
        try:
            main(shlex.split(line))
        except SystemExit as stop:
            if "power cut" not in str(stop.code):
                raise
        torch.distributed.barrier()
