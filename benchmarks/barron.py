"""Time a whole training step of the paper's VE-cGAN, with its critic in knot form and literally."""

import logging
import statistics
import time
from itertools import pairwise

import lightning
import torch
from torch import Tensor

import vegan
from benchmarks.common import show
from vegan.nets.barron import BarronCritic

BATCH, FEATURES, DIMENSION = 512, 2048, 128


class LiteralCritic(BarronCritic):
    """Table 3 as written: the network a is run on every pair of a label and a feature."""

    def coefficients(self, features: Tensor, x: Tensor) -> Tensor:
        pairs = features[:, None].expand(-1, len(x), -1), x.expand(len(features), -1, -1)
        return self.last(self.hidden(torch.cat(pairs, -1)).relu())[..., 0]


class Literal(vegan.VECGAN):
    def build_networks(self, layout) -> None:
        super().build_networks(layout)
        self.critic = LiteralCritic(layout, **self.recipe.critic.args)


class Clock(lightning.Callback):
    def __init__(self) -> None:
        self.ticks: list[float] = []

    def on_train_batch_start(self, *_) -> None:
        self.ticks.append(time.perf_counter())


def step_seconds(kind: type[vegan.VECGAN], steps: int) -> float:
    """The median time from one batch to the next: data, both updates and the trainer."""
    networks = {"generator": "PaperGenerator", "critic": "BarronCritic"}
    model = kind(**networks, critic_args={"features": FEATURES}, keep_best=False)
    data, clock = (
        vegan.Synthetic("cube", 64_000, DIMENSION, batch_size=BATCH, rho="normal"),
        Clock(),
    )
    trainer = {"max_steps": steps, "callbacks": [clock], "enable_progress_bar": False}
    vegan.fit(data, model=model, trainer=trainer | {"accelerator": "cpu"})
    return statistics.median(after - before for before, after in pairwise(clock.ticks[1:]))


def main() -> None:
    logging.getLogger("vegan").setLevel(logging.ERROR)  # runs this short are called collapsed
    seconds = {"knots": step_seconds(vegan.VECGAN, 300), "literal": step_seconds(Literal, 7)}
    rows = [{"form": form, "ms_per_step": 1000 * value} for form, value in seconds.items()]
    show(rows, speedup=seconds["literal"] / seconds["knots"], threads=torch.get_num_threads())


if __name__ == "__main__":
    main()
