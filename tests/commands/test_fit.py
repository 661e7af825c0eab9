import shutil
import subprocess
import sys

import lightning
import pandas as pd
import pytest

import vegan
from tests.helpers import days_frame, fit_table, refusal, same_weights, vegan_command

FIT = "fit --data Table --data.path t.csv --trainer.max_steps 30 --run_dir run"


class Interrupt(lightning.Callback):
    """Stands in for a crash, once."""

    armed = False

    def on_train_batch_start(self, trainer, *_):
        if Interrupt.armed and trainer.global_step == 17:
            Interrupt.armed = False
            raise OSError("power cut")


def test_the_command_and_python_give_one_model(days_run, days_model):
    assert same_weights(vegan.load(days_run).generator, days_model.generator)


def test_a_run_holds_its_config_checkpoint_and_csv_logs(days_run):
    assert (days_run / "config.yaml").is_file()
    assert (days_run / "checkpoints/last.ckpt").is_file()
    logs = pd.read_csv(days_run / "logs/version_0/metrics.csv")
    assert {"loss/generator", "val/score", "val/bandwidth"} <= set(logs)


def test_the_console_is_quiet_and_says_what_to_type_next(days, here):
    days.to_parquet("t.parquet")
    line = FIT.replace("csv", "parquet") + " --data.labels temp --data.ignore date"
    done = subprocess.run(
        [sys.executable, "-m", "vegan", *line.split()], capture_output=True, text=True
    )
    assert done.stdout == "Saved run/model.safetensors. Next: vegan test --run_dir run\n"
    assert "30/30" in done.stderr
    assert all(line.startswith("Fitting") for line in done.stderr.splitlines() if line)


def test_a_run_never_overwrites_another(days_run):
    before = (days_run / "model.safetensors").read_bytes()
    assert "never overwrites" in refusal(
        f"fit --config {days_run}/config.yaml --run_dir {days_run}"
    )
    assert (days_run / "model.safetensors").read_bytes() == before


@pytest.mark.parametrize(
    ("typed", "names"),
    [
        ("2020", ["2020"]),
        ("no", ["no"]),
        ("[1e3]", ["1e3"]),
        ("[2020, no, 1.50]", ["2020", "no", "1.50"]),
    ],
)
def test_names_stay_names(typed, names, days, here):
    pd.DataFrame({"2020": days.temp, "no": days.calls, "1.50": days.rain, "1e3": days.load}).to_csv(
        "t.csv", index=False
    )
    vegan_command(f"{FIT} --data.labels '{typed}' --data.periods '{{{names[0]}: 7}}'")
    vegan_command("fit --config run/config.yaml")
    assert vegan.load("runs/1").schema.label_names == names
    assert vegan.load("runs/1").schema.labels[0].period == 7


@pytest.mark.parametrize(
    ("content", "labels", "cause"),
    [
        (None, "x", "t.csv: no such file"),
        ("", "x", "t.csv: the file is empty"),
        ("temp,y\n1,2\n", "tmep", "t.csv: there is no column 'tmep'; did you mean 'temp'?"),
        ("x,y\n1,2\n2,NA\n3,4\n", "x", "t.csv: column 'y': 1 of 3 values are missing"),
        ("x,y\n1,2\n2,inf\n3,4\n", "x", "t.csv: column 'y': data row 2 is infinite"),
        ("x,y\n1,2\n2,two\n3,4\n", "x", "t.csv: column 'y': data row 2 has the text 'two'"),
        ("x,id\n" + "".join(f"1,u{i}\n" for i in range(99)), "x", "t.csv: column 'id': has 99"),
        ("x,y\n1,2\n", "x", "t.csv: at least 3 rows"),
        ("x,y\n1,2\n", "x --data.batch_size 0", "batch_size must be at least 2"),
        ("x,y\n1,2\n", "x --data.nonsense 0", "nonsense"),
    ],
)
def test_bad_input_gets_one_line_and_no_folder(content, labels, cause, here):
    if content is not None:
        (here / "t.csv").write_text(content)
    assert cause in refusal(f"{FIT} --data.labels {labels}")
    assert not (here / "run").exists()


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
    line = "fit --model GoldACGAN --data Synthetic --data.law gaussians --trainer.max_steps 3"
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


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model.lr -1", "lr cannot be"),
        ("--trainer.precision 64-true", "precision"),
        ("--trainer.max_steps 0", "untrained"),
        ("--trainer.gradient_clip_algorithm nrom", "clipping"),
        ("--trainer.callbacks TruthCurve", "needs a known law"),
        ("--init_from RUN --data.labels rain", "the model's labels are"),
        ("--ckpt_path RUN/checkpoints/last.ckpt --model.generator_args.width 8", "other networks"),
    ],
)
def test_bad_options_leave_the_folder_free(options, cause, days_run, here):
    options = options.replace("RUN", str(days_run))
    assert cause in refusal(f"fit --config {days_run}/config.yaml {options} --run_dir run")
    assert not list(here.glob("run/*"))
