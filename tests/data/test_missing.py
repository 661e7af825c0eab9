import re

import numpy as np
import pandas as pd
import pytest
import torch

import vegan
from tests.helpers import fit_table, vegan_command
from vegan import InputError, Table
from vegan.maths.imputation import impute


@pytest.fixture
def incomplete():
    """y and z are correlated, and hardly a row has every output."""
    rng = np.random.default_rng(0)
    x, shared = rng.normal(size=(2, 1500))
    frame = pd.DataFrame({"x": x, "y": 5 + x + shared, "z": shared + rng.normal(0, 0.5, 1500)})
    frame["kind"] = np.where(x > 0, "up", "down")
    outputs = ["y", "z", "kind"]
    frame[outputs] = frame[outputs].mask(rng.random((1500, 3)) < [0.5, 0.4, 0.5])
    return frame


@pytest.mark.parametrize("model", [vegan.VECGAN, vegan.CcGAN])
def test_rows_train_on_the_outputs_that_they_have(model, incomplete):
    draws = fit_table(incomplete, "x", 200, model=model()).sample({"x": 1.0}, 3000)
    assert not draws.isna().any(axis=None)
    assert (draws.y.mean(), draws.y.std()) == pytest.approx((6, 1), abs=0.25)
    assert draws.y.corr(draws.z) == pytest.approx(0.89, abs=0.1 if model is vegan.VECGAN else 0.25)
    assert (draws.kind == "up").mean() > 0.7


def test_no_gradient_reaches_a_missing_cell(incomplete):
    batch = next(iter(Table(incomplete, "x").train_dataloader()))
    draws = torch.randn(len(batch.labels), 3, 4, requires_grad=True)
    (batch.masked(draws) - batch.outputs[:, None]).square().sum().backward()
    assert (draws.grad != 0).equal(batch.observed[:, None].bool().expand(-1, 3, -1))
    assert 0.4 < batch.observed.mean() < 0.7


def test_imputation_keeps_the_covariance():
    complete = torch.randn(4000, 3) @ torch.tensor([[1, 0.8, 0], [0, 0.6, 0.5], [0, 0, 1]])
    outputs = complete[:, 1:].masked_fill(torch.rand(4000, 2) < 0.4, torch.nan)
    filled = impute(complete[:, :1], outputs, 2)
    assert filled[~outputs.isnan()].equal(outputs[~outputs.isnan()])
    torch.testing.assert_close(filled.T.cov(), complete[:, 1:].T.cov(), atol=0.08, rtol=0)


def test_rows_without_a_label_are_counted(days, caplog):
    days.loc[:6, "temp"] = np.nan
    assert len(Table(days, "temp", ignore="date").source.rows) == 393
    assert "Of 400 rows, 7 lack a label" in caplog.text


@pytest.mark.parametrize(
    ("name", "code"),
    [("rain", -200), ("calls", 99), *(("temp", c) for c in (-999.9, -99.99, 65535, 1e20, 9.97e36))],
)
def test_a_probable_code_stops_the_fit_until_it_is_settled(name, code, days, caplog):
    assert not Table(days, "kind", ignore="date").source.has_missing
    days.loc[:9, name] = code
    with pytest.raises(InputError, match="not_missing") as stopped:
        Table(days, "kind", ignore="date").read()
    told = re.search(r"--data.missing (\S+)", str(stopped.value))[1]
    assert Table(days, "kind", ignore="date", missing=told).source.rows.outputs.isnan().sum() == 10
    assert not Table(days, "kind", ignore="date", not_missing=told).source.has_missing
    assert "code" not in caplog.text


def test_a_top_value_of_nines_near_the_others_is_only_pointed_out(days, caplog):
    days["gain"] = np.r_[[99_999] * 10, np.linspace(0, 40_000, 390).round(-3)]
    assert not Table(days, "temp", ignore="date").source.has_missing
    assert "--data.missing 99999" in caplog.text


def test_rows_that_are_left_out_shape_no_column(days):
    later = pd.DataFrame({"temp": [99.0], "kind": "feast", "blob": b"\xff"})
    labels = Table(
        pd.concat([days, later]), ["temp", "kind"], ignore=["date", "blob"]
    ).source.schema.labels
    assert (labels[0].high, labels[1].values) == (np.ceil(days.temp.max()), ["rest", "work"])


def test_a_sentinel_is_found_among_codes_words_and_short_floats(here):
    frame = pd.DataFrame(
        {"x": range(6), "code": ["007", "010", "-200"] * 2, "w": ["a", "NULL"] * 3}
    )
    frame.to_csv("t.csv", index=False)
    options = "--data.labels x --data.missing [-200,NULL] --trainer.max_steps 1 --run_dir run"
    vegan_command(f"fit --data Table --data.path t.csv {options}")
    vegan_command("test --run_dir run")
    assert [each.values for each in vegan.load("run").schema.outputs] == [["007", "010"], ["a"]]
    short = frame.assign(y=np.float32([1, 2, -999.9] * 2))
    assert Table(short, "x", missing=-999.9).source.rows.outputs.isnan().sum() == 2
