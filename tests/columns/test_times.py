import numpy as np
import pandas as pd
import pytest
import torch

import vegan
from tests.helpers import fit_table
from vegan import InputError, Table
from vegan.columns.schema import Schema
from vegan.columns.times import DAY, WEEK, YEAR

TIMES = pd.Series(pd.date_range("2021-01-01", periods=200, freq="101h"))


def schema_of(column, **options):
    return Schema.infer(pd.DataFrame({"when": column}), ["when"], **options)


def encoded(column, schema=None):
    return (schema or schema_of(column)).encode_labels(pd.DataFrame({"when": column}))


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d %H:%M:%S",
        "%Y-%m-%dT%H:%M:%SZ",
        "%Y-%m-%dT%H:%M+05:30",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%d.%m.%y %H:%M",
        "%m/%d/%Y %I:%M %p",
        "%d-%b-%Y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_each_way_of_writing_a_time_gives_the_same_labels(form):
    assert encoded(TIMES.dt.strftime(form)).equal(encoded(TIMES))


@pytest.mark.parametrize(
    ("periods", "step", "expected"),
    [
        (48, "h", [None, DAY]),
        (60, "D", [None, WEEK]),
        (365, "D", [YEAR, WEEK]),
        (150, "7D", [None, YEAR]),
    ],
)
def test_the_cycles_are_those_that_the_rows_span(periods, step, expected):
    schema = schema_of(pd.date_range("2021-01-01", periods=periods, freq=step))
    assert [column.period for column in schema.labels] == expected
    assert schema.label_names == ["when"]


@pytest.mark.parametrize(
    "clock", [["06:00", "18:00"], ["6.00.00", "18.00.00"], ["6:00 AM", "6:00 PM"]]
)
def test_a_time_of_day_wraps(clock):
    assert encoded(pd.Series(clock))[:, 0].tolist() == pytest.approx([np.pi / 2, 3 * np.pi / 2])


def test_an_order_that_the_column_cannot_settle():
    column = pd.Series(["01/01/2024", "01/02/2024", "01/03/2024"])
    with pytest.raises(InputError, match=r"data row 2 has '01/02/2024'.*--data\.date_order"):
        schema_of(column)
    spans = [schema_of(column, date_order=o).labels[0] for o in ("day-first", "month-first")]
    assert [(each.end - each.start) / DAY for each in spans] == [60, 2]
    with pytest.raises(InputError, match="'02/13/2024', which is no date"):
        schema_of(pd.Series(["13/02/2024", "14/02/2024", "02/13/2024"]))


def test_conditions_follow_the_training_columns_order():
    text = TIMES.dt.strftime("%d/%m/%Y")
    asked = pd.Series(["03/02/2021"])
    assert encoded(asked, schema_of(text)).equal(
        encoded(pd.Series(["2021-02-03"]), schema_of(text))
    )
    with pytest.raises(InputError, match="YYYY-MM-DD"):
        encoded(asked, schema_of(TIMES))


def test_a_model_learns_the_three_cycles_and_carries_them_forward(tmp_path):
    def mean(when):
        season = np.cos(2 * np.pi * when.day_of_year / 365)
        return (2 * season + 2 * (when.day_of_week > 4) + np.sin(np.pi * when.hour / 12)).to_numpy()

    when = pd.date_range("2021-01-01", "2021-12-31", freq="5h")
    frame = pd.DataFrame({"when": when, "y": mean(when) + torch.randn(len(when)).numpy() / 5})
    fit_table(Table(frame, "when"), steps=300).save(tmp_path)
    later = pd.date_range("2022-03-01 12:00", periods=60, freq="49h")
    draws = vegan.load(tmp_path).sample({"when": later.astype(str)}, n=20)
    assert np.abs(draws.y.to_numpy().reshape(60, 20).mean(1) - mean(later)).mean() < 0.3


@pytest.mark.parametrize(
    "column",
    [
        TIMES.dt.strftime("%Y-%m-%d %H:%M:%S+01"),
        TIMES.dt.strftime("%Y-%m-%dT%H"),
        TIMES.dt.strftime("%Y-%m-%d").astype("category"),
        TIMES.dt.date.astype("date32[pyarrow]"),
        TIMES.dt.tz_localize("UTC"),
    ],
)
def test_a_split_by_time_keeps_its_order(column):
    source = Table(pd.DataFrame({"when": column, "x": 1.0, "y": 2.0}), "x", split_by="when").source
    assert source.groups.kind == "latest"
    assert source.groups.ids.tolist() == list(range(200))


def test_a_condition_is_read_as_the_kind_of_time_that_the_model_takes():
    clock = schema_of(pd.Series(["00.30.00", "23.30.00"]))
    assert encoded(pd.Series(["08.30.00"]), clock).equal(encoded(pd.Series(["08:30"]), clock))
    with pytest.raises(InputError, match="no date"):
        encoded(pd.Series(["12:00"]), schema_of(TIMES))


def test_the_order_that_a_user_gives_holds():
    with pytest.raises(InputError, match="year may be first or last"):
        schema_of(pd.Series(["24-01-05", "24-02-28"]))
    with pytest.raises(InputError, match="'02/13/2024', which is no date"):
        schema_of(pd.Series(["01/02/2024", "02/13/2024"]), date_order="day-first")
    schema = schema_of(TIMES, date_order="day-first")
    assert encoded(pd.Series(["01/02/21"]), schema).equal(
        encoded(pd.Series(["2021-02-01"]), schema)
    )
