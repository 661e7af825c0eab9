"""Forecasts: bands that widen with the horizon, and scenarios whose errors persist."""

import json
import math

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.signal import lfilter

import vegan
from tests.helpers import fit_table, vegan_command
from vegan.columns.schema import Schema
from vegan.columns.times import YEAR
from vegan.sampling.timeline import markov_noise

pytestmark = pytest.mark.xdist_group("time")


def persistent(rng, rows, memory):
    return lfilter([math.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=rows))


def shops(days, seed=0):
    """Two hourly series. The errors of `sales` persist, and those of `calls` do not."""
    rng, hours = np.random.default_rng(seed), np.arange(24 * days)
    frame = pd.DataFrame(
        {"date": pd.to_datetime(hours // 24, unit="D", origin="2022-01-03"), "hour": hours % 24}
    )
    return pd.concat(
        frame.assign(
            shop=shop,
            weather=rng.choice(["dry", "wet"], len(hours)),
            sales=50 + 5 * np.sin(hours / 24 * math.tau) + 3 * persistent(rng, len(hours), 0.9),
            calls=rng.normal(size=len(hours)),
        )
        for shop in "AB"
    ).reset_index(drop=True)


LABELS = ["date", "hour", "shop", "weather"]


@pytest.fixture(scope="module")
def model():
    return fit_table(shops(100), LABELS, steps=200)


def test_paths_persist_within_a_series_as_the_errors_do(model):
    asked = shops(52).query("date >= '2022-02-22'").sample(frac=1, random_state=0)[LABELS]
    draws = model.sample(asked, 400, paths=True)
    assert draws.path.tolist() == list(range(400)) * len(asked)
    sales, calls = (
        draws.pivot(index="path", columns=["shop", "date", "hour"], values=name)
        .sort_index(axis=1)
        .corr()
        .to_numpy()
        for name in ("sales", "calls")
    )
    for lag in (1, 6):
        assert np.diag(sales[:48, :48], lag).mean() == pytest.approx(0.9**lag, abs=0.13)
    assert abs(np.diag(calls, 1).mean()) < 0.08
    assert abs(np.diag(sales, 48).mean()) < 0.05


def test_paths_leave_each_times_own_law(model):
    asked = shops(110)[LABELS][-24:]
    paths, rows = (
        model.sample(asked, 2000, paths=each).groupby("hour").sales for each in (True, False)
    )
    assert (paths.mean() - rows.mean()).abs().max() < 0.5
    assert (paths.std() / rows.std()).to_numpy() == pytest.approx(1, abs=0.1)


def test_independent_rows_are_pointed_out_once(model, tmp_path, caplog):
    model.save(tmp_path)
    loaded, asked = vegan.load(tmp_path), shops(1)[LABELS]
    assert loaded.sample(asked, 2, paths=True).equals(model.sample(asked, 2, paths=True))
    for _ in range(2):
        loaded.sample(asked)
    assert caplog.text.count("--paths") == 1


def test_markov_noise_has_its_kernel():
    times, rng = torch.tensor([3.0, 0.0, 1.0, 1.0]).double(), torch.Generator().manual_seed(0)
    noise = markov_noise(times, torch.tensor([0, 0, 0, 1]), 0.3 + 1j, torch.Size([50_000]), rng)
    lags = (times[:, None] - times).abs().float()
    expected = (-0.3 * lags).exp() * lags.cos()
    expected[3, :3] = expected[:3, 3] = 0
    torch.testing.assert_close(noise.cov(), expected, atol=0.02, rtol=0)


def daily(values):
    return pd.DataFrame({"date": pd.date_range("2020-01-01", periods=len(values)), "y": values})


def test_bands_widen_for_a_walk_and_not_for_noise(caplog):
    steps = np.random.default_rng(0).normal(size=800)
    asked = daily(np.zeros(1000)).date[[800, 850, 999]].to_frame()
    widths = {}
    for name, values in {"walk": steps.cumsum(), "noise": steps}.items():
        low, middle, high = (
            fit_table(daily(values), "date", 400)
            .quantiles(asked, [0.05, 0.5, 0.95])
            .y.to_numpy()
            .reshape(3, 3)
            .T
        )
        widths[name] = (high - low) / 3.29
        assert middle == pytest.approx(values[-1] if name == "walk" else 0, abs=4)
    assert widths["noise"] == pytest.approx(1, abs=0.35)
    assert widths["walk"][1:] == pytest.approx(np.sqrt([51, 200]), rel=0.6)
    assert widths["walk"][2] > 3 * widths["walk"][0]
    assert "'date' outside the training range, 2020-01-01 to 2022-03-10" in caplog.text


@pytest.mark.parametrize("days", [500, 1000])
def test_a_season_is_kept_unless_the_series_only_wanders(days):
    def seasons(make):
        frames = (daily(make(np.random.default_rng(seed))) for seed in range(20))
        schemas = (Schema.infer(f, ["date"], ["y"]).fitted_on(f, relate=False) for f in frames)
        return sum(any(part.period == YEAR for part in each.labels) for each in schemas)

    assert (
        seasons(lambda rng: 3 * np.sin(np.arange(days) / 58.13) + persistent(rng, days, 0.8)) == 20
    )
    assert seasons(lambda rng: rng.normal(size=days).cumsum()) <= 6


def test_a_forecast_is_judged_on_the_latest_period_which_the_saved_model_still_learns(here):
    """The level jumps in the last tenth, which no model of the earlier rows could foresee."""
    level = np.where(np.arange(300) < 272, 0, 10) + np.random.default_rng(0).normal(size=300)
    daily(level).to_csv("t.csv", index=False)
    vegan_command(
        "fit --data Table --data.path t.csv --data.labels date --run_dir run "
        "--trainer.max_steps 300"
    )
    vegan_command("test --run_dir run")
    metrics = json.loads((here / "run/metrics.json").read_text())
    assert "30 of the 300 rows of t.csv: the latest" in metrics["scored"]
    assert metrics["verdict"] == "no"
    assert metrics["coverage90"] < 0.15
    assert "Through time" in (here / "run/report.html").read_text()
    assert vegan.load("run").sample({"date": "2020-10-28"}, 200).y.median() == pytest.approx(
        10, abs=2
    )


def test_totals_over_windows_are_scored(model):
    scores = model.score(shops(130, seed=1).query("date >= '2022-04-13'"))
    assert scores["windows"] == 60
    assert scores["total_coverage90"] == pytest.approx(0.9, abs=0.1)
    assert scores["independent_total_coverage90"] < scores["total_coverage90"] - 0.1


def test_a_forecast_of_one_date_is_no_excuse_for_its_faults():
    rng = np.random.default_rng(0)
    months = pd.date_range("2020-01-01", periods=13, freq="MS").repeat(100)
    frame = pd.DataFrame({"month": months, "y": rng.normal(size=1300)})
    scores = fit_table(frame[:1200], "month").score(frame[1200:].assign(y=frame.y + 50))
    assert scores["verdict"] == "no"
    assert any("too narrow" in each for each in scores["cautions"])
