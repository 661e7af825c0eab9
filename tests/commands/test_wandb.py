"""wandb, offline: runs are read back from their files."""

import itertools
import json
import struct
import subprocess
import sys
from functools import reduce
from pathlib import Path

import pytest
import yaml
from wandb.proto.wandb_internal_pb2 import Record
from wandb.sdk.launch.sweeps.utils import create_sweep_command_args
from wandb_workspaces.workspaces import Workspace, internal

import vegan
from tests.helpers import refusal, vegan_command
from tests.pictures import shaded_folder
from vegan.cli import main
from vegan.cli.dashboard import CURVES, PICTURES, sweep_dashboard

ROOT = Path(__file__).parents[2]
SWEEPS = sorted(ROOT.glob("configs/sweeps/*.yaml"))
BRIEF = ["--trainer.max_steps=2", "--data.batch_size=8", "--judge.capacity_steps=2"]


def records(file):
    """A run's file is a LevelDB log: blocks of 32 KiB, across which a record may be split."""
    data, place, parts = file.read_bytes(), 7, b""
    while place < len(data):
        if -place % 2**15 < 7:
            place += -place % 2**15
        _, length, kind = struct.unpack_from("<IHB", data, place)
        parts, place = parts + data[place + 7 : place + 7 + length], place + 7 + length
        if kind in (1, 4):  # a whole record, or its last part
            yield Record.FromString(parts)
            parts = b""


def read_back(run):
    """The config, and the names that were logged, of a run that was made offline."""
    config, names = {}, set()
    (file,) = Path(run).glob("wandb/offline-run-*/run-*.wandb")
    for record in records(file):
        config |= {item.key: json.loads(item.value_json) for item in record.run.config.update}
        names |= {item.key or item.nested_key[0] for item in record.history.item}
    return config, names


def commands(path):
    """Each point's command, with `${args}` filled in by wandb's own agent."""
    sweep = yaml.safe_load(path.read_text())
    assert sweep["command"][:2] + sweep["command"][-1:] == ["vegan", "fit", "${args}"]
    for values in itertools.product(*(each["values"] for each in sweep["parameters"].values())):
        point = {name: {"value": v} for name, v in zip(sweep["parameters"], values, strict=True)}
        yield sweep["command"][1:-1] + create_sweep_command_args({"args": point})["args"]


def test_one_option_logs_everything_that_the_dashboard_shows(here):
    shaded_folder(here / "shades")
    line = "fit --model GoldACGAN --wandb team/gans --data.validation true " + " ".join(BRIEF)
    vegan_command(f"{line} --data ImageFolder --data.path shades --run_dir images")
    vegan_command(f"{line} --data Synthetic --data.law gaussians --run_dir table")
    (config, images), (_, table) = read_back("images"), read_back("table")
    assert config["model"]["class_path"].endswith("GoldACGAN")
    assert {*CURVES, "test/capacity"} <= images & table
    assert set(PICTURES) <= images | table
    assert list(here.glob("images/wandb/offline-run-*/files/media/images/report/draws*.png"))
    assert (here / "images/report.html").is_file()

    vegan_command("fit --config table/config.yaml --ckpt_path last --trainer.max_steps 3")
    assert len({file.name for file in here.glob("table/wandb/*/run-*.wandb")}) == 1


def test_without_the_option_wandb_is_not_even_imported(days_run, here):
    code = "import sys; from vegan.cli import main; main(); assert 'wandb' not in sys.modules"
    line = ["fit", f"--config={days_run}/config.yaml", "--trainer.max_steps=1"]
    subprocess.run([sys.executable, "-c", code, *line], check=True)


@pytest.mark.parametrize("path", SWEEPS, ids=lambda path: path.stem)
def test_a_sweeps_command_sets_its_parameters_and_logs_its_goal(path, sets, here):
    (here / "configs").symlink_to(ROOT / "configs")
    sweep, lines = yaml.safe_load(path.read_text()), list(commands(path))
    assert len({tuple(line) for line in lines}) == len(lines) >= 16
    gold = path.stem == "gold"
    extra = [f"--data.root={sets}", "--trainer.callbacks.steps=2"] if gold else []
    main([*lines[1], *BRIEF, *extra, "--trainer.enable_checkpointing=false"])
    config, names = read_back("runs/1")
    assert sweep["metric"]["name"] in names
    for argument in lines[1][-len(sweep["parameters"]) :]:
        name, value = argument.lstrip("-").split("=")
        assert reduce(dict.get, name.split("."), config) == float(value)
    assert config["model"]["class_path"].split(".")[-1] == vegan.load("runs/1").training["model"]


@pytest.mark.parametrize("path", SWEEPS, ids=lambda path: path.stem)
def test_a_dashboards_specification_is_valid(path):
    view = sweep_dashboard(path, "team", "gans", "abc123")._to_model()
    spec = view.spec.model_dump_json(by_alias=True, exclude_none=True)
    view.spec = internal.WorkspaceViewspec.model_validate_json(spec)
    assert Workspace._from_model(view).sections[0].name == "Goal"
    sweep = yaml.safe_load(path.read_text())
    assert "abc123" in Workspace._from_model(view).runset_settings.filters
    assert f"summary:{sweep['metric']['name']}" in spec
    for name in sweep["parameters"]:
        head, dot, rest = name.partition(".")
        assert f"config:{head}.value{dot}{rest}" in spec


def test_the_dashboard_command(capsys, monkeypatch):
    saved = []
    monkeypatch.setattr(Workspace, "save", lambda self: saved.append(self) or self)
    monkeypatch.setattr(Workspace, "url", "the address")
    vegan_command(f"dashboard team/gans/abc --config {SWEEPS[0]} --dry_run")
    assert "ParallelCoordinatesPlot" in capsys.readouterr().out
    assert not saved
    vegan_command(f"dashboard team/gans/abc --config {SWEEPS[0]}")
    assert [(each.entity, each.project) for each in saved] == [("team", "gans")]
    assert "ENTITY/PROJECT/ID" in refusal(f"dashboard abc --config {SWEEPS[0]}")
    assert "not a sweep" in refusal(f"dashboard a/b/c --config {ROOT}/configs/paper/small.yaml")
