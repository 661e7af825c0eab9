import dataclasses
import math

import pytest
import torch

import vegan
from tests.helpers import fit_table, same_weights
from vegan import GoldACGAN, InputError, Synthetic
from vegan.callbacks import ActiveLearning, CapacityCurve
from vegan.data.laws import SixGaussians
from vegan.maths.seeds import seeded
from vegan.models.rejectors import fit_class_rejector
from vegan.nets.class_critic import ClassCritic
from vegan.nets.generator import Generator
from vegan.sampling.queries import choose_queries

LAW, SKEW = SixGaussians(), torch.tensor([0.7, 0.2, 0.1])


class Skewed(Generator):
    """The true modes, in the wrong shares."""

    def __init__(self, layout):
        super().__init__(layout, latent=3)

    def forward(self, noise, labels):
        modes = torch.bucketize(torch.special.ndtr(noise[:, 2]), SKEW.cumsum(0)[:2])
        return LAW.centres[labels[:, 0].long(), modes] + noise[:, :2] * LAW.SPREAD / LAW.SCALE


def log_density(outputs, shares):
    squares = torch.cdist(outputs, LAW.centres[0]).square()
    return (shares.log() - squares / (2 * (LAW.SPREAD / LAW.SCALE) ** 2)).logsumexp(1)


def mode_shares(outputs):
    return torch.cdist(outputs, LAW.centres[0]).argmin(1).bincount() / len(outputs)


def fit_gaussians(steps=20, callbacks=(), labelled=None, **options):
    model, data = GoldACGAN(**options), Synthetic("gaussians", labelled=labelled)
    fit_table(data, steps=steps, model=model, trainer={"callbacks": list(callbacks)})
    return model


@pytest.fixture(scope="module", params=["acgan", "projection", "2k"])
def skewed(request):
    """The skewed generator, with a critic trained against it."""
    with seeded(0):
        data, layout = Synthetic("gaussians", rows=4000, batch_size=256), LAW.schema.layout
        model, critic = (
            vegan.Sampler(LAW.schema, Skewed(layout), None),
            ClassCritic(layout, request.param),
        )
        for _ in range(3):
            model = fit_class_rejector(model, critic, data.prepared, 0.1, steps=200)
            critic = model.rejector.critic.requires_grad_()
    return model


def test_gold_tracks_the_true_gap_of_log_densities(skewed):
    outputs = skewed.draw_classes(2000)[0]
    truth = log_density(outputs, torch.ones(3) / 3) - log_density(outputs, SKEW)
    estimate = skewed.rejector.gold(outputs, torch.zeros(2000).long()).total
    assert torch.stack([truth, estimate]).corrcoef()[0, 1] > 0.9
    assert (estimate - truth).abs().mean() < 0.2


def test_rejection_moves_a_skewed_generator_towards_the_truth(skewed):
    before, after = (mode_shares(skewed.draw_classes(3000, 0, level)[0]) for level in (None, 0.7))
    assert (after - 1 / 3).abs().sum() < 0.7 * (before - 1 / 3).abs().sum()
    assert 0.2 < skewed.acceptance < 0.7


def test_a_rejected_draw_does_not_depend_on_the_other_conditions(skewed):
    a, b = (skewed.sample({"label": [other, 1]}, 50, rejection=0.5)[50:] for other in (0, 1))
    assert a.equals(b)


def test_rejection_stops_if_almost_nothing_passes():
    model = fit_gaussians(5).sampler()
    model.rejector.quantiles += 30
    with pytest.raises(InputError, match="almost nothing passes"):
        model.sample(n=10, rejection=0.5)


def test_rejection_works_from_the_file_alone(tmp_path):
    model = fit_gaussians(head="acgan").sampler()
    model.save(tmp_path)
    draws = vegan.load(tmp_path).sample(n=7, rejection=0.3)
    assert draws.label.tolist() == [0] * 7 + [1] * 7
    assert draws.equals(model.sample(n=7, rejection=0.3))
    with pytest.raises(InputError, match=r"--model\.rejection"):
        dataclasses.replace(model, rejector=None).sample(rejection=0.3)


def test_beta_zero_is_the_baseline_and_reweighting_starts_when_asked():
    never, zero, late = (
        fit_gaussians(beta=beta, reweight_from=start)
        for beta, start in ((1, 1), (0, 0.5), (1, 0.9))
    )
    assert same_weights(zero.critic, never.critic)
    assert not same_weights(late.critic, never.critic)


def test_the_default_learns_the_six_gaussians():
    outputs = fit_gaussians(700).sampler().draw_classes(2000)[0]
    assert mode_shares(outputs).tolist() == pytest.approx([1 / 3] * 3, abs=0.08)
    assert (torch.cdist(outputs, LAW.centres[0]).amin(1) < 0.75).float().mean() > 0.7


def test_a_table_may_lack_most_labels(days):
    days["calls"] = (days.kind == "work").astype(int).where(days.index < 40)
    model = fit_table(days, "calls", outputs=["load", "sky"], model=GoldACGAN())
    assert model.sample(n=2).calls.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("by", ["gold", "entropy"])
def test_queries_are_the_top_k(by):
    critic, outputs = ClassCritic(LAW.schema.layout, "acgan").eval(), torch.randn(600, 2)
    scores = critic(outputs)
    entropy = torch.distributions.Categorical(logits=scores[:, 1:]).entropy()
    expected = entropy + scores[:, 0] * (by == "gold")
    assert (
        choose_queries(critic, outputs, 5, by)[1].tolist()
        == expected.argsort(descending=True)[:5].tolist()
    )


def test_queries_by_class_are_the_top_of_each_predicted_class():
    critic, outputs = ClassCritic(LAW.schema.layout, "acgan").eval(), 30 * torch.randn(600, 2)
    ranked = choose_queries(critic, outputs, 600, "gold")[1]
    classes = critic(outputs[ranked])[:, 1:].argmax(1)
    expected = torch.cat([ranked[classes == 0][:2], ranked[classes == 1][:2]])
    assert set(choose_queries(critic, outputs, 4, "gold-by-class")[1].tolist()) == set(
        expected.tolist()
    )


@pytest.mark.parametrize("query", ["gold", "entropy", "random"])
def test_active_learning_reveals_k_labels_a_round(query, monkeypatch):
    restarts = []
    monkeypatch.setattr(
        GoldACGAN, "restart_critic", lambda self, _: restarts.append(self.global_step)
    )
    active = ActiveLearning(rounds=3, k=2, query=query, looks=2, capacity_steps=5)
    model = fit_gaussians(13, [active], labelled=4)
    assert model.data.known.sum() == 4 + 2 * 2
    assert not model.data.known[active.held].any()
    assert (restarts, model.global_step) == ([4, 8], 12)


def test_a_round_ends_at_its_best_state(monkeypatch):
    seen, capacities = [], iter([10, 90, 20, math.nan])

    def capacity(sampler, *_):
        seen.append(sampler.generator)
        return next(capacities)

    monkeypatch.setattr("vegan.callbacks.active.drawn_capacity", capacity)
    model = fit_gaussians(6, [ActiveLearning(rounds=1, looks=3)], labelled=4)
    assert same_weights(model.sampler().generator, seen[1])
    assert not same_weights(seen[1], seen[2])


def test_restarting_keeps_the_generator_and_resets_the_rest():
    model, again = fit_gaussians(3), fit_gaussians(3)
    model.restart_critic(1)
    assert same_weights(model.generator, again.generator)
    assert not same_weights(model.critic, again.critic)
    assert not any(optimizer.state for optimizer in model.trainer.optimizers)


def test_measuring_capacity_leaves_the_run_untouched():
    curve = CapacityCurve(points=3, steps=100)
    assert same_weights(fit_gaussians(9, [curve]).generator, fit_gaussians(9).generator)
    assert curve.real > 95
