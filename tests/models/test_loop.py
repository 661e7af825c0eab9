import lightning
import pytest
import torch
from torch.nn.functional import softplus

from tests.helpers import fit_table, same_weights
from vegan import VECGAN, ConditionalGAN, InputError, Table
from vegan.maths.scores import energy_score


class Logistic(ConditionalGAN):
    def critic_loss(self, batch, fake):
        real = self.critic(batch.outputs, batch.labels)
        return (softplus(-real) + softplus(self.critic(fake, batch.labels))).mean()

    def generator_loss(self, batch, fake):
        return softplus(-self.critic(fake, batch.labels)).mean()


class Watch(lightning.Callback):
    def __init__(self):
        self.roles, self.gradients = [], []

    def on_before_optimizer_step(self, trainer, module, optimizer):
        self.roles.append("GD"[trainer.optimizers.index(optimizer)])
        self.gradients.append([p.grad for p in optimizer.param_groups[0]["params"]])


def fit_watched(days, model, steps, **trainer):
    watch = Watch()
    fit_table(days, "temp", steps, {"callbacks": [watch]} | trainer, outputs="load", model=model)
    return watch


def test_max_steps_counts_generator_updates(days):
    assert "".join(fit_watched(days, Logistic(critic_steps=2), 3).roles) == "DDG" * 3


def test_accumulation_takes_several_batches_an_update(days):
    model = Logistic()
    assert "".join(fit_watched(days, model, 3, accumulate_grad_batches=4).roles) == "DG" * 3
    assert model.trainer.train_dataloader.served == 12


def test_max_epochs_counts_passes_over_the_rows(days):
    assert len(fit_watched(days, VECGAN(), -1, max_epochs=4).roles) == 4 * 3


def test_gradients_are_clipped(days):
    for gradients in fit_watched(days, Logistic(), 2, gradient_clip_val=1e-4).gradients:
        assert torch.nn.utils.get_total_norm(gradients) == pytest.approx(1e-4, rel=0.01)


@pytest.mark.parametrize("kind", [VECGAN, Logistic])
def test_mixed_precision_stays_near_full_precision(kind, days):
    full, mixed = (
        fit_table(days, "temp", 5, {"precision": precision}, ignore="date", model=kind()).sample(
            {"temp": 9}, 500
        )
        for precision in ("32-true", "bf16-mixed")
    )
    assert mixed.load.mean() == pytest.approx(full.load.mean(), abs=10)
    assert not mixed.load.equals(full.load)


def test_the_average_trails_the_generator(days):
    plain, averaged = (VECGAN(averaging=share, keep_best=False) for share in (0.0, 0.5))
    for model in (plain, averaged):
        fit_watched(days, model, 12)
    assert same_weights(plain.sampler().generator, plain.generator)
    assert not same_weights(averaged.sampler().generator, averaged.generator)


def test_a_seed_fixes_the_model_and_leaves_the_callers_noise_alone(days):
    before = torch.get_rng_state()
    a, b, c = (fit_table(days, "temp", ignore="date", seed=seed).generator for seed in (1, 1, 2))
    assert same_weights(a, b)
    assert not same_weights(a, c)
    assert torch.get_rng_state().equal(before)


@pytest.mark.parametrize("kind", [VECGAN, Logistic])
def test_a_users_own_trainer_and_checkpoint(kind, days, here):
    model, data = kind(lr=0.01), Table(days, "temp", ignore="date")
    trainer = lightning.Trainer(max_epochs=3, accelerator="cpu", enable_progress_bar=False)
    trainer.fit(model, data)
    score = trainer.test(model, data, verbose=False)[0]["test/score"]
    held = data.prepared.test_batch()
    expected = energy_score(model.chosen.draw(held.labels, 200), held.outputs).mean()
    assert score == pytest.approx(expected.item(), rel=0.1)
    again = kind.load_from_checkpoint(
        trainer.checkpoint_callback.best_model_path, weights_only=True
    )
    assert again.recipe.lr == 0.01
    assert again.sampler().sample({"temp": 3}, 4).equals(model.sampler().sample({"temp": 3}, 4))


def test_a_loss_that_is_not_finite_stops_the_run(days):
    class Broken(Logistic):
        def generator_loss(self, batch, fake):
            return fake.mean() * torch.nan

    with pytest.raises(InputError, match="loss is nan"):
        fit_watched(days, Broken(), 60)
