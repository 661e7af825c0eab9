import shutil
import signal
import subprocess
import sys
import time

import lightning
import pytest
import torch

import vegan
from tests.helpers import days_frame, fit_table, refusal, same_weights, vegan_command
from tests.pictures import shaded_folder
from vegan.training.folder import RunFolder

FIT = "fit --data Table --data.path t.csv --trainer.max_steps 30 --run_dir run"
GAUSSIANS = "fit --model GoldACGAN --data Synthetic --data.law gaussians --trainer.max_steps 3"


class Interrupt(lightning.Callback):
    """Stands in for a crash, once."""

    armed, step = False, 17

    def on_train_batch_start(self, trainer, *_):
        if Interrupt.armed and trainer.global_step == Interrupt.step:
            Interrupt.armed = False
            raise OSError("power cut")


@pytest.mark.parametrize("keep_best", ["true", "false"])
def test_a_broken_run_resumes_to_the_same_weights(keep_best, days, here):
    days.to_csv("t.csv", index=False)
    line = f"{FIT} --data.labels temp --data.ignore date --model.keep_best {keep_best}"
    Interrupt.armed = True
    assert "power cut" in refusal(f"{line} --trainer.callbacks {__name__}.Interrupt")
    vegan_command("fit --config run/config.yaml --ckpt_path last")
    unbroken = fit_table(
        "t.csv", "temp", 30, ignore="date", model=vegan.VECGAN(keep_best=keep_best == "true")
    )
    assert same_weights(vegan.load("run").generator, unbroken.generator)


def test_resuming_needs_a_checkpoint_and_the_same_rows(days_run, here):
    shutil.copytree(days_run, "run")
    days_frame(seed=1).to_csv("other.csv", index=False)
    resume = "fit --config run/config.yaml --ckpt_path last"
    assert "differ from the checkpoint's" in refusal(f"{resume} --data.path other.csv")
    shutil.rmtree("run/checkpoints")
    assert "no checkpoint" in refusal(resume)


def test_resuming_a_finished_run_keeps_its_own_whole_model(here):
    line = GAUSSIANS
    vegan_command(f"{line} --run_dir first")
    vegan_command(f"{line} --run_dir second --init_from first")
    before = vegan.load("second")
    vegan_command("fit --config second/config.yaml --ckpt_path last")
    assert same_weights(vegan.load("second").generator, before.generator)
    assert same_weights(vegan.load("second").rejector, before.rejector)


def test_training_on_records_the_new_length_and_drops_the_old_report(days_run, here):
    shutil.copytree(days_run, "run")
    (here / "run/report.html").write_text("of the shorter run")
    vegan_command("fit --config run/config.yaml --ckpt_path last --trainer.max_steps 152")
    assert "max_steps: 152" in (here / "run/config.yaml").read_text()
    assert not (here / "run/report.html").exists()


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
def test_a_process_that_is_stopped_resumes_to_the_same_weights(how, days_run, here):
    process = subprocess.Popen(
        [sys.executable, "-m", "vegan", "fit", f"--config={days_run}/config.yaml", "--run_dir=run"],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while process.poll() is None and not (here / "run/checkpoints/last.ckpt").exists():
        time.sleep(0.005)
    process.send_signal(how)
    assert process.wait(60) != 0
    assert not (here / "run/model.safetensors").exists()
    vegan_command("fit --config run/config.yaml --ckpt_path last")
    assert same_weights(vegan.load("run").generator, vegan.load(days_run).generator)


@pytest.mark.parametrize("step", [4, 8])
def test_a_run_resumes_between_rounds_of_active_learning(step, here, monkeypatch):
    monkeypatch.setattr("vegan.callbacks.checkpoints.PATIENCE", 0)
    monkeypatch.setattr(Interrupt, "step", step)
    line = (
        f"{GAUSSIANS} --trainer.max_steps 12 --data.labelled 4 --trainer.callbacks+ ActiveLearning "
        "--trainer.callbacks.rounds 3 --trainer.callbacks.capacity_steps 3 "
        f"--trainer.callbacks.query gold --trainer.callbacks+ {__name__}.Interrupt"
    )
    vegan_command(f"{line} --run_dir unbroken")
    Interrupt.armed = True
    assert "power cut" in refusal(f"{line} --run_dir run")
    assert torch.load("run/checkpoints/last.ckpt")["global_step"] == step
    vegan_command("fit --config run/config.yaml --ckpt_path last")
    assert same_weights(vegan.load("run").generator, vegan.load("unbroken").generator)


def test_no_option_is_silently_overruled_by_the_checkpoint(here):
    vegan_command(f"{GAUSSIANS} --data.labelled 10 --run_dir run")
    resume = "fit --config run/config.yaml --ckpt_path last --trainer.max_steps 5"
    assert "--data.labelled 10" in refusal(f"{resume} --data.labelled 20")
    assert "the seed 0" in refusal(f"{resume} --seed_everything 1")
    vegan_command(f"{resume} --model.betas [0.1,0.2] --model.lr 7e-5 --model.head projection")
    saved = torch.load("run/checkpoints/last.ckpt")
    settings = saved["optimizer_states"][0]["param_groups"][0]
    assert settings["betas"] == (0.1, 0.2)
    assert settings["lr"] <= 7e-5
    assert vegan.load("run").critic.args["head"] == "projection"


@pytest.mark.parametrize("model", ["VECGAN", "GoldACGAN", "CcGAN", "WassersteinCGAN"])
@pytest.mark.parametrize("data", ["Synthetic --data.law gaussians", "ImageFolder --data.path pics"])
def test_a_new_run_starts_from_a_trained_model(model, data, here):
    shaded_folder(here / "pics", 5)
    vegan_command(f"fit --model {model} --data {data} --trainer.max_steps 2 --run_dir first")
    vegan_command("fit --config first/config.yaml --init_from first --model.lr 0 --run_dir second")
    first, second = (vegan.load(run).generator for run in ("first", "second"))
    torch.testing.assert_close(first.state_dict(), second.state_dict())


def test_a_run_that_went_on_with_other_rows_resumes(days_run, here):
    days_frame(seed=1).to_csv("t.csv", index=False)
    line = f"fit --config {days_run}/config.yaml --data.path t.csv --init_from {days_run}"
    assert "another generator" in refusal(f"{line} --model.generator_args.width 16")
    vegan_command(f"{line} --trainer.max_steps 2 --run_dir run")
    resume = "fit --config run/config.yaml --ckpt_path last"
    assert "another kind" in refusal(f"{resume} --data.periods '{{temp: 9}}'")
    assert "cannot change" in refusal(f"{resume} --data.ignore [date,load]")
    vegan_command(f"{resume} --model.rejection true")
    assert vegan.load("run").rejector


def test_a_longer_length_is_recorded_before_the_run_goes_on(here):
    vegan_command(f"{GAUSSIANS} --run_dir run --trainer.callbacks {__name__}.Interrupt")
    Interrupt.armed = True
    resume = "fit --config run/config.yaml --ckpt_path last"
    assert "power cut" in refusal(f"{resume} --trainer.max_steps 20")
    vegan_command(resume)
    assert torch.load("run/checkpoints/last.ckpt")["global_step"] == 20


def test_a_refused_option_leaves_the_run_resumable(here):
    vegan_command("fit --data Synthetic --trainer.max_steps 2 --run_dir run")
    resume = "fit --config run/config.yaml --ckpt_path last --trainer.max_steps 3"
    assert "no effect" in refusal(f"{resume} --model.critic_lr 0.1")
    vegan_command(resume)
    assert torch.load("run/checkpoints/last.ckpt")["global_step"] == 3


def test_changing_one_option_keeps_the_rest_of_the_saved_recipe(here):
    vegan_command(f"{GAUSSIANS} --model.lr 7e-5 --run_dir first")
    more = "--ckpt_path first/checkpoints/last.ckpt --trainer.max_steps 4 --model.beta 1"
    vegan_command(f"{GAUSSIANS} {more} --run_dir second")
    assert torch.load("second/checkpoints/last.ckpt")["vegan"]["recipe"]["lr"] == 7e-5


def test_a_run_that_is_still_alive_cannot_be_resumed(days_run, here):
    shutil.copytree(days_run, "run")
    resume = "fit --config run/config.yaml --ckpt_path last"
    with RunFolder(here / "run").in_use((here / "run/config.yaml").read_text(), resumed=True):
        assert "still running" in refusal(resume)
    vegan_command(resume)
    assert not (here / "run/.lock").exists()
