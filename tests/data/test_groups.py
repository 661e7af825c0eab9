"""What is held out together when the user names no column."""

import dataclasses
import itertools

import numpy as np
import pandas as pd
import pytest
import torch

from vegan import Table
from vegan.data import Needs


def prepared(frame, labels, members=4, **options):
    return Table(frame, labels, **options).prepare(Needs(members, True))


def assert_apart(data, keys):
    for sets in zip(data.split.train, data.split.valid, data.split.test, strict=True):
        held = [set(keys[rows.numpy()]) for rows in sets]
        assert all(held)
        assert all(a.isdisjoint(b) for a, b in itertools.combinations(held, 2))


def noise(rows, names):
    values = np.random.default_rng(0).normal(size=(rows, len(names))).round(2)
    return pd.DataFrame(values, columns=list(names))


@pytest.mark.parametrize("labels", [None, "a"])
def test_copies_of_a_row_stay_together_whatever_their_ids(labels):
    keys = np.arange(600) % 300
    frame = noise(300, "abcd").iloc[keys].assign(id=np.arange(600))
    assert_apart(prepared(frame, labels), keys)


@pytest.mark.parametrize("more", [[], ["visit"]])
def test_one_persons_visits_stay_together(more):
    keys = np.arange(800) // 10
    frame = noise(80, "abc").iloc[keys].assign(visit=np.arange(800) % 10, y=noise(800, "y").y.array)
    data = prepared(frame, ["a", "b", "c", *more])
    assert_apart(data, keys)
    assert "share their a, b, c kept" in data.source.groups.reason


def test_values_that_new_rows_will_repeat_make_no_groups():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.integers(18, 80, 900), "sex": rng.choice(["f", "m"], 900)})
    assert prepared(frame.assign(ill=rng.random(900) < 0.2), "age").source.groups is None


def test_validation_takes_blocks_of_time_but_never_the_latest(days):
    data = prepared(days.sample(frac=1, random_state=0), ["date", "temp"])
    dates = pd.to_datetime(data.source.label_table.date)
    for train, valid in zip(data.split.train, data.split.valid, strict=True):
        assert len(train) + len(valid) == 400
        assert (dates.iloc[valid.numpy()].sort_values().diff().dt.days > 1).sum() < 5
        assert dates.iloc[valid.numpy()].max() < dates.max() - pd.Timedelta(days=7)
    assert prepared(days, ["date", "temp"], split_by="calls").source.groups.kind == "latest"


def test_dates_written_as_whole_numbers_are_dates(days):
    days["date"] = days.date.str.replace("-", "").astype(int)
    assert prepared(days, "date").source.forecasts


@pytest.mark.parametrize("members", [1, 3, 4])
def test_scored_rows_move_no_scaler_and_tighten_no_limit(members):
    frame = noise(500, "xy").assign(y=lambda rows: rows.y + rows.index * 1e-5)  # no row repeats
    frame["z"] = frame.y.abs() + 7
    first = prepared(frame, "x", members)
    scored = torch.cat(first.split.test).numpy()
    assert len(set(scored)) >= 50
    frame.loc[scored, ["y", "z"]] = np.outer(scored, [1, 0]) + np.array([1000, 7])
    second = prepared(frame, "x", members)
    assert set(torch.cat(second.split.test).tolist()) == set(scored)
    for before, after in zip(
        first.source.schema.outputs, second.source.schema.outputs, strict=True
    ):
        for name in ("center", "scale", "unit", "floor", "ceiling"):
            assert getattr(before, name) == getattr(after, name)


def test_a_model_of_an_earlier_release_keeps_its_split(days):
    table = Table(days, ["date", "temp"])
    table.read(dataclasses.replace(Table(days, ["date", "temp"]).source.schema, plain_split=True))
    assert table.prepare(Needs(4, True)).split.test[1][:4].tolist() == [241, 332, 81, 114]


def test_copies_stay_together_where_their_label_is_common():
    keys, frame = np.arange(600) % 300, noise(300, "abcd")
    frame["a"] = (frame.a + np.arange(300) * 1e-5).clip(lower=0)
    assert_apart(prepared(frame.iloc[keys], "a"), keys)


def test_one_date_that_has_most_rows_makes_no_blocks():
    dates = pd.to_datetime([0] * 300 + [*range(1, 9)], unit="D", origin="2020-01-01")
    assert not prepared(noise(308, "y").assign(date=dates), "date").source.forecasts
