"""The default image models on real data, within their share of the poster's time.

ROOT holds MNIST and Fashion-MNIST in torchvision's layout, `cifar10/{train,test}` as class folders,
and `coil20/{train,test}.csv`. The features are DINOv2's, whose weights are downloaded.
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import pandas as pd
import torch

import vegan
from benchmarks.common import VEGAN, cost_of, show
from benchmarks.image_figures import save_grid, save_quality_against_time
from benchmarks.image_scores import remembered, scores
from benchmarks.image_tasks import POSTER, TASKS, data_module
from vegan.columns.schema import Schema
from vegan.data import PreparedData

POSTER_STEPS = 20 * 469


def fit(run: Path, *options: str) -> float:
    """The seconds of the whole command."""
    shutil.rmtree(run, ignore_errors=True)
    return cost_of(*VEGAN, "fit", *options, "--run_dir", run).seconds


def poster_seconds(root: Path, work: Path) -> float:
    """T, from the pace of the poster's recipe over a few updates."""
    pace = "--trainer.callbacks+=benchmarks.pace.Pace", f"--trainer.callbacks.path={work}/pace"
    short = "--trainer.max_steps=31", "--trainer.enable_checkpointing=false"
    fit(work / "poster", *POSTER, f"--data.root={root}", *short, *pace)
    return POSTER_STEPS * float((work / "pace").read_text())


def load(name: str, root: Path, work: Path, schema: Schema | None = None) -> PreparedData:
    kind, options = data_module(name, root, work)
    data = getattr(vegan, kind)(**options)
    data.read(schema, seed=0)
    return data.prepared


def measure(name: str, seed: int, root: Path, work: Path) -> dict[str, Any]:
    task, run = TASKS[name], work / f"{name}-{seed}"
    kind, options = data_module(task.data, root, work)
    given = (f"--data.{key}={value}" for key, value in options.items())
    command = f"--data={kind}", *task.options, *given, f"--seed_everything={seed}"
    seconds = remembered(work / f"{run.name}-seconds.pt", lambda: fit(run, *command))
    model = vegan.load(run)
    data = load(task.data, root, work, model.schema)
    save_grid(model, data, run / "grid.png")
    return {"task": name, "seed": seed, "seconds": seconds} | scores(task.data, data, model, work)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--root", type=Path, required=True)
    add("--run_dir", type=Path, default=Path("runs/images"), help="what it holds is not repeated")
    add("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    add("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    root, work = options.root.absolute(), options.run_dir.absolute()
    work.mkdir(parents=True, exist_ok=True)
    poster = remembered(work / "poster.pt", lambda: poster_seconds(root, work))
    for seed in options.seeds:
        for name in options.tasks:
            path = work / f"{name}-{seed}.scores"
            remembered(path, lambda name=name, seed=seed: measure(name, seed, root, work))
    for name in {TASKS[task].data for task in options.tasks}:
        remembered(
            work / f"{name}-real.scores",
            lambda n=name: {"task": f"{n}-real"} | scores(n, load(n, root, work), None, work),
        )
    rows = [torch.load(path) for path in sorted(work.glob("*.scores"))]
    runs = pd.DataFrame(rows)
    if (runs.task == "fashion-real").any():
        save_quality_against_time(runs, poster, work / "quality.png")
    summary = runs.drop(columns="seed").groupby("task").agg(["mean", "std"])
    print(summary.to_string(float_format="{:.4g}".format, na_rep=""))
    show(rows, poster_seconds=poster, threads=torch.get_num_threads())


if __name__ == "__main__":
    main()
