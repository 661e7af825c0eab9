"""Files that a release saved open, whole, in every later one. Never regenerate these fixtures."""

from pathlib import Path

import pandas as pd
import pytest
import safetensors.torch
import torch

import vegan
from tests.helpers import vegan_command
from tests.pictures import shaded_folder

FIXTURES = Path(__file__).parent / "fixtures"


def assert_same_draws(model, path):
    recorded = safetensors.torch.load_file(path.with_suffix(".draws"))
    outputs = model.generator.transform(recorded["noise"], recorded["labels"])
    torch.testing.assert_close(outputs, recorded["outputs"], atol=1e-3, rtol=1e-3)


@pytest.mark.parametrize(
    "name",
    [
        "format1/table",
        "format1/paper",
        "format1/images",
        "format2/table",
        "format2/images",
        "format3/table",
        "format3/rotated",
        "format3/dated",
    ],
)
def test_a_model_opens(name):
    path = FIXTURES / f"{name}.safetensors"
    assert_same_draws(vegan.load(path), path)


def test_format_1_keeps_its_columns_and_its_critic():
    table, images = (
        vegan.load(FIXTURES / f"format1/{name}.safetensors") for name in ("table", "images")
    )
    assert list(table.sample({"temp": 3, "kind": "rest"})) == [
        "temp",
        "kind",
        "load",
        "calls",
        "rain",
        "sky",
    ]
    assert images.sample(rejection=0.1).conditions.label.tolist() == ["dark", "grey", "light"]


def test_format_2_keeps_its_times_its_tails_and_its_critics():
    table, images = (
        vegan.load(FIXTURES / f"format2/{name}.safetensors") for name in ("table", "images")
    )
    assert [column.period for column in table.schema.labels] == [365.2425 * 86_400, 7 * 86_400]
    assert table.schema.outputs[0].unit
    assert list(table.sample({"date": "2021-05-01"}, rejection=0.1)) == ["date", "heavy"]
    assert images.sample({"label0": 1, "label1": 0.5}, rejection=0.1).images.shape == (1, 32, 32, 1)


def test_format_3_keeps_its_relations_and_its_labels_mix():
    model = vegan.load(FIXTURES / "format3/table.safetensors")
    rows = pd.read_csv(FIXTURES / "format3/table.csv", parse_dates=["start", "end"])
    outputs = safetensors.torch.load_file(FIXTURES / "format3/table.draws")["outputs"][:, 0]
    decoded = model.schema.table.decode(outputs, model.schema.read_labels(rows))
    pd.testing.assert_frame_equal(decoded, rows[decoded.columns], check_dtype=False)
    assert set(model.sample(rows=200).ship) == {0, 4.5, 9}


def test_format_3_keeps_how_its_errors_persist():
    model = vegan.load(FIXTURES / "format3/dated.safetensors")
    draws = model.sample({"date": ["2020-05-01", "2020-05-02"]}, 300, paths=True)
    assert draws.pivot(index="path", columns="date", values="level").corr().iloc[0, 1] > 0.6


def test_an_older_model_says_how_to_draw_whole_rows():
    with pytest.raises(vegan.InputError, match="ckpt_path last"):
        vegan.load(FIXTURES / "format2/table.safetensors").sample(rows=5)


@pytest.mark.parametrize("name", ["format1/table", "format2/table", "format3/table"])
def test_a_checkpoint_opens(name):
    path = FIXTURES / f"{name}.ckpt"
    model = vegan.VECGAN.load_from_checkpoint(path, map_location="cpu", weights_only=True)
    assert_same_draws(model.sampler(), path)


@pytest.mark.parametrize(("version", "generator"), [(1, "ConvGenerator"), (2, "ResidualGenerator")])
def test_a_run_resumes_with_its_own_networks(version, generator, here):
    shaded_folder(here / "shades", 4)
    checkpoint = FIXTURES / f"format{version}/shades.ckpt"
    vegan_command(
        "fit --model GoldACGAN --data ImageFolder --data.path shades --trainer.max_steps 4 "
        f"--ckpt_path {checkpoint} --model.lr 0 --model.averaging 0 --run_dir run"
    )
    model, saved = vegan.load("run"), torch.load(checkpoint)["state_dict"]
    assert model.generator_config.name == generator
    for name, weights in model.generator.state_dict().items():
        torch.testing.assert_close(weights, saved[f"generator.{name}"])


@pytest.mark.parametrize(
    ("version", "options", "guidance", "consistency"),
    [(1, "", 0, 0), (2, "", 0, 1), (1, "--model.guidance 1", 1, 0)],
)
def test_a_resumed_run_gains_no_loss_unless_asked(version, options, guidance, consistency, here):
    """The run of format 2 dates from before guidance and the moments' loss."""
    shaded_folder(here / "shades", 4)
    vegan_command(
        "fit --model GoldACGAN --data ImageFolder --data.path shades --trainer.max_steps 4 "
        f"--ckpt_path {FIXTURES}/format{version}/shades.ckpt --run_dir run {options}"
    )
    vegan_command("fit --config run/config.yaml --ckpt_path last --trainer.max_steps 5")
    weights = torch.load("run/checkpoints/last.ckpt")["vegan"]["recipe"]["weights"]
    expected = {"exact_weight": 2, "moment_share": 0, "own_row_weight": 0}
    assert weights == expected | {"guidance": guidance, "consistency": consistency}
