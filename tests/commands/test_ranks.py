"""Two real processes."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

import vegan
from tests.helpers import days_frame, free_port, same_weights, vegan_command
from tests.pictures import shaded_folder
from tests.ranks import PartlyFrozen

pytestmark = pytest.mark.xdist_group("ranks")

ROOT = Path(__file__).parents[2]
TABLE = "--data Table --data.path days.csv --data.labels '[temp, kind]' --data.ignore date"
IMAGES = "--data ImageFolder --data.path shades --data.batch_size 8"
ACTIVE = (
    "--model GoldACGAN --data Synthetic --data.law gaussians --data.labelled 4 "
    "--trainer.callbacks+ ActiveLearning --trainer.callbacks.rounds 3 "
    "--trainer.callbacks.query gold --trainer.callbacks.capacity_steps 5"
)
RUNS = {
    "default": f"{TABLE} --data.batch_size 32",
    "joint": f"{TABLE} --model.generator EnsembleGenerator",
    "stopped": f"{TABLE} --model.lr 0.2 --model.patience 0 --trainer.val_check_interval 1",
    "barron": "--model.critic BarronCritic --model.critic_args.features 32 --data Synthetic "
    "--data.rho normal --trainer.callbacks+ TruthCurve --trainer.callbacks.points 1",
    "wasserstein": f"--model WassersteinCGAN --model.gradient_penalty 1 {TABLE} "
    "--model.critic_steps 2 --trainer.accumulate_grad_batches 2 --trainer.gradient_clip_val 1",
    "ccgan": f"--model CcGAN {TABLE}",
    "frozen": "--model tests.ranks.Lopsided --model.generator tests.ranks.PartlyFrozen "
    f"--model.weight_decay 0.5 {TABLE}",
    "gold": f"--model GoldACGAN --model.beta 1 {IMAGES} --data.labelled 6",
    "batch_norm": f"--model GoldACGAN --model.generator PosterGenerator {IMAGES} --data.size 32 "
    "--trainer.max_steps 2 --trainer.enable_checkpointing false",
    "own": f"--model examples.relativistic.Relativistic {IMAGES}",
    "active": ACTIVE,
    "moments": "--data ImageFolder --data.path many --data.batch_size 8",
}
CRASHES = {"default": 11, "gold": 7, "active": 4, "moments": 5}


def environment():
    return os.environ | {"PYTHONPATH": str(ROOT)}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Every run, as two nodes of one process each, which `torchrun` starts."""
    folder = tmp_path_factory.mktemp("ranks")
    days_frame().to_csv(folder / "days.csv", index=False)
    shaded_folder(folder / "shades")
    shaded_folder(folder / "many", 380)
    fit = "fit --trainer.accelerator cpu --trainer.max_steps 12"
    lines = [f"{fit} {options} --run_dir {name}" for name, options in RUNS.items()]
    lines = [f"{line} --trainer.callbacks+ tests.ranks.Record" for line in lines]
    for name, at in CRASHES.items():
        crash = f"--trainer.callbacks+ tests.ranks.Crash --trainer.callbacks.at {at}"
        lines += [f"{fit} {RUNS[name]} --run_dir broken_{name} {crash}"]
        lines += [f"fit --config broken_{name}/config.yaml --ckpt_path last"]
    (folder / "lines").write_text("\n".join(lines))
    launch = [sys.executable, "-m", "torch.distributed.run", "--nnodes=2"]
    launch += ["--master_addr=127.0.0.1", f"--master_port={free_port()}"]
    nodes = [
        subprocess.Popen(
            [*launch, f"--node_rank={node}", "-m", "tests.ranks", "lines"],
            cwd=folder,
            env=environment(),
        )
        for node in range(2)
    ]
    try:
        assert [node.wait(400) for node in nodes] == [0, 0]
    finally:
        for node in nodes:
            node.terminate()
    return folder


def records(folder, name):
    return (torch.load(folder / f"{name}.{rank}.pt") for rank in range(2))


@pytest.mark.parametrize("name", RUNS)
def test_ranks_see_different_things_and_end_alike(name, folder):
    first, second = records(folder, name)
    for seen in ("rows", "noise"):
        assert {a.equal(b) for a, b in zip(first[seen], second[seen], strict=True)} == {False}
    torch.testing.assert_close(first["state"], second["state"], rtol=0, atol=0)
    assert first["known"].equal(second["known"])
    assert [each.name for each in (folder / name / "logs").iterdir()] == ["version_0"]
    kept = "ema" if second["state"]["best._extra_state"] is None else "best"
    saved = vegan.load(folder / name, generator=PartlyFrozen).generator.state_dict()
    assert all(saved[key].equal(second["state"][f"{kept}.generator.{key}"]) for key in saved)


def test_ranks_deal_out_an_epoch_and_perturb_labels_differently(folder):
    first, second = records(folder, "default")
    rows = torch.cat([batch[:32] for rank in (first, second) for batch in rank["rows"][:5]])
    assert len(rows.unique(dim=0)) == len(rows) == 320
    assert not first["perturbed"][0].allclose(second["perturbed"][0], atol=1e-3)


def test_weight_decay_spares_what_has_no_gradient(folder):
    state = next(records(folder, "frozen"))["state"]
    assert state["generator.frozen"] == state["generator.unused"] == 1 < state["lonely"]


def test_ranks_stop_early_together(folder):
    first, second = records(folder, "stopped")
    assert first["step"] == second["step"] < 12


def test_ranks_reveal_the_same_labels(folder):
    assert [int(each["known"].sum()) for each in records(folder, "active")] == [8, 8]


@pytest.mark.parametrize("name", CRASHES)
def test_two_ranks_resume_exactly(name, folder):
    unbroken, resumed = (vegan.load(folder / run) for run in (name, f"broken_{name}"))
    assert same_weights(unbroken.generator, resumed.generator)
    assert name in ("default", "moments") or same_weights(unbroken.rejector, resumed.rejector)


def test_devices_alone_starts_the_processes_and_one_device_tests(folder, monkeypatch):
    line = f"-m vegan fit {RUNS['default']} --trainer.max_steps 12 --trainer.devices 2"
    done = subprocess.run(
        f"{sys.executable} {line} --trainer.accelerator cpu",
        shell=True,
        cwd=folder,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.stdout.count("Saved") == 1, done.stderr
    assert [each.name for each in (folder / "runs").iterdir()] == ["1"]
    assert same_weights(*(vegan.load(folder / run).generator for run in ("default", "runs/1")))
    monkeypatch.chdir(folder)
    vegan_command("test --run_dir runs/1")
    assert (folder / "runs/1/report.html").is_file()
