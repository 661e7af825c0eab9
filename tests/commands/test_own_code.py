"""The files in `examples/`, from a folder of the user's own."""

import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import vegan
from tests.helpers import fit_table, refusal, vegan_command
from tests.pictures import shaded_folder


@pytest.fixture
def mine(here, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("relativistic.py", "own_parts.py"):
        shutil.copy(Path(__file__).parents[2] / "examples" / name, here)
    return here


def test_a_new_gan_learns_a_table_from_a_dataset_with_its_own_generator(mine):
    vegan_command(
        "fit --model relativistic.Relativistic --model.generator own_parts.Perceptron "
        "--data TorchDataset --data.dataset own_parts.Rings --trainer.max_steps 500 "
        "--model.lr 3e-3 --run_dir run"
    )
    vegan_command("test --run_dir run")
    sample = "sample run --label radius=1.8 --n 300 --out rings.csv"
    assert "--generator" in refusal(sample)
    vegan_command(f"{sample} --generator own_parts.Perceptron")
    draws = pd.read_csv("rings.csv")
    assert np.hypot(draws.x, draws.y).mean() == pytest.approx(1.8, abs=0.3)


def test_a_new_gan_learns_images(mine):
    shaded_folder(mine / "shades")
    vegan_command(
        "fit --model relativistic.Relativistic --data ImageFolder --data.path shades "
        "--data.batch_size 16 --trainer.max_steps 120 --run_dir run"
    )
    dark, grey, light = vegan.load("run").sample(n=8).images.reshape(3, -1).mean(1)
    assert dark + 20 < grey < light - 20


@pytest.mark.parametrize(
    "image",
    [
        torch.full((3, 20, 20), 51, dtype=torch.uint8),
        torch.full((1, 20, 20), 0.2),
        np.full((20, 20), 0.2),
        Image.new("L", (30, 20), 51),
    ],
)
def test_a_datasets_images_and_partial_labels(image):
    source = vegan.TorchDataset([(image, label) for label in (7, torch.tensor(3), None)]).source
    assert source.schema.image == [1, 20, 20]
    assert source.rows.outputs.unique().tolist() == [51]
    assert source.schema.labels[0].values == [3, 7]
    assert source.rows.labelled.tolist() == [True, True, False]


def test_a_datasets_vectors_are_numbered():
    data = vegan.TorchDataset(torch.utils.data.TensorDataset(torch.randn(30, 2), torch.randn(30)))
    assert list(fit_table(data, steps=1).sample({"label": 0})) == ["label", "output0", "output1"]


@pytest.mark.parametrize(
    ("items", "cause"),
    [
        ([], "length"),
        ([torch.zeros(3)], "a pair"),
        ([(-torch.ones(1, 16, 16), 0)], "Normalize"),
        ([(torch.zeros(16, 16, 3), 0)], "channels first"),
        ([(1.0, None)], "no item has a label"),
    ],
)
def test_a_bad_dataset_is_refused(items, cause):
    with pytest.raises(vegan.InputError, match=cause):
        vegan.fit(vegan.TorchDataset(items))
