import json

import numpy as np
import pandas as pd
import pytest
import torch

import vegan
from tests.helpers import fit_table, orders_frame, refusal, vegan_command
from tests.pictures import shaded_folder
from vegan.maths.pixels import as_bytes


def run(path, noise, labels):
    onnxruntime = pytest.importorskip("onnxruntime", reason="it has no build for Python 3.15")
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    assert session.get_inputs()[0].shape[1] == noise.shape[1]
    schema = json.loads(session.get_modelmeta().custom_metadata_map["vegan"])
    return session.run(None, {"noise": noise.numpy(), "labels": np.array(labels, float)})[0], schema


def test_a_table_model_gives_torchs_values_in_the_columns_own_units(days, here):
    days["hour"] = np.arange(len(days)) % 24
    days["big"] = 1e9 + 0.123 + days.pop("load") / 100 + np.random.default_rng(0).pareto(0.7, 400)
    days.insert(3, "load", days.pop("big"))
    model = fit_table(days, ["temp", "kind", "hour"], periods={"hour": 24}, ignore="date")
    model.save("model.safetensors")
    vegan_command("export model.safetensors --out model.onnx")
    given = days[:200].assign(hour=days.hour - 30.5)
    noise = torch.randn(200, model.generator.latent + 1)
    noise[:, -1] = torch.tensor([-1, -0.3, 0.3, 1]).repeat_interleave(50)  # a block a member
    labels = np.stack([given.temp, given.kind == "work", given.hour], 1)
    values, schema = run("model.onnx", noise, labels)

    encoded = model.generator(noise[:, :-1], model.schema.encode_labels(given))
    expected = model.schema.table.decode(encoded)
    assert [column["fields"]["name"] for column in schema["outputs"]] == list(expected)
    assert model.schema.outputs[0].unit
    numbers = expected[["load", "calls", "rain"]] - [1e9, 0, 0]
    np.testing.assert_allclose(
        values[:, :3] - [1e9, 0, 0], numbers, 5e-4, 1e-4
    )  # tails grow as a fifth power
    assert (values[:, 2] == 0).tolist() == (expected.rain == 0).tolist()
    skies = np.array(schema["outputs"][3]["fields"]["values"])
    assert skies[values[:, 3].astype(int)].tolist() == expected.sky.tolist()
    assert b"generator.py" not in (here / "model.onnx").read_bytes()


@pytest.mark.parametrize("channels", [1, 3])
def test_an_image_model_gives_torchs_pixels(channels, here):
    data = vegan.ImageFolder(shaded_folder(here / "shades"), channels=channels)
    model = fit_table(data, steps=3, model=vegan.GoldACGAN())
    model.export("model.onnx")
    noise, labels = torch.randn(5, model.generator.latent + 1), torch.arange(5.0)[:, None] % 3
    expected = as_bytes(model.generator(noise[:, :-1], labels)).permute(0, 2, 3, 1).numpy()
    pixels, _ = run("model.onnx", noise, labels.tolist())
    assert pixels.dtype == np.uint8
    assert pixels.astype(int) == pytest.approx(expected.astype(int), abs=1)


def test_export_never_replaces_the_model(days_run):
    assert ".onnx" in refusal(f"export {days_run} --out {days_run}/model.safetensors")


def test_a_graph_without_labels_keeps_the_relations_and_the_blanks(here):
    real = orders_frame()[["order", "home", "start", "end", "qty", "unit", "net", "paid", "rent"]]
    model = fit_table(real, steps=30)
    model.export("model.onnx")
    noise = torch.randn(500, 4 * model.generator.latent + 1)
    drawn = pd.DataFrame(run("model.onnx", noise, np.zeros((500, 0)))[0], columns=list(real))
    assert drawn.eval("abs(net - qty * unit) < 0.006 and end >= start and paid <= net").all()
    assert drawn.rent.isna().equals(drawn.home == 0)
    assert pd.to_datetime(drawn.start, unit="s").dt.day_of_week.max() == 4
    assert drawn.unit.median() == pytest.approx(real.unit.median(), rel=0.1)
