"""Running methods on problems, side by side in one process."""

import argparse
import itertools
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch

import vegan
from benchmarks.problems import PROBLEMS, Problem

Method = Callable[[Problem, int], np.ndarray]


def with_vegan(make: Callable[[], vegan.ConditionalGAN] = vegan.VECGAN) -> Method:
    def method(problem: Problem, seed: int) -> np.ndarray:
        table, quiet = problem.labels.join(problem.outputs), {"enable_progress_bar": False}
        model = vegan.fit(table, list(problem.labels), model=make(), seed=seed, trainer=quiet)
        draws = model.sample(problem.conditions, problem.n)[problem.outputs.columns]
        return draws.to_numpy(float).reshape(len(problem.conditions), problem.n, -1)

    return method


def make_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--problems", nargs="+", choices=PROBLEMS, default=list(PROBLEMS))
    return parser


def compare(
    methods: dict[str, Method], cases: list[tuple[str, int, Callable[[int], Problem]]]
) -> pd.DataFrame:
    """A row for each method and each (name, seed, problem's maker), timed on one thread."""
    torch.set_num_threads(1)
    runs = []
    for (name, seed, make), method in itertools.product(cases, methods):
        problem, start = make(seed), time.perf_counter()
        draws = methods[method](problem, seed)
        run = {"problem": name, "method": method, "seed": seed}
        runs.append(run | {"seconds": time.perf_counter() - start} | problem.score(draws))
        print(runs[-1], file=sys.stderr, flush=True)
    return pd.DataFrame(runs)


def summarise(runs: pd.DataFrame) -> list[dict[str, Any]]:
    groups = runs.drop(columns="seed").groupby(["problem", "method"], sort=False)
    summary = groups.mean().assign(error_std=groups.error.std()).reset_index()
    return summary.astype(object).where(summary.notna(), None).to_dict("records")
