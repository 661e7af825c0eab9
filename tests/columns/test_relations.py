"""What holds in every row is found, and what holds by chance is not."""

import numpy as np
import pandas as pd
import pytest

from tests.helpers import fit_table, orders_frame
from vegan.columns.schema import Schema


def listed(frame, labels=()):
    outputs = [name for name in frame if name not in labels]
    relations = Schema.infer(frame, labels, outputs).fitted_on(frame).relations
    return [each.text for each in relations if each.text]


def amounts(rows=300, **columns):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(0, 20, (rows, 3)).round(2), columns=list("abc"))
    return frame.assign(**columns)


@pytest.mark.parametrize(
    ("rule", "text"),
    [
        (lambda f: (f.a + f.b - f.c).round(2), "y = a + b − c"),
        (lambda f: (1.8 * f.a + 32).round(3), "y = 32 + 1.8 × a"),
        (lambda f: ((f.a + f.b + f.c) / 3).round(4), "y = 0.333333"),
        (lambda f: (2 * f.a + 0.01).round(2), "y = 0.01 + 2 × a"),
        (lambda f: (f.a * f.b).round(2), "y = a × b"),
        (lambda f: (100 * f.a / f.b**2).round(3), "y = 100 × a ÷ b^2"),
    ],
)
def test_a_formula_is_found_to_its_rounding(rule, text):
    (found,) = listed(amounts(y=rule))
    assert found.startswith(text)


def test_a_sum_is_found_where_a_term_is_sometimes_blank():
    frame = amounts(a=lambda f: f.a.mask(f.c > 10), y=lambda f: f.a + f.b)
    assert listed(frame.drop(columns="c")) == ["y = a + b"]


def test_one_row_that_breaks_a_relation_is_enough_however_long_the_table():
    frame = amounts(20_000, y=lambda f: f.a + f.b, z=lambda f: f.c + f.a.abs())
    assert len(listed(frame)) == 2
    frame.loc[17_777, ["y", "z"]] = -500
    assert listed(frame) == []


@pytest.mark.parametrize("rows", [8, 20, 60])
def test_unrelated_columns_of_a_small_table_have_no_relations(rows):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.integers(0, [2, 2, 3, 5, 9, 30], (rows, 6))).add_prefix("n")
        frame["rare"], frame["shifted"] = rng.random(rows) < 0.1, rng.normal(2, 1, rows)
        frame["word"] = pd.Series(rng.choice(list("abcd"), rows)).mask(rng.random(rows) < 0.2)
        assert listed(frame) == []


def test_an_order_that_a_trend_would_overturn_holds_within_the_training_range():
    x = np.linspace(0, 1, 300)
    y = 0.5 * x + 0.6 + np.random.default_rng(0).uniform(-0.05, 0.05, 300)
    model = fit_table(pd.DataFrame({"x": x, "y": y}), "x", steps=1)
    assert model.sample(np.ones(3000)).y.min() > 1
    assert model.sample(3.0, 100).y.mean() == pytest.approx(2.1, abs=0.1)


RULES = [
    "abs(net - qty * unit) < 0.006",
    "abs(total - net - ship) < 1e-9",
    "end >= start",
    "paid <= net",
    "(home == 'own') == rent.isna()",
    "region == town.str[0]",
    "not (ship == 0 and region == 'N')",
    "weekday == start.dt.day_name()",
    "start.dt.day_of_week < 5",
]


@pytest.mark.parametrize("labels", [[], ["region", "total"], ["start", "qty", "home"], ["end"]])
def test_every_relation_holds_in_every_draw_of_a_barely_trained_model(labels):
    real = orders_frame()
    draws = fit_table(real, labels, steps=30).sample(rows=2000)
    assert [rule for rule in RULES if not real.eval(rule, engine="python").all()] == []
    assert [rule for rule in RULES if not draws.eval(rule, engine="python").all()] == []
    pd.testing.assert_series_equal(draws.dtypes[real.columns], real.dtypes)


def test_a_sum_uses_a_labels_exact_value_and_has_quantiles_of_its_own():
    frame = amounts(a=lambda f: 1e4 * f.a + 0.01 * np.arange(300), y=lambda f: f.a + f.b + f.c)
    model = fit_table(frame, "a", steps=1)
    draws = model.sample({"a": 123_456.78}, 2000)
    np.testing.assert_allclose(draws.y, draws.a + draws.b + draws.c, rtol=0, atol=1e-6)
    band = model.quantiles({"a": 123_456.78}, [0.9], 2000)
    assert band.y[0] == pytest.approx(draws.y.quantile(0.9), abs=4)


def test_a_column_that_the_label_fixes_exactly_can_be_the_only_output():
    frame = amounts(y=lambda f: 2 * f.a + 1)[["a", "y"]]
    assert fit_table(frame, "a", steps=1).sample([3.25, 400]).y.tolist() == [7.5, 801]


def test_relations_hold_between_columns_with_blanks_of_their_own():
    real = orders_frame()[["town", "region", "net", "ship", "total", "start", "end"]]
    real = real.mask(np.random.default_rng(0).random(real.shape) < 0.05)
    draws = fit_table(real, steps=3).sample(rows=3000)
    assert draws.total.isna().mean() == pytest.approx(0.05, abs=0.03)
    complete = draws.dropna()
    for rule in ("abs(total - net - ship) < 1e-9", "region == town.str[0]", "end >= start"):
        assert complete.eval(rule, engine="python").all()


def test_dates_far_apart_keep_their_order_and_a_count_of_days_is_exact():
    real = orders_frame()[["start"]].assign(days=np.arange(800) % 40 + 1)
    real["due"] = real.start + pd.to_timedelta(real.days, "D")
    real["end"] = real.start + pd.to_timedelta(np.arange(800) * 7 % 400, "D")
    draws = fit_table(real, "days", steps=1).sample({"days": 300}, 500)
    assert (draws.due - draws.start == pd.Timedelta(days=300)).all()
    assert (draws.end >= draws.start).all()


def test_a_condition_that_no_draw_can_meet_is_reported(caplog):
    real = orders_frame()[["net", "ship", "total"]]
    fit_table(real, "total", steps=1).sample({"total": -5}, 3)
    assert "3 draws are only as near as was found" in caplog.text


def test_nothing_is_rented_while_the_shop_is_shut():
    rng = np.random.default_rng(0)
    shut = rng.random(3000) < 0.03
    frame = pd.DataFrame({"shut": shut, "rentals": rng.integers(1, 300, 3000) * ~shut})
    draws = fit_table(frame, "shut", steps=30).sample(n=300)
    assert draws.shut.equals(draws.rentals == 0)


def test_the_hours_of_one_day_are_no_evidence_about_its_date():
    """A sensor worked for three weeks, and by chance never on a 25th."""
    hours = pd.date_range("2024-03-01", periods=24 * 200, freq="h")
    level = np.random.default_rng(0).normal(size=len(hours))
    frame = pd.DataFrame({"when": hours, "level": np.where(hours < "2024-03-22", level, np.nan)})
    schema = Schema.infer(frame, ["when"], ["level"]).fitted_on(frame)
    assert not [each.text for each in schema.relations if "the day of" in each.text]
