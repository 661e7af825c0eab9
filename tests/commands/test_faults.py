import json
import resource
import shutil
import subprocess
import sys
import zipfile
from contextlib import contextmanager
from pathlib import Path

import lightning
import numpy as np
import pandas as pd
import pytest
import safetensors.torch
import torch

import vegan
from tests.helpers import refusal, vegan_command
from tests.pictures import shaded_folder
from vegan.columns.codecs import Images
from vegan.io.model_file import read
from vegan.sampling.images import write_images

FIXTURES = Path(__file__).parents[1] / "fixtures"


class Poison(lightning.Callback):
    def on_train_batch_start(self, trainer, model, *_):
        if trainer.global_step == 25 and not trainer.ckpt_path:
            next(model.generator.parameters()).data.fill_(torch.nan)


@pytest.mark.parametrize("keep_best", ["true", "false"])
def test_a_run_that_breaks_keeps_its_last_good_state(keep_best, days_run, here):
    line = f"fit --config {days_run}/config.yaml --run_dir run --model.keep_best {keep_best}"
    assert "loss is nan" in refusal(f"{line} --trainer.callbacks {__name__}.Poison")
    assert not (here / "run/model.safetensors").exists()
    assert torch.load("run/checkpoints/last.ckpt")["global_step"] <= 25
    vegan_command("fit --config run/config.yaml --ckpt_path last --trainer.max_steps 30")
    assert vegan.load("run").sample({"temp": 3, "kind": "work"}).load.notna().all()


class Still(vegan.nets.generator.Generator):
    def __init__(self, layout):
        super().__init__(layout, latent=1)
        self.level = torch.nn.Parameter(torch.zeros(layout.shape))

    def forward(self, noise, labels):
        return self.level.expand(len(noise), *self.layout.shape)


@pytest.mark.parametrize("data", ["Synthetic", "ImageFolder --data.path pictures"])
def test_a_collapsed_model_is_called_collapsed(data, here, capsys):
    shaded_folder(here / "pictures")
    own = f"--model CcGAN --model.generator {__name__}.Still"
    vegan_command(f"fit {own} --data {data} --trainer.max_steps 2 --run_dir run")
    assert "has collapsed" in capsys.readouterr().err
    vegan_command("test --run_dir run --judge.capacity_steps 2")
    assert "has collapsed" in (here / "run/report.html").read_text()


@contextmanager
def full_disk(room):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "logs" not in path.parts)
    return {path: path.read_bytes() for path in files}


@pytest.mark.parametrize(
    "line",
    [
        "sample run --label temp=3 --label kind=work --n 9999 --out run/draws.csv",
        "sample run --label temp=3 --label kind=work --n 9999 --out run/draws.parquet",
        f"sample {FIXTURES}/format1/images.safetensors --n 200 --out run/draws.npz",
        "test --run_dir run",
        "fit --config run/config.yaml --ckpt_path last --trainer.max_steps 152",
        "fit --config run/config.yaml --run_dir run/new",
    ],
)
def test_a_full_disk_harms_nothing(line, days_run, here, capfd):
    shutil.copytree(days_run, "run")
    for name in ("draws.csv", "draws.parquet", "draws.npz", "report.html"):
        (here / "run" / name).write_text("earlier")
    before = contents(here)
    before.pop(here / "run/config.yaml")  # a resumed run records its options first
    with capfd.disabled(), full_disk(50_000):
        message = refusal(line)
    assert "too large" in message
    assert {k: v for k, v in contents(here).items() if k != here / "run/config.yaml"} == before


def test_a_folder_that_cannot_be_written_gets_one_line(days_run):
    assert "/proc/none" in refusal(f"fit --config {days_run}/config.yaml --run_dir /proc/none")


def tampered(path, source, change):
    description, tensors = read(FIXTURES / source)
    change(description)
    safetensors.torch.save_file(tensors, path, {"vegan": json.dumps(description)})
    return f"sample {path} --label temp=1 --label kind=work --out d.csv"


def test_what_is_too_large_is_refused_under_a_cap_on_memory_and_time(days_run, here):
    def option(**args):
        return lambda description: description["generator"]["args"].update(args)

    table, images = "format1/table.safetensors", "format1/images.safetensors"
    (here / "wide.csv").write_text(
        ",".join(f"c{n}" for n in range(6000)) + "\n" + "1," * 5999 + "1"
    )
    (here / "long.csv").write_bytes(b"temp,kind\n" + b"1,a\n" * 99 + b"\n" * 50_000_001)
    pd.DataFrame({"temp": np.zeros(50_000_001, bool)}).to_parquet("long.parquet")
    lines = [
        tampered("wide", table, option(width=16_000)),
        tampered("many", table, option(members=250, width=4000)),
        tampered("hollow", images, option(width=0, latent=10**10)),
        tampered("vast", images, lambda d: d["schema"].update(image=[1, 10**5, 10**5])),
        tampered("deep", images, lambda d: d["schema"].update(image=[10**9, 16, 16])),
        *(
            f"sample {days_run} --conditions {name} --out d.csv"
            for name in ("wide.csv", "long.csv", "long.parquet")
        ),
    ]
    script = f"""
import resource, vegan.cli.sample
from tests.helpers import refusal
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**31, -1))
for line in {lines}:
    print(refusal(line))
"""
    root = f"import sys; sys.path.insert(0, {str(FIXTURES.parents[1])!r})"
    done = subprocess.run(
        [sys.executable, "-c", root + script], capture_output=True, text=True, timeout=120
    )
    messages = done.stdout.splitlines()
    assert len(messages) == len(lines), done.stderr
    assert all("larger than" in each for each in messages[:5]), messages
    assert all("the limit is" in each for each in messages[5:]), messages


def test_too_many_categories_or_pixels(here):
    codes = pd.DataFrame({name: np.arange(2000) % 900 for name in "abcdefg"})
    with pytest.raises(vegan.InputError, match=r"5,400 numbers and categories.*5,000"):
        vegan.fit(codes, "a", categories=list("bcdefg"))
    (here / "pictures/a").mkdir(parents=True)
    (here / "pictures/a/vast.pgm").write_bytes(b"P5 12500 12500 255 ")
    assert "pixels" in refusal("fit --data ImageFolder --data.path pictures")


def test_a_name_cannot_lead_a_file_out_of_its_folder(here):
    drawn = Images(np.zeros((2, 16, 16, 1), np.uint8), pd.DataFrame({"../a": ["../..", "/tmp/x"]}))
    write_images(iter([drawn]), here / "in/out", 1, 2, "../a")
    assert len(list(here.rglob("*.png"))) == len(list(here.glob("in/out/*/*.png"))) == 2
    write_images(iter([drawn]), here / "a.npz", 1, 2, None)
    assert not any("/" in name for name in zipfile.ZipFile(here / "a.npz").namelist())


def test_a_large_folder_is_kept_on_disk_and_trains_alike(here, monkeypatch):
    shaded_folder(here / "pictures", 30)
    line = "fit --data ImageFolder --data.path pictures --trainer.max_steps 2 --run_dir"
    vegan_command(f"{line} held")
    monkeypatch.setattr("vegan.io.images.MAX_HELD_BYTES", 1000)
    vegan_command(f"{line} mapped")
    assert (vegan.load("held").sample().images == vegan.load("mapped").sample().images).all()
    images = vegan.ImageFolder("pictures").source.rows.outputs
    assert f"{images.data_ptr():x}-" in "".join(
        each for each in Path("/proc/self/maps").read_text().splitlines() if "(deleted)" in each
    )
