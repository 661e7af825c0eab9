import json
import sys

import pandas as pd
import pytest
import safetensors
import safetensors.torch
import torch

import vegan
from tests.helpers import fit_table
from vegan.nets.generator import Generator

WEEK = pd.DataFrame(
    {"id": ["b", "a", "c"], "temp": [5.0, 15, 25], "kind": ["work", "rest", "work"]}
)


class Own(Generator):
    def __init__(self, layout, latent=3):
        super().__init__(layout, latent)
        self.linear = torch.nn.Linear(latent + layout.labels.width, layout.size)

    def forward(self, noise, labels):
        return self.linear(torch.cat([noise, self.layout.labels.features(labels)], 1))


def rewrite(path, change):
    with safetensors.safe_open(path, "pt") as file:
        description = json.loads(file.metadata()["vegan"])
    change(description)
    tensors = safetensors.torch.load(path.read_bytes())
    safetensors.torch.save_file(tensors, path, {"vegan": json.dumps(description)})


@pytest.mark.parametrize("n", [1, 7, 5000])
def test_exactly_n_draws_for_each_condition_in_order(days_model, n):
    draws = days_model.sample(WEEK, n)
    assert list(draws) == ["id", "temp", "kind", "load", "calls", "rain", "sky"]
    assert draws.id.tolist() == ["b"] * n + ["a"] * n + ["c"] * n
    assert draws.load.nunique() > 0.99 * 3 * n


def test_one_seed_gives_the_same_draws_from_the_file_alone(days_model, tmp_path):
    days_model.save(tmp_path / "m.safetensors")
    loaded = vegan.load(tmp_path / "m.safetensors")
    assert loaded.sample(WEEK, 5, seed=3).equals(days_model.sample(WEEK, 5, seed=3))
    assert not loaded.sample(WEEK, 5, seed=4).equals(days_model.sample(WEEK, 5, seed=3))


def test_draws_do_not_depend_on_the_other_conditions(days_model):
    other = WEEK.assign(temp=[0, 15, 1])
    assert days_model.sample(WEEK, 5).load[5:10].equals(days_model.sample(other, 5).load[5:10])


def test_quantiles_are_those_of_the_draws(days_model):
    bands = days_model.quantiles(WEEK, [0.1, 0.9], n=4000)
    expected = days_model.sample(WEEK, 4000).groupby("id", sort=False).load.quantile([0.1, 0.9])
    assert bands["quantile"].tolist() == [0.1, 0.9] * 3
    assert bands.load.tolist() == pytest.approx(expected.tolist(), abs=6)
    assert bands.calls.dtype == "int64"


def test_a_condition_out_of_range_is_drawn_and_reported(days_model, days, caplog):
    days_model.sample(days[["temp", "kind"]])
    assert not caplog.text
    assert len(days_model.sample({"temp": 80, "kind": "work"}, 3)) == 3
    assert "'temp' outside the training range" in caplog.text


def test_outputs_among_the_conditions_are_kept_beside_the_draws(days_model, days):
    draws = days_model.sample(days[:4])
    assert draws.load_given.equals(days.load[:4])
    assert not draws.load.equals(days.load[:4])


def test_a_users_generator_opens_only_when_named(days, tmp_path):
    model = vegan.VECGAN(generator=f"{__name__}.Own")
    fitted = fit_table(days, "temp", outputs="load", model=model)
    fitted.save(tmp_path)
    with pytest.raises(vegan.InputError, match="--generator"):
        vegan.load(tmp_path)
    assert vegan.load(tmp_path, generator=Own).sample(WEEK).equals(fitted.sample(WEEK))


def test_a_model_file_imports_nothing(days_model, here, monkeypatch):
    (here / "planted.py").write_text("class Net: ...")
    monkeypatch.syspath_prepend(here)
    days_model.save(here / "m")
    rewrite(here / "m", lambda description: description["generator"].update(name="planted.Net"))
    with pytest.raises(vegan.InputError, match="may not import"):
        vegan.load(here / "m")
    assert "planted" not in sys.modules


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-100]), "cut short"),
        (lambda path: rewrite(path, lambda d: d.update(format_version=99)), "upgrade vegan"),
        (lambda path: rewrite(path, lambda d: d.pop("schema")), "damaged"),
        (lambda path: safetensors.torch.save_file({}, path), "not written by vegan"),
    ],
)
def test_a_spoilt_file_gets_a_clear_error(days_model, tmp_path, spoil, cause):
    days_model.save(tmp_path / "m")
    spoil(tmp_path / "m")
    with pytest.raises(vegan.InputError, match=cause):
        vegan.load(tmp_path / "m")


def test_zeros_in_the_middle_of_a_model_file_are_noticed(days_model, tmp_path):
    days_model.save(path := tmp_path / "m.safetensors")
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 65_536] = bytes(65_536)
    path.write_bytes(content)
    with pytest.raises(vegan.InputError, match="checksum"):
        vegan.load(path)
