import random
from functools import partial

import pytest

from examples.relativistic import Relativistic
from vegan import VECGAN, CcGAN, GoldACGAN, WassersteinCGAN
from vegan.testing import check_model

MODELS = {
    "default": VECGAN,
    "gold": partial(GoldACGAN, beta=1.0),
    "ccgan": CcGAN,
    "wasserstein": partial(WassersteinCGAN, gradient_penalty=1.0, critic_steps=2),
    "relativistic": Relativistic,
}


@pytest.mark.parametrize("images", [False, True], ids=["table", "images"])
@pytest.mark.parametrize("name", MODELS)
def test_a_model_meets_the_contract(name, images):
    check_model(MODELS[name], images)


def test_so_do_the_papers_networks():
    check_model(partial(VECGAN, generator="PaperGenerator", critic="BarronCritic"))
    check_model(partial(GoldACGAN, generator="PosterGenerator", critic_args={"poster": True}), True)


class Idle(Relativistic):
    def generator_loss(self, batch, fake):
        return 0 * fake.sum()


class Unseeded(Relativistic):
    def draw(self, batch):
        return super().draw(batch) + random.random()


class Forgetful(Relativistic):
    calls = 0

    def draw(self, batch):
        self.calls += 1
        return super().draw(batch) + self.calls


@pytest.mark.parametrize(
    ("kind", "fault"),
    [(Idle, "does not change the generator"), (Unseeded, "one seed"), (Forgetful, "resumed")],
)
def test_the_contract_catches_a_fault(kind, fault):
    with pytest.raises(AssertionError, match=fault):
        check_model(kind)
