"""A copy of a table, through the commands."""

import json

import pandas as pd
import pytest

from tests.helpers import orders_frame, refusal, vegan_command
from tests.pictures import shaded_folder


def test_a_table_without_labels_is_fitted_tested_and_copied(here, capsys):
    orders_frame().to_csv("orders.csv", index=False)
    vegan_command("fit --data Table --data.path orders.csv --trainer.max_steps 20 --run_dir run")
    console = capsys.readouterr().err
    for line in ("net = qty × unit", "town fixes region", "end ≥ start", "drawn fresh"):
        assert line in console
    vegan_command("test --run_dir run")
    assert json.loads((here / "run/metrics.json").read_text())["coverage90"] > 0.8
    vegan_command("sample run --rows 5000 --out copy.csv")
    real, copy = pd.read_csv("orders.csv"), pd.read_csv("copy.csv")
    pd.testing.assert_series_equal(copy.dtypes, real.dtypes)
    assert copy.order.nunique() == 5000
    assert copy.rent.isna().mean() == pytest.approx(real.rent.isna().mean(), abs=0.05)
    assert "takes no conditions, n" in refusal("sample run --rows 5 --n 2 --out copy.csv")

    vegan_command("fit --config run/config.yaml --init_from run --run_dir more")
    assert (here / "more/model.safetensors").exists()


def test_images_are_drawn_in_the_real_mix_of_classes(here):
    folder = shaded_folder(here / "shades", 20)
    for file in sorted((folder / "dark").iterdir())[4:]:
        file.unlink()
    vegan_command("fit --data ImageFolder --data.path shades --trainer.max_steps 1 --run_dir run")
    vegan_command("sample run --rows 300 --out drawn")
    counts = {each.name: len(list(each.iterdir())) for each in (here / "drawn").glob("*/")}
    assert sum(counts.values()) == 300
    assert 2 * counts["dark"] < min(counts["grey"], counts["light"])
