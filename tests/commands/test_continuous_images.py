"""Images of a spot that circles the centre, in two shades."""

import json

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image

import vegan
from tests.helpers import fit_table, refusal, vegan_command

GRID = np.arange(16) - 7.5


def spot(degrees, shade):
    x, y = 5 * np.cos(np.radians(degrees)), 5 * np.sin(np.radians(degrees))
    return (shade * np.exp(-((GRID - x) ** 2 + (GRID[:, None] - y) ** 2) / 8)).astype(np.uint8)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Angles are unevenly spread, with a gap across the wrap."""
    folder, rng = tmp_path_factory.mktemp("spots"), np.random.default_rng(0)
    listed = pd.DataFrame(
        {"angle": 15 + 330 * rng.random(600) ** 1.5, "shade": ["dim", "lit"] * 300}
    )
    listed["file"] = [f"{row}.png" for row in listed.index]
    for angle, shade, file in listed.itertuples(index=False):
        Image.fromarray(spot(angle, 255 if shade == "lit" else 120)).save(folder / file)
    listed.to_csv(folder / "list.csv", index=False)
    vegan_command(
        f"fit --data ImageFolder --data.path {folder}/list.csv --data.periods '{{angle: 360}}' "
        f"--data.batch_size 32 --trainer.max_steps 300 --run_dir {folder}/run"
    )
    return folder / "run"


@pytest.mark.xdist_group("spots")
def test_draws_follow_both_labels_also_in_the_gap(run):
    asked = pd.DataFrame({"angle": [0, 100, 250, 720], "shade": ["lit", "dim"] * 2})
    images = vegan.load(run).sample(asked).images[..., 0].astype(float)
    bright = (images - 30).clip(0)
    angles = np.angle((bright * (GRID + 1j * GRID[:, None])).sum((1, 2)), deg=True)
    assert np.abs((angles - asked.angle + 180) % 360 - 180).max() < 15
    assert images[::2].max((1, 2)).min() > 1.4 * images[1::2].max()


@pytest.mark.xdist_group("spots")
def test_the_report_has_a_strip_the_label_errors_and_named_distances(run):
    vegan_command(f"test --run_dir {run} --judge.capacity_steps 300")
    metrics, page = (
        json.loads((run / "metrics.json").read_text()),
        (run / "report.html").read_text(),
    )
    assert metrics["real_label_error/angle"] < 10
    assert 0 < metrics["label_error/angle"] < 20
    assert metrics["label_error/shade"] < 0.1
    assert sum(stretch["images"] for stretch in metrics["along"]) == 60
    assert {"frechet", "kernel", "coverage"} <= metrics.keys() & metrics["along"][0].keys()
    assert "Along angle" in page
    assert metrics["features"] in page


@pytest.mark.xdist_group("spots")
def test_published_features_are_fetched_only_by_name(run, monkeypatch):
    import timm

    asked, create = [], timm.create_model
    monkeypatch.setattr(
        timm, "create_model", lambda name, pretrained, **o: asked.append(name) or create(name, **o)
    )
    line = f"test --run_dir {run} --judge.capacity_steps 2"
    vegan_command(line)
    assert not asked
    vegan_command(f"{line} --judge.features test_vit --judge.feature_size 160")
    assert json.loads((run / "metrics.json").read_text())["features"] == "test_vit at 160 pixels"
    assert "cannot get the features 'nonsense'" in refusal(f"{line} --judge.features nonsense")


def test_inception_gives_its_2048_features(monkeypatch):
    from torch_fidelity import feature_extractor_inceptionv3 as inception

    from vegan.judging.features import pretrained_features

    monkeypatch.setattr(inception, "load_state_dict_from_url", lambda *_, **__: {})
    monkeypatch.setattr(inception.FeatureExtractorInceptionV3, "load_state_dict", lambda *_: None)
    assert pretrained_features("inception")(torch.zeros(2, 1, 16, 16).byte()).shape == (2, 2048)


def test_hidden_labels_never_reach_the_pool():
    items = [(spot(120 * (row % 3), 200), row % 3) for row in range(60)]
    data = vegan.TorchDataset(items, labelled=6, batch_size=54)
    fit_table(data, steps=1, model=vegan.GoldACGAN())
    assert next(iter(data.train_dataloader())).pool_labels.isfinite().sum() == 6
