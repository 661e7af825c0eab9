import json
import re
import shutil
from pathlib import Path

import pytest
import torch

import vegan
from tests.helpers import days_frame, refusal, vegan_command
from vegan.judging.image_findings import copying


def judged(line=""):
    vegan_command(f"test --run_dir run {line}")
    return json.loads(Path("run/metrics.json").read_text()), Path("run/report.html").read_text()


@pytest.fixture
def run(days_run, here):
    shutil.copytree(days_run, "run")


@pytest.mark.usefixtures("run")
def test_a_good_model_beats_the_baselines_out_of_fold():
    metrics, page = judged()
    assert metrics["rows"] == 80
    assert metrics["crps"] < metrics["linear_crps"] < metrics["unconditional_crps"]
    assert "80 of the 400 rows of days.csv" in page
    assert metrics["detect"] < 0.7
    for title in ("Real and drawn rows", "Each output", "The worst pairs", "Use", "Privacy"):
        assert f"<h2>{title}</h2>" in page
    assert "no guarantee" in page
    assert not re.search(r"https?://|<script", page)


@pytest.mark.usefixtures("run")
def test_a_collapsed_model_is_called_so():
    model = vegan.load("run")
    model.generator.number.spread *= 0.01
    model.save("run")
    metrics, page = judged()
    assert metrics["verdict"] == "no"
    assert metrics["coverage90"] < 0.6
    assert "too narrow" in page


def test_copies_are_called_so():
    assert [copying(ratio).grade for ratio in (0.0, 0.6, 1.0)] == ["poor", "fair", "good"]


@pytest.mark.usefixtures("run")
def test_a_test_file_is_scored_and_changed_training_rows_are_not():
    days_frame(60, seed=1).to_csv("new.csv", index=False)
    assert "have changed since the fit" in refusal("test --run_dir run --data.path new.csv")
    metrics, page = judged("--data.test_path new.csv")
    assert metrics["rows"] == 60
    assert "rows of new.csv" in page


def test_names_stay_text_in_the_report(days, here):
    days.rename(columns={"load": r"$\nonsense$"}).to_csv("<b>.csv", index=False)
    vegan_command(
        "fit --data Table --data.path '<b>.csv' --data.labels temp --data.split_by date "
        "--trainer.max_steps 10 --run_dir run"
    )
    page = judged()[1]
    assert "&lt;b&gt;.csv" in page
    assert "<b>.csv" not in page
    assert "the latest" in page


def test_a_known_law_is_scored_against_its_truth(here):
    """The linear start is already close, with an L of 0.015 and a sliced W2 of 0.0135."""
    vegan_command(
        "fit --data Synthetic --data.rows 8000 --model.generator EnsembleGenerator "
        "--trainer.max_steps 200 --run_dir run"
    )
    metrics, _ = judged()
    assert metrics["spread"] == pytest.approx(1, abs=0.05)
    assert metrics["floor_L"] < metrics["L"] < 0.008
    assert metrics["floor_sliced_w2"] < metrics["sliced_w2"] < 0.012
    model = vegan.load("run")
    model.generator.widen(torch.full((model.generator.members,), 0.5))
    model.save("run")
    assert judged()[0]["spread"] == pytest.approx(0.5, abs=0.1)


def test_rows_that_an_earlier_model_trained_on_are_not_scored(days_run, here):
    again = f"fit --config {days_run}/config.yaml --init_from {days_run} --trainer.max_steps 2"
    vegan_command(f"{again} --run_dir run")
    assert judged()[0]["rows"] == 80
    vegan_command(f"{again} --run_dir other --seed_everything 1")
    assert "may have trained on these" in refusal("test --run_dir other")
