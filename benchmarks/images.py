"""The default image models on real data, within their share of the poster's time.

ROOT holds MNIST and Fashion-MNIST in torchvision's layout, `cifar10/{train,test}` as class folders,
and `coil20/{train,test}.csv`. The features are DINOv2's, whose weights are downloaded.
"""

import argparse
import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from torchvision.datasets import MNIST
from torchvision.transforms.functional import to_pil_image
from torchvision.transforms.v2.functional import InterpolationMode, rotate

import vegan
from benchmarks.common import VEGAN, cost_of, show
from vegan.judging.pretrained import pretrained_features

FEATURES, SIDE = "vit_small_patch14_dinov2.lvd142m", 112
POSTER = Path(__file__).parents[1] / "configs/gold/mnist-baseline.yaml"
POSTER_STEPS = 20 * 469
SHORT_STEPS = 700
GAP, LARGEST_ANGLE = (35, 50), 75


def tasks(root: Path, work: Path) -> dict[str, list[str]]:
    def standard(name: str) -> list[str]:
        return [
            "--model=GoldACGAN",
            "--data=Torchvision",
            f"--data.name={name}",
            f"--data.root={root}",
        ]

    def listed(train: Path, test: Path) -> list[str]:
        return ["--data=ImageFolder", f"--data.path={train}", f"--data.test_path={test}"]

    coil = [
        *listed(root / "coil20/train.csv", root / "coil20/test.csv"),
        "--data.periods={angle: 360}",
    ]
    rotated = [
        *listed(work / "rotated/train.csv", work / "rotated/test.csv"),
        "--data.categories=digit",
    ]
    short = f"--trainer.max_steps={SHORT_STEPS}"
    return {
        "mnist": standard("MNIST"),
        "fashion": standard("FashionMNIST"),
        "cifar10": ["--model=GoldACGAN", *listed(root / "cifar10/train", root / "cifar10/test")],
        "mnist-100-labels": [*standard("MNIST"), "--data.labelled=100"],
        "mnist-short": [*standard("MNIST"), short],
        "fashion-short": [*standard("FashionMNIST"), short],
        "coil": coil,
        "coil-ccgan": ["--model=CcGAN", *coil],
        "rotated": rotated,
        "rotated-ccgan": ["--model=CcGAN", *rotated],
    }


def write_rotated(root: Path, folder: Path) -> None:
    """Training angles are skewed towards 0, with a gap. Test angles are even, the gap included."""
    rng = np.random.default_rng(0)
    skewed = 90 * rng.beta(1.2, 3, 30_000)
    angles = {
        "train": skewed[(skewed < GAP[0]) | (skewed > GAP[1])][:10_000],
        "test": rng.uniform(0, LARGEST_ANGLE, 2000),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for part, values in angles.items():
        digits = MNIST(root, train=part == "train")
        files = [f"{part}{row}.png" for row in range(len(values))]
        for file, image, angle in zip(files, digits.data, values, strict=False):
            to_pil_image(rotate(image[None], angle, InterpolationMode.BILINEAR)).save(folder / file)
        listed = {"file": files, "digit": digits.targets[: len(values)], "angle": values}
        pd.DataFrame(listed).to_csv(folder / f"{part}.csv", index=False)


def poster_seconds(root: Path, work: Path) -> float:
    """T, from the pace of the poster's recipe over a few updates."""
    shutil.rmtree(work / "poster", ignore_errors=True)
    pace = {"class_path": "benchmarks.pace.Pace", "init_args": {"path": str(work / "pace")}}
    cost_of(
        *(*VEGAN, "fit", "--config", POSTER, "--data.root", root, "--run_dir", work / "poster"),
        *("--trainer.max_steps=21", "--trainer.enable_checkpointing=false"),
        f"--trainer.callbacks={json.dumps([pace])}",
    )
    return POSTER_STEPS * float((work / "pace").read_text())


def miss(run: Path, views: Path) -> float:
    """The mean distance, in features, from a draw to the true view that was held out."""
    model, features = vegan.load(run), pretrained_features(FEATURES, SIDE)
    real = vegan.ImageFolder(views).load(model.schema).rows
    gaps = features(model.draw(real.labels, 1)[:, 0]) - features(real.outputs)
    return gaps.norm(dim=1).mean().item()


def measure(name: str, options: list[str], seed: int, root: Path, work: Path) -> dict[str, Any]:
    """A finished run is not repeated."""
    run, record = work / f"{name}-{seed}", work / f"{name}-{seed}.json"
    if not record.exists():
        shutil.rmtree(run, ignore_errors=True)
        cost = cost_of(*VEGAN, "fit", *options, "--seed_everything", seed, "--run_dir", run)
        judge = "--judge.features", FEATURES, "--judge.feature_size", SIDE
        cost_of(*VEGAN, "test", "--run_dir", run, *judge)
        figures = json.loads((run / "metrics.json").read_text()) | {"seconds": cost.seconds}
        if name.startswith("coil"):
            figures["miss"] = miss(run, root / "coil20/test.csv")
        record.write_text(json.dumps(figures))
    figures = json.loads(record.read_text())
    shown = "seconds capacity novelty frechet real_frechet coverage miss label_error/angle".split()  # noqa: SIM905
    return {"task": name, "seed": seed} | {key: figures[key] for key in shown if key in figures}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--root", type=Path, required=True)
    add("--run_dir", type=Path, default=Path("runs/images"), help="run it again to go on")
    add("--tasks", nargs="+", choices=tasks(Path(), Path()), default=list(tasks(Path(), Path())))
    add("--seeds", type=int, nargs="+", default=[0, 1, 2])
    options = parser.parse_args()
    root, work = options.root.absolute(), options.run_dir.absolute()
    if not (work / "rotated/test.csv").exists():
        write_rotated(root, work / "rotated")
    every, poster = tasks(root, work), poster_seconds(root, work)
    rows = [measure(n, every[n], seed, root, work) for seed in options.seeds for n in options.tasks]
    summary = (
        pd.DataFrame(rows).drop(columns="seed").groupby("task", sort=False).agg(["mean", "std"])
    )
    print(summary.to_string(float_format="{:.4g}".format, na_rep=""))
    show(rows, poster_seconds=poster, threads=torch.get_num_threads())


if __name__ == "__main__":
    main()
