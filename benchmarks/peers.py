"""Compare vegan's default with other conditional samplers. Needs the `peers` extra."""

import contextlib
import copy
import io
import math
from collections.abc import Callable

import engression
import numpy as np
import torch
import zuko
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler
from torch import Tensor

from benchmarks.common import show
from benchmarks.comparison import Method, compare, summarise, with_vegan
from benchmarks.problems import Problem

UPDATES, BATCH, RATE = 4000, 256, 1e-3


def standardised(peer: Callable[[Tensor, Tensor, Tensor, int], Tensor]) -> Method:
    """A peer maps standardised labels, outputs and conditions to (conditions, n, outputs) draws."""

    def method(problem: Problem, seed: int) -> np.ndarray:
        torch.manual_seed(seed)
        labels, outputs = (
            StandardScaler().fit(problem.labels),
            StandardScaler().fit(problem.outputs),
        )
        x, asked = labels.transform(problem.labels), labels.transform(problem.conditions)
        tensors = (
            torch.tensor(each).float() for each in (x, outputs.transform(problem.outputs), asked)
        )
        return peer(*tensors, problem.n).numpy() * outputs.scale_ + outputs.mean_

    return method


@standardised
def with_engression(x: Tensor, y: Tensor, asked: Tensor, n: int) -> Tensor:
    """Shen and Meinshausen, 2024. It keeps its best state on a tenth of the rows."""
    cut = len(x) * 9 // 10
    with contextlib.redirect_stdout(io.StringIO()):
        model = engression.engression(
            x[:cut],
            y[:cut],
            x_val=x[cut:],
            y_val=y[cut:],
            num_epochs=UPDATES // math.ceil(cut / BATCH),
            batch_size=BATCH,
            lr=RATE,
            num_layer=3,
            hidden_dim=256,
            add_bn=False,
            verbose=False,
        )
    return model.sample(asked.repeat_interleave(n, 0), 1).reshape(len(asked), n, -1)


@standardised
def with_flow(x: Tensor, y: Tensor, asked: Tensor, n: int) -> Tensor:
    """A neural spline flow, stopped after 15 checks without a gain on a tenth of the rows."""
    cut, flow = len(x) * 9 // 10, zuko.flows.NSF(y.shape[1], x.shape[1], passes=2)
    optimizer, checks = torch.optim.Adam(flow.parameters(), RATE), []
    for batches in torch.randint(cut, (UPDATES // 20, 20, BATCH)):
        for rows in batches:
            flow(x[rows]).log_prob(y[rows]).mean().neg().backward()
            optimizer.step()
            optimizer.zero_grad()
        with torch.no_grad():
            checks.append(flow(x[cut:]).log_prob(y[cut:]).mean().item())
        if checks[-1] == max(checks):
            best = copy.deepcopy(flow)
        if len(checks) - np.argmax(checks) > 15:
            break
    return best(asked).sample((n,)).transpose(0, 1)


@standardised
def with_forest(x: Tensor, y: Tensor, asked: Tensor, n: int) -> Tensor:
    """A quantile regression forest (Meinshausen, 2006). Its draws are training rows."""
    forest = RandomForestRegressor(min_samples_leaf=5, random_state=torch.initial_seed())
    forest.fit(x, y.squeeze(1))
    weights = torch.zeros(len(asked), len(x))
    for seen, wanted in zip(forest.apply(x).T, forest.apply(asked).T, strict=True):
        neighbours = torch.tensor(wanted[:, None] == seen)
        weights += neighbours / neighbours.sum(1, keepdim=True)
    return y[weights.multinomial(n, replacement=True)]


def main() -> None:
    peers = {"engression": with_engression, "flow": with_flow, "forest": with_forest}
    runs = compare({"vegan": with_vegan()} | peers, __doc__)
    errors = runs.pivot_table("error", "problem", "method")
    ratios, seconds = (
        errors.vegan / errors[list(peers)].min(axis=1),
        runs.groupby("method").seconds.sum(),
    )
    show(
        summarise(runs),
        error_over_best_peer=math.exp(np.log(ratios).mean()),
        worst=ratios.max(),
        time_over_faster_neural_peer=seconds.vegan / min(seconds.engression, seconds.flow),
    )


if __name__ == "__main__":
    main()
