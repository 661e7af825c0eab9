"""What someone who knows Lightning and torch would try first."""

import lightning
import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader, SubsetRandomSampler, TensorDataset, WeightedRandomSampler

import vegan
from tests.helpers import fit_table, same_weights
from vegan import VECGAN, GoldACGAN, InputError
from vegan.nets.generator import Generator


def line(rows=200, shift=100):
    x = 10 * torch.rand(rows)
    return TensorDataset(shift + torch.stack([x, -x], 1) + 0.1 * torch.randn(rows, 2), x)


def trainer(steps=5, **options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    return lightning.Trainer(max_steps=steps, accelerator="cpu", **quiet, **options)


def assert_on_the_line(draws, x):
    torch.testing.assert_close(draws.float(), 100 + torch.stack([x, -x], 1), atol=0.7, rtol=0)


def test_plain_loaders_fit_test_and_predict_in_their_own_units(here):
    model, run, held = VECGAN(), trainer(), line(30)
    run.fit(model, DataLoader(line(), 50, shuffle=True), DataLoader(held, 8))
    assert model.data.needs.batch_size == 50
    assert len(model.data.validation_batch().labels) == 30 * model.generator.members
    x = held.tensors[1]
    assert_on_the_line(model(x), x)
    for batches in (held, TensorDataset(x), x):
        assert_on_the_line(torch.cat(run.predict(model, DataLoader(batches, 8))), x)
    assert_on_the_line(torch.cat(run.predict(VECGAN(), DataLoader(x, 8), ckpt_path="best")), x)
    near, far = (
        run.test(model, DataLoader(line(30, shift), 8), ckpt_path=path, verbose=False)[0][
            "test/score"
        ]
        for shift, path in ((100, "best"), (110, None))
    )
    assert 20 * near < far


def test_forward_gives_images_like_the_datasets_and_follows_its_noise(here):
    images, model = TensorDataset(torch.rand(40, 3, 16, 16), torch.arange(40) % 2 + 5), GoldACGAN()
    trainer(1).fit(model, DataLoader(images, 8))
    labels, noise = torch.tensor([5, 6]), torch.randn(2, model.generator.latent)
    drawn = model(labels, noise)
    assert drawn.shape == (2, 3, 16, 16)
    assert 0 <= drawn.min() < drawn.max() <= 1
    assert drawn.equal(model(labels, noise))
    assert not drawn.equal(model(labels))


def test_a_loaders_subset_is_kept_and_its_weights_are_refused():
    model = VECGAN()
    fit_table(DataLoader(line(), 8, sampler=SubsetRandomSampler(range(50))), steps=1, model=model)
    assert len(model.data.source.rows) == 50
    with pytest.raises(InputError, match="sampler"):
        fit_table(DataLoader(line(), 8, sampler=WeightedRandomSampler([1.0] * 200, 9)))


def test_a_class_stands_for_its_name(here):
    class Local(Generator):
        def __init__(self, layout):
            super().__init__(layout, latent=2)
            self.linear = torch.nn.Linear(3, 2)

        def forward(self, noise, labels):
            return self.linear(torch.cat([noise, labels], 1))

    model = vegan.CcGAN(generator=Local, critic=vegan.nets.critics.TableCritic)
    (run := trainer(2)).fit(model, DataLoader(line(), 100))
    again = vegan.CcGAN.load_from_checkpoint(
        run.checkpoint_callback.best_model_path, weights_only=True
    )
    again.sampler().save("model")
    assert vegan.load("model", generator=Local).sample([3.0]).equals(model.sampler().sample([3.0]))


@pytest.mark.parametrize("form", [np.asarray, torch.as_tensor])
def test_arrays_fit_and_sample(form):
    model = fit_table(*map(form, line().tensors), steps=1, model=VECGAN)
    for conditions in (form([2.0, 8.0]), form([[2.0], [8.0]]), {"label": form([2.0, 8.0])}):
        draws = torch.tensor(model.sample(conditions)[["output0", "output1"]].to_numpy()).float()
        assert_on_the_line(draws, torch.tensor([2.0, 8.0]))
    for wrong in (form([[1.0, 2.0]]), form([[[1.0]]]), {"label": [1, 2], "other": [1]}):
        with pytest.raises(InputError, match="a column for each"):
            model.sample(wrong)


@pytest.mark.parametrize(
    ("data", "labels"), [(np.zeros((9, 2)), "x"), (torch.zeros(9), np.zeros(8)), ({"x": [1]}, "x")]
)
def test_other_data_is_refused(data, labels):
    with pytest.raises(InputError):
        vegan.fit(data, labels)


def test_predict_takes_text_and_tuples_as_labels(here):
    items = [(torch.tensor([10.0 * (n % 2) + n / 99]), ("ab"[n % 2], n / 99)) for n in range(99)]
    model, run = VECGAN(), trainer(60)
    run.fit(model, DataLoader(items, 50))
    for asked in (items[50:52], [label for _, label in items[50:52]]):
        (draws,) = run.predict(model, DataLoader(asked, 2))
        assert draws[:, 0].tolist() == pytest.approx([0.5, 10.5], abs=0.5)
    trainer().fit(model := VECGAN(), DataLoader([(y, kind) for y, (kind, _) in items], 50))
    assert len(trainer().predict(model, DataLoader(list("abab"), 4))[0]) == 4


def test_forward_keeps_the_precision_of_large_numbers():
    model, x = VECGAN(), np.linspace(0, 1, 100)
    fit_table(1e9 + np.random.default_rng(0).normal(size=100), x, steps=1, model=model)
    assert 0.5 < model(x).std() < 2


def test_a_second_fit_on_other_rows_forgets_the_first_best_state():
    model = VECGAN()
    first = fit_table(line(200), steps=10, model=model).generator
    second = fit_table(line(400, shift=103), steps=10, model=model).generator
    assert not same_weights(first, second)
