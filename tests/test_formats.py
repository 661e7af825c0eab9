"""Files that a release saved open, whole, in every later one. Never regenerate these fixtures."""

from pathlib import Path

import pytest
import safetensors.torch
import torch

import vegan

FIXTURES = Path(__file__).parent / "fixtures"


def assert_same_draws(model, path):
    recorded = safetensors.torch.load_file(path.with_suffix(".draws"))
    outputs = model.generator.transform(recorded["noise"], recorded["labels"])
    torch.testing.assert_close(outputs, recorded["outputs"], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize("name", ["table", "paper", "images"])
def test_a_model_of_format_1(name):
    path = FIXTURES / "format1" / f"{name}.safetensors"
    assert_same_draws(vegan.load(path), path)


def test_format_1_keeps_its_columns_and_its_critic():
    table, images = (
        vegan.load(FIXTURES / f"format1/{name}.safetensors") for name in ("table", "images")
    )
    assert list(table.sample({"temp": 3, "kind": "rest"})) == [
        "temp",
        "kind",
        "load",
        "calls",
        "rain",
        "sky",
    ]
    assert images.sample(rejection=0.1).conditions.label.tolist() == ["dark", "grey", "light"]


def test_a_checkpoint_of_format_1():
    path = FIXTURES / "format1/table.ckpt"
    model = vegan.VECGAN.load_from_checkpoint(path, map_location="cpu", weights_only=True)
    assert_same_draws(model.sampler(), path)
