"""Each column's values come back in their own form, whatever a network gives."""

import datetime
import json

import numpy as np
import pandas as pd
import pytest
import torch

from vegan.columns.dates import calendar
from vegan.columns.kinds import Identifier, Number
from vegan.columns.schema import Schema

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=600)
DAYS = pd.Series(pd.Timestamp("2021-03-01") + pd.to_timedelta(RNG.integers(0, 900, 600), "D"))
MOMENTS = DAYS + pd.to_timedelta(RNG.integers(0, 1440, 600), "min")


def saved_schema(values, **options):
    frame = pd.DataFrame({"y": values, "other": NORMAL[: len(values)]})
    schema = Schema.infer(frame, [], list(frame), **options).fitted_on(frame)
    return frame, Schema.from_plain(json.loads(json.dumps(schema.to_plain())))


def wild_draws(values, spread=3):
    table = saved_schema(values)[1].table
    return table.decode(spread * torch.randn(2000, table.width)).y


@pytest.mark.parametrize(
    ("values", "step", "offset"),
    [
        ((40 + 9 * NORMAL).round(2), 0.01, 0),
        ((40 + 9 * NORMAL).round(1).astype("float32"), 0.1, 0),
        (500 * (90 + 20 * NORMAL).round(), 500, 0),
        ((6 + 2 * NORMAL).round() / 2, 0.5, 0),
        (((30 + 8 * NORMAL).round() - 0.01).round(2), 1, 0.99),
    ],
)
def test_draws_lie_on_the_columns_grid(values, step, offset):
    steps = (wild_draws(values, 1) - offset) / step
    np.testing.assert_allclose(steps, steps.round(), atol=1e-3)
    assert np.gcd.reduce(steps.round().astype(int).diff().dropna().astype(int)) == 1


def test_three_even_numbers_make_no_grid():
    assert Number.fit("y", pd.Series([2, 8, 14])).step == 1


def test_rare_values_are_as_often_round_as_in_the_table():
    amounts = 50_000 + 9000 * NORMAL
    draws = wild_draws(np.where(np.arange(600) % 2, amounts.round(-2), amounts.round()), 1)
    assert (draws % 100 == 0).mean() == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize(
    ("values", "rule"),
    [
        (RNG.beta(4, 1.5, 600), "0 < y <= 1"),
        (RNG.integers(1, 32, 600), "1 <= y <= 31"),
        (-RNG.exponential(size=600), "y < 0"),
        (RNG.lognormal(size=600).round(4), "y > 0"),
    ],
)
def test_draws_keep_to_natural_limits(values, rule):
    assert wild_draws(values).to_frame().eval(rule).all()


@pytest.mark.parametrize(
    "values",
    [
        pd.array([1, None, 7] * 9, "Int64"),
        pd.array([0.5, None, 7] * 9, "Float32"),
        pd.array([True, None, False] * 9, "boolean"),
        pd.array(["a", None, "b"] * 9, "string"),
        pd.Categorical(["low", None, "high"] * 9, ["low", "mid", "high"], ordered=True),
        [2**53 + 1, 2**63 - 1, 5] * 9,
        [0.1 + 0.2, 1 / 3, 10.357019999999999] * 9,
        [10.357019999999999, 3.45234, 0.0] * 9,
        np.r_[[26.0, -10.0] * 20, [14.66666667] * 5],
        pd.array([1, None, 7] * 9, "int64[pyarrow]"),
        pd.array([1.5, None, 7] * 9, "double[pyarrow]"),
        DAYS.dt.strftime("%d-%b-%y"),
        MOMENTS.dt.strftime("%I:%M %p"),
        DAYS,
        DAYS.mask(NORMAL > 1),
        DAYS.dt.date,
        DAYS.dt.strftime("%d/%m/%Y"),
        DAYS.dt.strftime("%b %d, %Y"),
        DAYS.dt.strftime("%Y%m%d").astype(int),
        MOMENTS.dt.strftime("%Y-%m-%dT%H:%M:%SZ"),
        MOMENTS.dt.strftime("%H:%M"),
        MOMENTS.dt.tz_localize("Asia/Tokyo"),
    ],
)
def test_values_and_types_survive_encoding(values):
    frame, schema = saved_schema(values)
    back = schema.table.decode(schema.table.encode(frame))
    pd.testing.assert_series_equal(back.y, frame.y, check_exact=True)


def test_drawn_dates_are_valid():
    compact = wild_draws(DAYS.dt.strftime("%Y%m%d").astype(int))
    assert pd.to_datetime(compact.astype(str), format="%Y%m%d").nunique() > 300


@pytest.mark.parametrize("step", ["MS", "ME", "QS-FEB", "QE", "YS", "W-WED"])
def test_dates_keep_their_calendar_step(step):
    draws = wild_draws(pd.date_range("1990-01-01", periods=30, freq=step), 1)
    assert draws.isin(pd.date_range("1900-01-01", "2100-01-01", freq=step)).all()
    assert draws.nunique() > 25


def test_a_few_odd_values_leave_the_other_draws_round():
    values = np.r_[(3000 * NORMAL[:590]).round(), NORMAL[590:].round(7)]
    assert (wild_draws(values, 1) % 1 == 0).mean() > 0.95


def test_a_trend_is_not_stopped_where_its_label_ended():
    x = np.linspace(0, 10, 600)
    frame = pd.DataFrame({"x": x, "count": (3 * x).round(), "near_100": 9.8 * x + NORMAL**2 / 99})
    frame["stars"], frame["clipped"] = (1 + 0.4 * x).round(), (x + NORMAL / 9).clip(0, 8)
    outputs = Schema.infer(frame, ["x"], list(frame)[1:]).fitted_on(frame).outputs
    assert [column.ceiling for column in outputs] == [None, None, 5, 8]


def test_unused_categories_are_not_kept_unless_they_are_ordered():
    values = pd.Categorical(["a", "b"] * 9, ["a", "b", "secret"])
    assert "secret" not in json.dumps(saved_schema(values)[1].to_plain())


def test_the_calendar_agrees_with_the_standard_library():
    days = [datetime.date(1890, 1, 1) + datetime.timedelta(n) for n in range(0, 80_000, 29)]
    seconds = torch.tensor(
        [(day - datetime.date(1970, 1, 1)).days * 86_400.0 + 5 for day in days], dtype=torch.float64
    )
    assert calendar(seconds, "weekday").tolist() == [day.weekday() for day in days]
    for part in ("day", "month", "year"):
        assert calendar(seconds, part).tolist() == [getattr(day, part) for day in days]


@pytest.mark.parametrize(
    ("values", "form"),
    [
        (RNG.permutation(600) + 100_001, r"1\d{5}"),
        ([f"A{n:05d}" for n in range(600)], r"A\d{5}"),
        ([f"{n:06d}" for n in range(600)], r"\d{6}"),
        ([f"{n:08x}-0000-4000-8000-00000000abcd" for n in range(600)], r"[\da-f-]{36}"),
        ([f"user{n}@example.org" for n in range(600)], r"y-\d+"),
    ],
)
def test_ids_are_fresh_and_unique_across_parts(values, form):
    frame, schema = saved_schema(values)
    assert schema.table.width == 1
    drawn = pd.concat([schema.table.decode(torch.zeros(700, 1), first=n).y for n in (0, 700)])
    assert drawn.is_unique
    assert not drawn.isin(frame.y).any()
    assert drawn.astype("str").str.fullmatch(form).all()


@pytest.mark.parametrize(
    "values",
    [
        np.arange(1950, 2020),
        RNG.integers(1, 10, 500).cumsum(),
        RNG.choice(10**6, 200, replace=False),
    ],
)
def test_years_and_amounts_are_no_ids_unless_named(values):
    assert isinstance(saved_schema(values)[1].outputs[0], Number)
    assert isinstance(saved_schema(values, ids=["y"])[1].outputs[0], Identifier)
