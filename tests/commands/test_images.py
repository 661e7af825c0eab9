import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import vegan
from tests.commands.test_resume import Interrupt
from tests.helpers import fit_table, refusal, same_weights, vegan_command
from tests.pictures import SHADES, shade, shaded_folder


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """A run on a folder in which a tenth of the images are labelled."""
    root = tmp_path_factory.mktemp("photos")
    shaded_folder(root / "photos", labelled=4, loose=36)
    vegan_command(
        f"fit --model GoldACGAN --data ImageFolder --data.path {root}/photos "
        f"--trainer.max_steps 100 --run_dir {root}/run"
    )
    return root / "run"


def label_round(run, out, next_run):
    vegan_command(f"query {run} --k 6 --out {out}")
    asked = pd.read_csv(out)
    asked.assign(label=[Path(file).name.split("_")[0] for file in asked.file]).to_csv(
        out, index=False
    )
    vegan_command(
        f"fit --config {run}/config.yaml --data.more_labels {out} --init_from {run} "
        f"--run_dir {next_run} --trainer.max_steps 5"
    )
    return asked


def test_the_round_trip_of_labelling(photos, here, capsys):
    first = label_round(photos, "lists/first.csv", "second")
    assert list(first) == ["file", "score", "label"]
    assert first.label.isna().all()
    assert first.score.is_monotonic_decreasing
    assert Image.open("lists/first.png").width > 500
    second = label_round("second", "lists/second.csv", "third")
    assert set(first.file).isdisjoint(second.file)
    assert Path("third/config.yaml").read_text().count(".csv") == 2

    vegan_command("sample third --n 30 --rejection 0.1 --out d.npz")
    assert "Rejection accepted" in capsys.readouterr().out
    draws = np.load("d.npz")
    assert (draws["images"].shape, draws["images"].dtype) == ((90, 16, 16, 1), np.uint8)
    # Ten updates could not learn this, so the runs went on from the first model.
    for name, level in SHADES.items():
        assert draws["images"][draws["label"] == name].mean() == pytest.approx(level, abs=30)


def test_a_filled_list_is_never_overwritten_and_a_typo_is_named(photos, here):
    vegan_command(f"query {photos} --k 2 --out ask.csv")
    assert "may hold your work" in refusal(f"query {photos} --out ask.csv")
    again = f"fit --config {photos}/config.yaml --data.more_labels ask.csv --init_from {photos}"
    assert "no label is filled in" in refusal(again)
    pd.read_csv("ask.csv").assign(label="drak").to_csv("ask.csv", index=False)
    assert (
        "ask.csv: column 'label': 'drak' was not seen in training; did you mean 'dark'"
        in refusal(again)
    )


def test_images_go_to_a_grid_or_a_folder_that_reads_back(photos, here):
    vegan_command(f"sample {photos} --n 4 --out grid.png")
    assert Image.open("grid.png").size == (4 * 18, 3 * 18)
    vegan_command(f"sample {photos} --n 4 --out drawn")
    expected = vegan.load(photos).sample(n=4).images
    for path in ("drawn", "drawn/images.csv"):
        assert (
            vegan.ImageFolder(path).source.rows.outputs.permute(0, 2, 3, 1).numpy() == expected
        ).all()
    assert "not an empty folder" in refusal(f"sample {photos} --out drawn")


def test_the_report_and_the_previews(photos, here):
    shutil.copytree(photos, "run")
    shaded_folder(here / "unseen", labelled=12, seed=1)
    vegan_command(
        "test --run_dir run --judge.capacity_steps 100 "
        "--data.test_path unseen --judge.rejection [0.1]"
    )
    metrics, page = (
        json.loads(Path("run/metrics.json").read_text()),
        Path("run/report.html").read_text(),
    )
    assert (
        min(metrics["capacity"], metrics["real_capacity"], metrics["capacity_rejection_0.1"]) > 80
    )
    for title in (
        "Draws",
        "Fitting capacity",
        "Nearest training images",
        "Highest GOLD",
        "During training",
    ):
        assert f"<h2>{title}</h2>" in page
    assert len(list(Path("run/previews").glob("*.png"))) == 10


def test_a_class_name_cannot_lead_out_of_the_folder(here):
    for number in range(6):
        shade(99, np.random.default_rng(number)).save(f"{number}.png")
    pd.DataFrame({"file": [f"{n}.png" for n in range(6)], "kind": ["..", "../x"] * 3}).to_csv(
        "l.csv", index=False
    )
    fit_table(vegan.ImageFolder("l.csv"), steps=1, model=vegan.GoldACGAN()).save("m")
    vegan_command("sample m --out deep/drawn")
    assert [path.name for path in Path("deep").iterdir()] == ["drawn"]
    assert len(list(Path("deep/drawn").glob("*/*.png"))) == 2


@pytest.mark.parametrize(("side", "channels"), [(17, 3), (50, 1), (128, 3)])
def test_any_side_in_grey_or_colour(side, channels, tmp_path):
    data = vegan.ImageFolder(shaded_folder(tmp_path, 3), size=side, channels=channels)
    model = vegan.GoldACGAN(generator_args={"width": 4}, critic_args={"width": 4})
    assert fit_table(data, steps=1, model=model).sample().images.shape == (3, side, side, channels)


def test_active_learning_resumes_in_a_round(here):
    line = (
        "fit --model GoldACGAN --data Synthetic --data.law gaussians --data.labelled 4 "
        "--trainer.max_steps 30 --trainer.callbacks+ ActiveLearning --trainer.callbacks.rounds 3 "
        "--trainer.callbacks.capacity_steps 5 "
        f"--trainer.callbacks+ {Interrupt.__module__}.Interrupt"
    )
    vegan_command(f"{line} --run_dir whole")
    Interrupt.armed = True
    refusal(f"{line} --run_dir broken")
    vegan_command("fit --config broken/config.yaml --ckpt_path last")
    assert same_weights(vegan.load("whole").rejector, vegan.load("broken").rejector)


def test_a_standard_set_is_judged_on_its_own_test_images(sets, here):
    line = f"--data Torchvision --data.name SVHN --data.root {sets} --trainer.max_steps 1"
    vegan_command(f"fit --model GoldACGAN {line} --run_dir run")
    vegan_command("test --run_dir run --judge.capacity_steps 2")
    assert "100 rows of the SVHN test set" in Path("run/metrics.json").read_text()
