"""The judge, checked as a classifier of samplers. `benchmarks.judge` repeats this over seeds."""

import numpy as np
import pandas as pd
import pytest

import vegan
from benchmarks import spoilt_images, spoilt_tables
from tests.helpers import days_frame, fit_table
from vegan.judging.verdict import overall


def cautions(findings):
    faults = [each for each in findings if each.grade != "good"]
    assert all(each.advice for each in faults)
    return " ".join(each.text for each in faults)


@pytest.mark.parametrize("name", spoilt_tables.SOUND)
def test_a_sound_sampler_of_rows_gets_yes(name):
    assert not cautions(spoilt_tables.judged(spoilt_tables.SOUND[name], seed=0))


@pytest.mark.parametrize("name", spoilt_tables.SPOILT)
def test_a_spoilt_sampler_of_rows_is_caught_and_named(name):
    sampler, words = spoilt_tables.SPOILT[name]
    findings = spoilt_tables.judged(sampler, seed=0, rows=1200)
    assert words in cautions(findings)
    assert overall(findings).grade == "poor" or name.startswith("spread")


def test_real_images_score_best_and_blurred_ones_get_no():
    sound, blurred = (
        spoilt_images.SOUND["fresh real images"],
        spoilt_images.SPOILT["images blurred"],
    )
    page, real = spoilt_images.judged(sound, seed=0, steps=120)
    assert not cautions(page.findings)
    page, metrics = spoilt_images.judged(blurred[0], seed=0, steps=120)
    assert page.verdict.grade == "poor"
    assert "blurred" in cautions(page.findings)
    assert metrics["frechet"] > 3 * max(metrics["real_frechet"], real["frechet"])


@pytest.mark.parametrize("formula", ["32 + 1.8 * c", "c * c"])
def test_a_model_of_an_exact_formula_is_not_called_collapsed(formula):
    frame = pd.DataFrame({"c": np.random.default_rng(0).uniform(1, 40, 600).round(2)})
    frame = frame.eval(f"f = {formula}")
    scores = fit_table(frame[:500], "c", steps=200).score(frame[500:], frame[:500])
    assert "collapsed" not in scores["summary"]
    assert scores["verdict"] == "yes" or formula == "c * c"


def test_score_gives_the_figures_with_or_without_the_training_rows(days_model):
    new = days_frame(300, seed=1)
    alone, beside = days_model.score(new), days_model.score(new, days_frame())
    assert set(beside) - set(alone) >= {"copies", "nearer", "novelty"}
    assert alone["crps"] == pytest.approx(beside["crps"], rel=0.03)
    for scores in (alone, beside):
        assert scores["verdict"] != "no"
        assert scores["crps"] < scores["linear_crps"]
        assert scores["error/load"] == pytest.approx(20, abs=10)
    assert days_model.score(new.assign(load=new.load + 150))["verdict"] == "no"
    with pytest.raises(vegan.InputError, match="no column 'load'"):
        days_model.score(new.drop(columns="load"))


def test_each_label_is_weighed_by_itself():
    frame = days_frame(900)[["temp", "kind", "rain", "load"]]
    scores = fit_table(frame[:600], ["temp", "kind", "rain"], steps=150).score(frame[600:])
    assert min(scores["importance/temp"], scores["importance/kind"]) > 2
    assert abs(scores["importance/rain"]) < 0.3
