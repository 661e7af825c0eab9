"""Tables and images with the quirks of real ones, through the commands."""

import json

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import vegan
from tests.helpers import days_frame, fit_table, refusal, vegan_command
from tests.pictures import shaded_folder


def european(frame, path):
    text = frame.to_csv(sep=";", decimal=",", lineterminator="\n").replace("\n", ";;\r\n")
    path.write_text(f"Días;;\r\n\r\n{text};;;\r\n", "cp1252", newline="")


FORMS = {
    "a.csv": european,
    "a.txt": lambda frame, path: frame.rename(columns=str.upper).to_csv(
        path, sep="\t", encoding="utf-16", index=False
    ),
    "a.xlsx": lambda frame, path: frame.to_excel(path, startrow=1),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_table_and_the_conditions_give_the_clean_files_draws(name, here):
    days = days_frame(60).round(3).assign(date=lambda frame: pd.to_datetime(frame.date))
    days.loc[3, "load"] = np.nan
    days.to_csv("clean.csv", index=False)
    FORMS[name](days, here / name)
    draws = []
    for file in ("clean.csv", name):
        vegan_command(
            f"fit --data Table --data.path {file} --data.labels [date,temp] "
            f"--trainer.max_steps 3 --run_dir {file}.run"
        )
        vegan_command(f"sample {file}.run --conditions {file} --out {file}.parquet")
        draws.append(pd.read_parquet(f"{file}.parquet").iloc[:, -5:].to_numpy().tolist())
    assert draws[0] == draws[1]


def test_a_sensor_log_with_sentinels_holes_and_day_first_dates(here):
    rng = np.random.default_rng(0)
    lines = ["Date;Time;CO;NOx;T;;,,"]
    for hour, when in enumerate(pd.date_range("2004-03-10", periods=300, freq="h")):
        co = "-200,0" if hour % 5 == 0 else f"{rng.uniform(1, 4):.1f}".replace(".", ",")
        nox, temperature = -200 if hour % 7 == 0 else rng.integers(90, 200), hour % 17
        lines += [f"{when:%d/%m/%Y;%H.%M.%S};{co};{nox};{-200 if hour < 3 else temperature};;,"]
    (here / "log.csv").write_text("\r\n".join([*lines, ";;;;;;,,", ";;;;;;,,"]))
    fit = "fit --data Table --data.path log.csv --data.labels [Date,Time,T] --trainer.max_steps 20"
    assert "--data.missing -200" in refusal(f"{fit} --run_dir blind")
    vegan_command(f"{fit} --data.missing -200 --data.split_by Date --run_dir run")
    vegan_command("test --run_dir run")
    metrics = json.loads((here / "run/metrics.json").read_text())
    assert "3 lack a label and 8 have no output at all" in metrics["scored"]
    assert 0.7 < metrics["coverage90"] <= 1
    labels = "--label Date=01/04/2004 --label Time=07:30 --label T=3"
    vegan_command(f"sample run {labels} --n 99 --out d.csv")
    draws = pd.read_csv("d.csv")
    assert draws.CO.between(0, 6).all()
    assert draws.NOx.dtype == "int64"


@pytest.mark.parametrize("rows", [20, 600])
def test_awkward_columns_come_back_in_their_own_form(rows, here):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "x": rng.normal(size=rows),
            "constant": 7.5,
            "tiny": rng.uniform(1, 2, rows) * 1e-12,
            "huge": 1e12 + rng.normal(size=rows),
            "zeros": rng.exponential(size=rows) * (rng.random(rows) < 0.3),
            "heavy": rng.pareto(1, rows),
            "rare": ["odd", *["usual"] * (rows - 1)],
            "code": rng.choice(["007", "042"], rows),
        }
    ).assign(twin=lambda frame: frame.heavy)
    frame.to_csv("t.csv", index=False)
    draws = fit_table("t.csv", "x", 150).sample(frame[["x"]], 2000 // rows)
    assert (draws.constant == 7.5).all()
    assert draws.tiny.mean() == pytest.approx(1.5e-12, rel=0.1, abs=0)
    assert (draws.huge - 1e12).std() == pytest.approx(1, abs=0.5)
    assert (draws.zeros == 0).mean() == pytest.approx(
        (frame.zeros == 0).mean(), abs=5 / rows + 0.07
    )
    assert draws.heavy.min() >= 0
    assert draws.heavy.median() == pytest.approx(frame.heavy.median(), rel=0.6)
    assert (draws.twin - draws.heavy).abs().mean() < 0.05 * draws.heavy.std()
    assert (draws.rare == "usual").mean() > 0.8
    assert set(draws.code) == {"007", "042"}


def test_an_image_list_as_people_save_it(here):
    files = sorted(shaded_folder(here / "pictures", 2).rglob("*.png"))
    listed = pd.DataFrame({"file": files, "width": np.arange(6) / 4})
    listed.to_csv("clean.csv", index=False)
    listed.file = [str(file.relative_to(here)).replace("/", "\\") for file in files]
    clean = vegan.ImageFolder("clean.csv").source.rows
    for name, write in FORMS.items():
        write(listed, here / name)
        rows = vegan.ImageFolder(name).source.rows
        assert rows.outputs.equal(clean.outputs)
        assert rows.labels.equal(clean.labels)


def test_every_kind_of_image_file_gives_the_same_picture(here):
    upright = Image.fromarray(np.repeat([0, 102], 200).astype(np.uint8).reshape(20, 20))
    (here / "all/a").mkdir(parents=True)
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90).save("all/a/turned.JPG", exif=exif, quality=100)
    upright.convert("CMYK").save("all/a/cmyk.tif")
    upright.convert("P").save("all/a/palette.GIF")
    upright.convert("RGBA").save("all/a/alpha.png")
    Image.fromarray(np.asarray(upright).astype(np.uint16) * 257).save("all/a/deep.png")
    for stray in ("Thumbs.db", "._alpha.png", "notes.txt"):
        (here / "all/a" / stray).write_text("not an image")
    images = vegan.ImageFolder("all").source.rows.outputs
    assert images.shape == (5, 1, 20, 20)
    assert np.abs(images.numpy().astype(int) - np.asarray(upright)).max() <= 2
