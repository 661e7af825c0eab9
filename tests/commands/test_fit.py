import subprocess
import sys

import pandas as pd
import pytest

import vegan
from tests.helpers import refusal, same_weights, vegan_command

FIT = "fit --data Table --data.path t.csv --trainer.max_steps 30 --run_dir run"


def test_the_command_and_python_give_one_model(days_run, days_model):
    assert same_weights(vegan.load(days_run).generator, days_model.generator)


def test_a_run_holds_its_config_checkpoint_and_csv_logs(days_run):
    assert (days_run / "config.yaml").is_file()
    assert (days_run / "checkpoints/last.ckpt").is_file()
    logs = pd.read_csv(days_run / "logs/version_0/metrics.csv")
    assert {"loss/generator", "val/score"} <= set(logs)


def whole_process(line):
    """Libraries may still print as the interpreter exits."""
    command = [sys.executable, "-m", "vegan", *line.split()]
    return subprocess.run(command, capture_output=True, text=True, check=True)


def test_the_console_is_quiet_and_says_what_to_type_next(days, here):
    days.to_parquet("t.parquet")
    done = whole_process(FIT.replace("csv", "parquet") + " --data.labels temp --data.ignore date")
    assert done.stdout == "Saved run/model.safetensors. Next: vegan test --run_dir run\n"
    assert "30/30" in done.stderr
    assert all(line.startswith("Fitting") for line in done.stderr.splitlines() if line)
    for line in ("test --run_dir run", "sample run --label temp=9 --out d.csv"):
        done = whole_process(line)
        assert done.stdout.splitlines()[-1].startswith("Wrote")
        assert done.stderr == ""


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
        (
            "x,y\n1,NA\nNA,2\n",
            "x --data.outputs y",
            "t.csv: no row is left to use: 1 lack a label and 1 have no",
        ),
        ("x,y\n1,2\n2,inf\n3,4\n", "x", "t.csv: column 'y': data row 2 is infinite"),
        ("x,y\n1,2\n2,two\n3,4\n", "x", "t.csv: column 'y': data row 2 has the text 'two'"),
        (
            "x,id\n" + "".join(f"1,u{i}\n" for i in range(99)),
            "x",
            "t.csv: column 'id': looks like an ID",
        ),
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


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--model.lr -1", "lr cannot be"),
        ("--trainer.precision 64-true", "precision"),
        ("--trainer.strategy ddp_fork", "strategy is ddp"),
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
