"""The image benchmark's data sets, and the models that train on each."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from torchvision.datasets import MNIST
from torchvision.transforms.functional import to_pil_image
from torchvision.transforms.v2.functional import InterpolationMode, rotate

CONFIGS = Path(__file__).parents[1] / "configs"
POSTER = f"--config={CONFIGS}/gold/mnist-baseline.yaml", "--trainer.callbacks=[]"
GOLD, CCGAN = ("--model=GoldACGAN",), ("--model=CcGAN",)
GAP, LARGEST_ANGLE = (35, 50), 75


class Task(NamedTuple):
    """A data set's name, and more options of `vegan fit`."""

    data: str
    options: tuple[str, ...] = ()


def _for(steps: int, data: str, model: tuple[str, ...] = GOLD) -> Task:
    return Task(data, (*model, f"--trainer.max_steps={steps}"))


TASKS = {
    "mnist": Task("mnist", GOLD),
    "fashion": Task("fashion", GOLD),
    "cifar10": Task("cifar10", GOLD),
    "mnist-100-labels": Task("mnist", (*GOLD, "--data.labelled=100")),
    "mnist-600": _for(600, "mnist"),
    "fashion-600": _for(600, "fashion"),
    "fashion-2000": _for(2000, "fashion"),
    "fashion-poster-100": _for(100, "fashion", POSTER),
    "fashion-poster-400": _for(400, "fashion", POSTER),
    "coil": Task("coil"),
    "coil-ccgan": _for(6000, "coil", CCGAN),
    "rotated": Task("rotated"),
    "rotated-ccgan": Task("rotated", CCGAN),
}


def data_module(name: str, root: Path, work: Path) -> tuple[str, dict[str, Any]]:
    """Its class and its options."""
    if name in ("mnist", "fashion"):
        return "Torchvision", {"name": "MNIST" if name == "mnist" else "FashionMNIST", "root": root}
    if name == "rotated" and not (work / "rotated/test.csv").exists():
        write_rotated(root, work / "rotated")
    folder, ending, options = {
        "cifar10": (root / "cifar10", "", {}),
        "coil": (root / "coil20", ".csv", {"periods": {"angle": 360}}),
        "rotated": (work / "rotated", ".csv", {"categories": "digit"}),
    }[name]
    paths = {"path": folder / f"train{ending}", "test_path": folder / f"test{ending}"}
    return "ImageFolder", paths | options


def write_rotated(root: Path, folder: Path) -> None:
    """Training angles are skewed towards 0, with a gap. Test angles are even, the gap included.

    `even.csv` has training digits at the test angles, as a perfect generator would draw them.
    """
    rng = np.random.default_rng(0)
    skewed = 90 * rng.beta(1.2, 3, 30_000)
    angles = {
        "train": skewed[(skewed < GAP[0]) | (skewed > GAP[1])][:10_000],
        "even": (even := rng.uniform(0, LARGEST_ANGLE, 2000)),
        "test": even,
    }
    folder.mkdir(parents=True, exist_ok=True)
    for part, values in angles.items():
        digits = MNIST(root, train=part != "test")
        files = [f"{part}{row}.png" for row in range(len(values))]
        for file, image, angle in zip(files, digits.data, values, strict=False):
            to_pil_image(rotate(image[None], angle, InterpolationMode.BILINEAR)).save(folder / file)
        listed = {"file": files, "digit": digits.targets[: len(values)], "angle": values}
        pd.DataFrame(listed).to_csv(folder / f"{part}.csv", index=False)
