import copy
from functools import partial

import pytest
import torch

import vegan
from benchmarks.inputs import Blobs
from tests.helpers import fit_table, same_weights
from tests.models.test_devices import NoBlockingCopies
from vegan.maths.label_space import LabelSpace
from vegan.objectives.moments import MomentCritic


def weights_after(model, images=1150, **data):
    narrow = {"generator_args": {"width": 4}, "critic_args": {"width": 4}}
    model = model(**narrow)
    data = vegan.TorchDataset(Blobs(images, 16, 1), **data)
    return fit_table(data, steps=3, model=model, seed=0).generator


def is_used(model, *images, **data):
    off = lambda **options: model(moment_share=0, **options)  # noqa: E731
    return not same_weights(*(weights_after(each, *images, **data) for each in (model, off)))


@pytest.mark.parametrize("model", [vegan.VECGAN, vegan.GoldACGAN])
def test_moments_are_matched_for_a_thousand_images(model, monkeypatch):
    monkeypatch.setattr(vegan.GoldACGAN, "on_fit_end", lambda _: None)
    assert is_used(model)
    assert not is_used(model, 1050)


def test_labelled_images_do_not_stand_for_a_larger_pool(monkeypatch):
    monkeypatch.setattr(vegan.GoldACGAN, "on_fit_end", lambda _: None)
    assert not is_used(vegan.GoldACGAN, 1300, labelled=1100)


def test_a_negative_share_is_refused():
    with pytest.raises(vegan.InputError, match="moment_share cannot be -1"):
        weights_after(partial(vegan.VECGAN, moment_share=-1), 20)


def test_the_loss_keeps_its_precision_and_never_waits_for_the_device():
    images, classes = Blobs(1000, 16, 1).tensors
    labels, fake = classes[:, None].float(), torch.rand(8, 1, 16, 16)
    critic = MomentCritic(LabelSpace((10,), (False,)), images, labels, [images])
    critic(fake, labels[:8], torch.clone)
    plain = copy.deepcopy(critic)(fake, labels[:8], torch.clone)
    with torch.autocast("cpu", torch.bfloat16):
        assert critic(fake, labels[:8], torch.clone) == plain != 0
    critic, fake, labels = (each.to("meta") for each in (critic, fake, labels[:8]))
    with NoBlockingCopies():
        critic(fake.requires_grad_(), labels, torch.clone).backward()
    assert fake.grad is not None


def test_a_loaded_model_trains_on_other_images(here):
    first, second = (vegan.TorchDataset(Blobs(count, 32, 1)) for count in (1150, 1400))
    fit_table(first, steps=2, model=(model := vegan.VECGAN()))
    model.trainer.save_checkpoint("last.ckpt")
    model = vegan.VECGAN.load_from_checkpoint("last.ckpt")
    before = model.sampler()
    assert not same_weights(before.generator, fit_table(second, steps=2, model=model).generator)
