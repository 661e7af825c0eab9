"""The chain, on tables whose law is known."""

import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
import safetensors
import torch

import vegan
from tests.helpers import fit_table
from vegan import VECGAN, InputError
from vegan.testing import check_model

CHAIN = partial(VECGAN, generator="ChainGenerator")


def households(rows=1500, seed=0):
    rng = np.random.default_rng(seed)
    x, a = rng.random(rows), rng.normal(size=rows)
    home = np.where(rng.random(rows) < 0.2 + 0.6 * x, "own", "rent")
    return pd.DataFrame(
        {
            "x": x,
            "home": home,
            "rent": np.where(home == "own", np.nan, rng.normal(900, 100, rows).round()),
            "note": pd.Series(rng.choice(["pets", "smoker"], rows)).mask(rng.random(rows) < 0.4),
            "balance": np.where(rng.random(rows) < 0.5, 0, rng.normal(0, 300, rows)),
            "a": a,
            "bowl": a**2 + 0.1 * rng.normal(size=rows),
            "trend": 10 * x + rng.normal(size=rows),
        }
    )


@pytest.fixture(scope="module")
def model():
    return fit_table(households(), "x", 300, model=VECGAN(generator_args={"members": 1}))


pytestmark = pytest.mark.xdist_group("chain")


def test_it_meets_the_contract():
    check_model(CHAIN)


def test_spikes_shares_and_curves_are_learned(model):
    draws = model.sample({"x": 0.9}, 4000)
    assert (draws.balance == 0).mean() == pytest.approx(0.5, abs=0.06)
    assert (draws.home == "own").mean() == pytest.approx(0.74, abs=0.07)
    assert (draws.bowl - draws.a**2).abs().median() < 0.12  # 0.07 is perfect


def test_blanks_are_drawn_where_certain_and_otherwise_when_asked(model):
    usual, blank, whole = (
        model.sample({"x": 0.5}, 3000),
        model.sample({"x": 0.5}, 3000, blanks=True),
        model.sample(rows=3000),
    )
    for draws in (usual, blank, whole):
        assert draws.rent.isna().equals(draws.home == "own")
    shares = [each.note.isna().mean() for each in (usual, blank, whole)]
    assert shares == [0, pytest.approx(0.4, abs=0.06), pytest.approx(0.4, abs=0.05)]
    assert model.sample(rows=300, blanks=False).note.notna().all()


def test_a_range_is_kept_until_a_trend_leaves_it(model):
    real, whole = households(), model.sample(rows=20_000)
    for name in ("balance", "bowl", "trend"):
        assert whole[name].between(real[name].min(), real[name].max()).all()
    far = model.sample({"x": 3}, 1000)
    assert far.trend.mean() == pytest.approx(30, abs=1.5)
    assert (far.balance == 0).mean() > 0.4


def test_whole_rows_have_the_labels_real_mix():
    real = households()
    draws = fit_table(real[["x", "home", "a"]], ["x", "home"], 100).sample(rows=5000)
    assert draws.x.quantile([0.1, 0.9]).tolist() == pytest.approx([0.1, 0.9], abs=0.04)
    assert draws.x.corr(draws.home == "own") == pytest.approx(
        real.x.corr(real.home == "own"), abs=0.1
    )


def test_the_model_file_holds_no_rare_value(model, tmp_path):
    real = households()
    model.save(tmp_path)
    with safetensors.safe_open(tmp_path / "model.safetensors", "pt") as file:
        written = []
        json.loads(file.metadata()["vegan"], parse_float=lambda text: written.append(float(text)))
        knots = file.get_tensor("generator.drawn.values")
    rare = real[["x", "balance", "a", "bowl", "trend"]].to_numpy()
    assert not np.isin(written, rare[rare != 0]).any()
    encoded = model.schema.table.encode(real)
    for place, column in enumerate(model.schema.table.numbers):
        values, counts = encoded[:, place].unique(return_counts=True)
        if column.decimals is None:
            assert not torch.isin(knots[place], values[counts < 5]).any()
    assert vegan.load(tmp_path).sample(rows=50).equals(model.sample(rows=50))


def test_each_link_keeps_its_own_best_state():
    model = CHAIN()
    model.prepare(vegan.Table(households(200), "x"), seed=0)
    best, later = model.best.generator, model.generator
    for each in later.parameters():
        each.data += 0.1
    chosen = torch.arange(later.parts) % 3 == 0
    before = best.log_probabilities(
        *(rows := (model.data.source.rows.outputs, model.data.source.rows.labels))
    )
    best.take(later, chosen)
    expected = torch.where(chosen[:, None], later.log_probabilities(*rows), before)
    torch.testing.assert_close(best.log_probabilities(*rows), expected)


def test_a_link_finds_its_parent_among_more_columns_than_it_reads():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(400, 30))).add_prefix("y")
    frame["y29"] = frame.y3 + 0.1 * rng.normal(size=400)
    model = CHAIN(generator_args={"window": 20, "members": 1})
    assert (draws := fit_table(frame, steps=1, model=model).sample(rows=500)).y3.corr(
        draws.y29
    ) > 0.97


def smooth(curved=False, **columns):
    x, a, b = np.random.default_rng(0).normal(size=(3, 800))
    return pd.DataFrame({"x": x, "a": a + x, "b": (a**2 if curved else a) + 0.3 * b, **columns})


class Penalised(VECGAN):
    def generator_loss(self, batch, fake):
        return super().generator_loss(batch, fake) + fake.square().mean()


@pytest.mark.parametrize(
    ("frame", "make", "chosen"),
    [
        (smooth(), VECGAN, "EnsembleGenerator"),
        (smooth(curved=True), VECGAN, "ChainGenerator"),
        (smooth(word=["a", "b"] * 400), VECGAN, "ChainGenerator"),
        (smooth(rain=np.random.default_rng(1).normal(size=800).clip(0)), VECGAN, "ChainGenerator"),
        (smooth(curved=True), Penalised, "EnsembleGenerator"),
    ],
)
def test_the_default_chooses_its_generator(frame, make, chosen):
    assert fit_table(frame, "x", 1, model=make()).generator_config.name == chosen


def test_an_adversarial_model_refuses_the_chain():
    with pytest.raises(InputError, match="go together"):
        fit_table(smooth(), "x", model=vegan.CcGAN(generator="ChainGenerator"))


def test_rejection_keeps_the_relations_and_the_blanks():
    model = fit_table(households(400), "x", model=VECGAN(rejection=True))
    draws = model.sample(rows=500, rejection=0.2)
    assert draws.rent.isna().equals(draws.home == "own")
    assert 0.3 < model.acceptance < 1


def test_a_bandwidth_blurs_the_labels():
    frame = smooth().assign(side=lambda f: f.x > 0)
    sharp, blurred = (
        fit_table(frame, "x", 150, outputs="side", **options).sample({"x": 0.4}, 500).side.mean()
        for options in ({}, {"bandwidth": 1.0})
    )
    assert blurred < 0.85 < 0.95 < sharp
