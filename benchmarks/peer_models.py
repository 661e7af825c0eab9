"""Other conditional samplers, on standardised tensors. They need the `peers` extra."""

import contextlib
import copy
import io
import math
from collections.abc import Callable

import numpy as np
import torch
import zuko
from engression import engression as fit_engression
from sklearn.ensemble import RandomForestRegressor
from sklearn.preprocessing import StandardScaler
from torch import Tensor

from benchmarks.comparison import Method
from benchmarks.problems import Problem

UPDATES, BATCH, RATE, MIDPOINT_STEPS = 4000, 256, 1e-3, 12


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


def engression(x: Tensor, y: Tensor, asked: Tensor, n: int) -> Tensor:
    """Shen and Meinshausen, 2024. It keeps its best state on a tenth of the rows."""
    cut = len(x) * 9 // 10
    with contextlib.redirect_stdout(io.StringIO()):
        model = fit_engression(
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


def flow(x: Tensor, y: Tensor, asked: Tensor, n: int) -> Tensor:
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


def flow_matching(x: Tensor, y: Tensor, asked: Tensor, n: int) -> Tensor:
    """Lipman et al., 2023, on straight paths. It keeps its best state on a tenth of the rows."""
    cut, frequencies = len(x) * 9 // 10, torch.arange(1, 5) * math.pi
    network = zuko.nn.MLP(y.shape[1] + x.shape[1] + 8, y.shape[1], [256] * 3, torch.nn.SiLU)
    optimizer, lowest = torch.optim.Adam(network.parameters(), RATE), math.inf
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, UPDATES)

    def velocity(points: Tensor, time: Tensor, labels: Tensor) -> Tensor:
        angles = time.expand(len(points), 1) * frequencies
        return network(torch.cat([points, angles.sin(), angles.cos(), labels], 1))

    def loss(rows: Tensor, rng: torch.Generator | None = None) -> Tensor:
        noise, time = (
            torch.randn(y[rows].shape, generator=rng),
            torch.rand(len(rows), 1, generator=rng),
        )
        return (
            (velocity(noise.lerp(y[rows], time), time, x[rows]) - y[rows] + noise).square().mean()
        )

    for batches in torch.randint(cut, (UPDATES // 100, 100, BATCH)):
        for rows in batches:
            loss(rows).backward()
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        with torch.no_grad():
            held = loss(torch.arange(cut, len(x)).repeat(8), torch.Generator().manual_seed(0))
        if held < lowest:
            lowest, best = held, copy.deepcopy(network.state_dict())
    network.load_state_dict(best)

    @torch.no_grad()
    def draw(labels: Tensor) -> Tensor:
        points, step = torch.randn(len(labels), y.shape[1]), 1 / MIDPOINT_STEPS
        for time in torch.arange(MIDPOINT_STEPS) * step:
            middle = points + step / 2 * velocity(points, time, labels)
            points = points + step * velocity(middle, time + step / 2, labels)
        return points

    parts = asked.repeat_interleave(n, 0).split(2048)
    return torch.cat([draw(part) for part in parts]).unflatten(0, (-1, n))


def forest(x: Tensor, y: Tensor, asked: Tensor, n: int) -> Tensor:
    """A quantile regression forest (Meinshausen, 2006). Its draws are training rows."""
    forest = RandomForestRegressor(min_samples_leaf=5, random_state=torch.initial_seed())
    forest.fit(x, y.squeeze(1))
    weights = torch.zeros(len(asked), len(x))
    for seen, wanted in zip(forest.apply(x).T, forest.apply(asked).T, strict=True):
        neighbours = torch.tensor(wanted[:, None] == seen)
        weights += neighbours / neighbours.sum(1, keepdim=True)
    return y[weights.multinomial(n, replacement=True)]
