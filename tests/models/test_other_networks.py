"""Networks that a subclass adds to its generator and critic."""

import pytest
import torch
from torch import nn

import vegan
from tests.helpers import fit_table
from tests.models.test_loop import Logistic
from vegan import VECGAN, InputError
from vegan.testing import check_model


class Pulled(Logistic):
    """The critic's loss pulls `dial` up, and the generator's pulls it down twice as hard."""

    def __init__(self, **options):
        super().__init__(decay=0.0, betas=(0.0, 0.0), lr=0.01, critic_lr=0.1, **options)
        self.dial = nn.Parameter(torch.zeros(()))

    def critic_loss(self, batch, fake):
        return super().critic_loss(batch, fake) - self.dial

    def generator_loss(self, batch, fake):
        return super().generator_loss(batch, fake) + 2 * self.dial


@pytest.mark.parametrize(("side", "moved"), [(None, -0.03), ("generator", -0.03), ("critic", 0.3)])
def test_a_side_gives_a_network_its_loss_and_its_rate(side, moved, days, monkeypatch):
    monkeypatch.setattr(Pulled, "trained_with", {"dial": side} if side else {})
    fit_table(days, "temp", 3, outputs="load", model=(model := Pulled()))
    assert model.dial.item() == pytest.approx(moved, rel=1e-3)
    assert model.global_step == 3


def test_a_misspelt_side_or_name_is_refused(days, monkeypatch):
    monkeypatch.setattr(Pulled, "trained_with", {"dail": "critic"})
    with pytest.raises(InputError, match="'dail'"):
        fit_table(days, "temp", 3, outputs="load", model=Pulled())


class Encoded(Logistic):
    def build_networks(self, layout):
        super().build_networks(layout)
        self.encoder = nn.Linear(layout.size, layout.size)

    def critic_loss(self, batch, fake):
        return super().critic_loss(batch, self.encoder(fake))


class Decoded(VECGAN):
    def __init__(self, **options):
        super().__init__(**options)
        self.decoder = nn.Linear(3, 3)

    def generator_loss(self, batch, fake):
        return super().generator_loss(batch, fake) + self.decoder(fake).square().mean()


@pytest.mark.parametrize("kind", [Encoded, Decoded])
def test_a_third_network_trains_and_resumes(kind):
    check_model(kind)


def test_the_contract_notices_a_network_that_no_loss_reaches():
    class Unused(Encoded):
        critic_loss = Logistic.critic_loss

    with pytest.raises(AssertionError, match="does not change the encoder"):
        check_model(Unused)


def test_a_wholly_frozen_critic_is_not_trained():
    class Fixed(vegan.CcGAN):
        def build_networks(self, layout):
            super().build_networks(layout)
            self.critic.requires_grad_(False)

    fit_table(vegan.Synthetic(), steps=2, model=(model := Fixed()))
    assert list(model.optimisation.optimizers.values()) == ["generator"]
