from statistics import fmean

import lightning
import pytest
import torch

import vegan
from tests.helpers import fit_table
from tests.pictures import shaded_folder
from vegan import VECGAN, CcGAN, ImageFolder, Synthetic, WassersteinCGAN
from vegan.callbacks import StopAtTStar
from vegan.maths.bounds import t_star
from vegan.objectives.wasserstein import Wasserstein

PAPER = {"generator": "PaperGenerator", "critic": "BarronCritic", "critic_args": {"features": 32}}
LEARNED = {
    "spectral": WassersteinCGAN,
    "penalty": lambda: WassersteinCGAN(gradient_penalty=1),
    "soft": CcGAN,
    "hard": lambda: CcGAN("hard"),
}


@pytest.mark.parametrize("kind", LEARNED)
def test_each_baseline_learns_a_curve_that_its_linear_start_misses(kind, days):
    model = fit_table(days, ["temp", "kind"], 400, outputs="load", model=LEARNED[kind]())
    middle, hot = (model.sample({"temp": t, "kind": "rest"}, 500).load.mean() for t in (15, 27))
    assert hot - middle == pytest.approx(288, abs=140)


@pytest.mark.parametrize("kind", LEARNED)
def test_each_baseline_trains_on_images(kind, tmp_path):
    model = fit_table(ImageFolder(shaded_folder(tmp_path)), steps=80, model=LEARNED[kind]())
    dark, grey, light = model.sample(n=20).images.reshape(3, -1).mean(1)
    assert dark < grey < light


@pytest.mark.parametrize("labels", ["temp", ["temp", "kind"]])
def test_the_learned_critic_takes_one_label_or_several(labels, days, tmp_path):
    days["load"] = 900 + 20 * days.temp + 200 * (days.kind == "work")
    model = VECGAN(**PAPER, lr=5e-3, critic_lr=0.01)
    fit_table(days, labels, 150, outputs="load", model=model).save(tmp_path)
    asked = {"temp": [5, 25, 5, 25], "kind": ["rest", "rest", "work", "work"]}
    means = vegan.load(tmp_path).sample(asked, 500).load.to_numpy().reshape(4, -1).mean(1)
    expected = [1100, 1500] * 2 if labels == "temp" else [1000, 1400, 1200, 1600]
    assert means.tolist() == pytest.approx(expected, abs=80)


def test_the_critic_sees_perturbed_labels_and_the_generator_drawn_back_ones(monkeypatch):
    model, data, seen = VECGAN(**PAPER), Synthetic(), {}
    model.prepare(data)
    model.generator.register_forward_pre_hook(lambda _, given: seen.update(generator=given[1]))
    model.critic.register_forward_pre_hook(lambda _, given: seen.update(critic=given[1]))
    batch = next(iter(data.train_dataloader()))
    model.generator_loss(batch, model.draw(batch))
    assert seen["generator"].equal(batch.generator_labels)
    assert seen["critic"].equal(batch.auxiliary)


@pytest.mark.parametrize("penalty", [0, 10])
def test_the_baselines_losses_are_equation_5(penalty):
    """The critic is D(y, x) = x·(w·y), whose slope is |x|·‖w‖ wherever the penalty looks."""
    model, w = WassersteinCGAN(gradient_penalty=penalty), torch.tensor([1.0, -2, 0, 2])
    model.prepare(data := Synthetic(batch_size=16))
    model.critic.forward = lambda outputs, labels: labels[:, 0] * (outputs @ w)
    batch, fake = next(iter(data.train_dataloader())), torch.randn(16, 4)
    labels = batch.labels[:, 0].tolist()
    on_real, on_fake = (
        fmean(x * w.dot(y) for x, y in zip(labels, side, strict=True))
        for side in (batch.outputs, fake)
    )
    expected = on_fake - on_real + penalty * fmean(max(0, 3 * abs(x) - 1) ** 2 for x in labels)
    (objective,) = model.objectives
    assert type(objective) is Wasserstein
    assert objective.critic_loss(batch, fake).item() == pytest.approx(expected, rel=1e-4)
    assert objective.generator_loss(batch, fake).item() == pytest.approx(-on_fake, rel=1e-4)


def test_the_baseline_has_no_penalty():
    model = WassersteinCGAN(**PAPER)
    model.prepare(Synthetic())
    same = torch.rand(8, 4)
    assert model.critic.loss(same, same, torch.randn(8, 1)) == 0


def fit_to_t_star(callbacks, ckpt_path=None, **limits):
    model, data = VECGAN(keep_best=False), Synthetic(rows=256, batch_size=128)
    trainer = lightning.Trainer(
        callbacks=callbacks, logger=False, enable_progress_bar=False, accelerator="cpu", **limits
    )
    trainer.fit(model, data, ckpt_path=ckpt_path)
    return trainer


def test_t_star_stops_after_its_epochs_also_under_resume(here):
    first = fit_to_t_star([StopAtTStar(constant=2)], max_epochs=3)
    rest = fit_to_t_star(
        [StopAtTStar(constant=2)], first.checkpoint_callback.best_model_path, max_epochs=50
    )
    assert (first.global_step, rest.global_step) == (3 * 2, 8 * 2)


def test_t_star_can_be_marked_and_passed(here):
    trainer = fit_to_t_star([StopAtTStar(stop=False, constant=1)], max_epochs=6)
    assert (trainer.current_epoch, trainer.callback_metrics["t_star"]) == (6, 4)


def test_t_star_takes_equation_31_and_the_place_of_the_default_length():
    data, model = Synthetic(rows=256, bandwidth=0.5, kernel="box"), VECGAN(keep_best=False)
    fit_table(data, steps=-1, model=model, trainer={"callbacks": [StopAtTStar(distance=40)]})
    assert model.global_step == 2 * int(t_star(256, 4, peak=1, distance=40))
