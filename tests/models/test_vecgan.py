import numpy as np
import pandas as pd
import pytest
import torch

from tests.helpers import days_frame, fit_table
from vegan import VECGAN, Table
from vegan.data import Needs
from vegan.maths.label_space import LabelSpace
from vegan.maths.seeds import stream
from vegan.nets.exact_critic import ExactCritic
from vegan.nets.layout import Layout


@pytest.mark.parametrize("seed", [0, 1])
def test_two_branches_and_their_shares_are_recovered(seed):
    # Sides follow the golden-ratio sequence, so the rows hold the true shares at every label.
    # With random sides, the rows' own shares can miss by as much as the limit below.
    rng, x = np.random.default_rng(seed), np.linspace(0, 1, 3000)
    side = np.where((rng.random() + np.arange(3000) * 0.618034) % 1 < 0.2 + 0.6 * x, 1, -1)
    frame = pd.DataFrame({"x": x, "y": side * (1 + x) + rng.normal(0, 0.1, 3000)})
    model = fit_table(frame, "x", steps=-1, seed=seed)
    grid = np.linspace(0.1, 0.9, 9)
    shares = (model.sample({"x": grid}, n=4000).y > 0).to_numpy().reshape(9, -1).mean(1)
    assert np.abs(shares - (0.2 + 0.6 * grid)).mean() < 0.035
    on_a_branch = []
    for at in (0.15, 0.5, 0.85):
        draws = model.sample({"x": at}, n=4000).y
        assert draws[draws > 0].median() == pytest.approx(1 + at, abs=0.06)
        assert draws[draws < 0].median() == pytest.approx(-1 - at, abs=0.06)
        on_a_branch.append(((draws.abs() - 1 - at).abs() < 0.35).mean())
    # Over 16 runs this was 0.88 to 0.98, and one label's own share as low as 0.84.
    assert np.mean(on_a_branch) > 0.86


def test_mixed_outputs_follow_their_laws(days_model):
    hot, cold = (days_model.sample({"temp": temp, "kind": "work"}, 2000) for temp in (25, 5))
    assert hot.load.mean() == pytest.approx(1300, abs=40)
    assert (hot.sky == "clear").mean() > 0.75 > 0.35 > (cold.sky == "clear").mean()
    assert (hot.rain == 0).mean() == pytest.approx(0.5, abs=0.15)
    assert hot.calls.mean() == pytest.approx(2, abs=0.4)
    assert hot.calls.dtype == "int64"
    assert min(hot.calls.min(), hot.rain.min()) == 0


@pytest.mark.parametrize("rows", [3, 20])
def test_tables_smaller_than_a_batch_train(rows):
    model = fit_table(days_frame(rows), "temp", ignore="date")
    assert model.sample({"temp": 15}, 5).notna().all(axis=None)


@pytest.mark.parametrize(
    "options",
    [
        {"labels": "kind", "outputs": "sky"},
        {"labels": ["calls", "temp"], "categories": "calls", "outputs": "load", "kernel": "box"},
    ],
)
def test_other_mixes_of_columns_train(days, options):
    draws = fit_table(days, **options).sample(days[:2].drop(columns=options["outputs"]), 3)
    assert draws[options["outputs"]].notna().sum() == 6


def test_a_periodic_label_gives_the_same_draws_a_period_later(days):
    model = fit_table(days, "temp", outputs="load", periods={"temp": 24})
    assert model.sample({"temp": 1}, 5).load.equals(model.sample({"temp": 25}, 5).load)


@pytest.mark.parametrize("generator", ["EnsembleGenerator", "ChainGenerator"])
def test_a_member_never_depends_on_its_test_rows(days, generator):
    def trained(spoil):
        data = Table(days, "temp", outputs=["load", "rain"])
        data.read(seed=0)
        data.prepare(Needs(4, True, 128))
        data.source.rows.outputs[data.prepared.split.test[0]] += spoil
        model = fit_table(data, steps=80, model=VECGAN(generator=generator, patience=20))
        labels = torch.linspace(-2, 2, 50).repeat(4)[:, None]
        return model.generator.draw(labels, 5, stream("same")).chunk(4)

    clean, spoilt = trained(0), trained(5)
    assert clean[0].equal(spoilt[0])
    assert not clean[1].equal(spoilt[1])


def test_held_out_rows_stop_a_run_that_only_overfits():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 9)), columns=list("abcdefghy"))
    model = VECGAN(patience=50)
    sampler = fit_table(frame, list("abcdefgh"), steps=800, model=model)
    assert max(sampler.training["best_steps"]) < model.global_step < 800
    assert sampler.sample(frame[:50].drop(columns="y"), 20).y.std() > 0.8


def test_a_bandwidth_that_the_user_sets_is_kept(days):
    chosen, given = (VECGAN(generator="EnsembleGenerator") for _ in range(2))
    fit_table(days, "temp", ignore="date", model=chosen)
    fit_table(days, "temp", ignore="date", model=given, bandwidth=0.3)
    assert not chosen.critic.factor.equal(torch.ones(4, 1, 1))
    assert given.critic.factor.equal(torch.ones(4, 1, 1))


def test_the_axis_along_which_the_mean_moves_counts_for_more():
    critic = ExactCritic(Layout(LabelSpace((0,), (False,)), (16,)), axis_weight=0.5)
    along, across = torch.eye(16)[:2].view(2, 1, 1, 1, 16)
    plain = critic.norm(along)
    critic.score_axes(slope=along[0], root=torch.eye(16)[None] / 2)
    assert critic.norm(across) == plain
    assert critic.norm(along) == pytest.approx(plain + 0.5 * 2)
