import subprocess
import sys

import pandas as pd
import pytest

import vegan
from tests.helpers import refusal, vegan_command


@pytest.fixture(autouse=True)
def _week(here):
    (here / "week.csv").write_text("id,kind,temp\n007,work,5\n008,rest,20.5\n")
    (here / "odd.csv").write_text("kind,temp\nwrok,5\n")


@pytest.mark.parametrize("out", ["d.csv", "d.parquet"])
def test_draws_are_those_of_python_with_other_columns_carried(days_run, out):
    vegan_command(f"sample {days_run} --conditions week.csv --n 3 --seed 5 --out {out}")
    draws = pd.read_csv(out, dtype={"id": str}) if out == "d.csv" else pd.read_parquet(out)
    week = pd.read_csv("week.csv", dtype={"id": str})
    pd.testing.assert_frame_equal(draws, vegan.load(days_run).sample(week, 3, seed=5))


def test_quantiles_for_one_condition(days_run):
    labels = "--label temp=31.5 --label kind=work"
    vegan_command(
        f"sample {days_run}/model.safetensors {labels} --quantiles .05 .5 .95 --out b.csv"
    )
    bands = pd.read_csv("b.csv")
    assert bands.temp.tolist() == [31.5] * 3
    assert bands.load[0] < bands.load[1] < bands.load[2]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--conditions odd.csv", "odd.csv: column 'kind': 'wrok' was not seen in training"),
        ("--label temp=hot --label kind=work", "column 'temp'"),
        ("", "say what to draw for"),
        ("--conditions week.csv --n 0", "at least 1"),
        ("--conditions week.csv --quantiles 5 95", "between 0 and 1"),
        ("--conditions week.csv --out week.csv", "holds the conditions"),
        ("--conditions week.csv --out RUN/../days.csv", "the run's data"),
        ("--conditions week.csv --out d.txt", ".csv or .parquet"),
    ],
)
def test_bad_requests_write_nothing(days_run, here, options, cause):
    options = options.replace("RUN", str(days_run))
    assert cause in refusal(f"sample {days_run} --out d.csv {options}")
    assert sorted(path.name for path in here.iterdir()) == ["odd.csv", "week.csv"]


def test_sampling_never_imports_lightning(days_run):
    arguments = ["sample", str(days_run), "--conditions", "week.csv", "--out", "d.csv"]
    script = (
        f"import sys, vegan.cli; vegan.cli.main({arguments}); print('lightning' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).endswith("False\n")
