import itertools

import numpy as np
import pandas as pd
import pytest
import torch

from tests.helpers import days_frame, fit_table
from vegan import InputError, Synthetic, Table
from vegan.data import Needs


def arranged(frame, members=4, **options):
    data = Table(frame, "temp", outputs="load", **options)
    data.prepare(Needs(members, True, 32))
    return data


def test_members_hold_out_different_rows_and_together_train_on_all(days):
    split = arranged(days).prepared.split
    for sets in zip(split.train, split.valid, split.test, strict=True):
        assert sorted(torch.cat(sets).tolist()) == list(range(400))
    assert len(torch.cat([*split.valid, *split.test]).unique()) == 4 * (40 + 20)
    assert len(torch.cat(split.train).unique()) == 400


def test_groups_stay_together(days):
    days["site"] = [f"s{row % 23}" for row in range(400)]
    split = arranged(days, split_by="site").prepared.split
    for sets in zip(split.train, split.valid, split.test, strict=True):
        sites = [set(days.site[rows.numpy()]) for rows in sets]
        assert all(sites)
        assert all(a.isdisjoint(b) for a, b in itertools.combinations(sites, 2))


def test_a_few_unequal_groups_leave_most_rows_to_train_on(days):
    days["site"] = ["big"] * 394 + ["a", "b", "c"] * 2
    data = arranged(days, split_by="site")
    assert min(map(len, data.prepared.split.train)) >= 394
    assert len(next(iter(data.test_dataloader())).labels) == 2


def test_the_latest_times_are_the_test_rows_of_every_member(days):
    days = days.sample(frac=1, random_state=0).reset_index(drop=True)
    split = arranged(days, split_by="date").prepared.split
    earlier = torch.cat([*split.train, *split.valid]).numpy()
    assert days.date[earlier].max() < days.date[torch.cat(split.test).numpy()].min()


def test_dates_in_doubt_are_refused(days):
    days["date"] = pd.to_datetime(days.date).dt.strftime("01/%m/%Y")
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        _ = arranged(days, split_by="date").prepared.split


def test_an_epoch_serves_each_member_its_own_rows(days):
    data = arranged(days)
    served = torch.cat([batch.by_member(batch.outputs) for batch in data.train_dataloader()], 1)
    for outputs, rows in zip(served, data.prepared.split.train, strict=True):
        assert outputs.unique().equal(data.source.rows.outputs[rows].unique())


def test_a_test_table_takes_no_rows_from_training(days):
    data = arranged(days, test_path=days_frame(50, seed=1))
    assert [len(rows) for rows in data.prepared.split.train] == [360] * 4
    assert len(next(iter(data.test_dataloader())).labels) == 50


def test_the_training_table_is_no_test(days):
    with pytest.raises(InputError, match="100 of its 100 rows are training rows"):
        _ = arranged(days, test_path=days.sample(100)).source


def test_synthetic_is_equation_35():
    source = Synthetic(rows=20_000, dimension=3).source
    x = source.rows.labels
    offsets = torch.tensor(source.schema.table.decode(source.rows.outputs).values) - x.sigmoid() / 2
    assert x.std() == pytest.approx(1, abs=0.02)
    assert (offsets.min(), offsets.max()) == pytest.approx((0, 0.5), abs=1e-3)
    torch.testing.assert_close(offsets.T.cov().float(), torch.eye(3) / 48, atol=1e-3, rtol=0)


def test_arrow_types_and_intervals_are_drawn_as_they_came(days):
    days = days.drop(columns="date").convert_dtypes(dtype_backend="pyarrow")
    days["band"] = pd.cut(np.arange(len(days)) % 9, [-1, 3, 9])
    draws = fit_table(days, "calls", steps=1).sample(rows=50)[days.columns]
    assert draws.dtypes[["calls", "load"]].equals(days.dtypes[["calls", "load"]])
    assert draws.band.cat.ordered
    assert set(draws.band) == {"(-1, 3]", "(3, 9]"}
