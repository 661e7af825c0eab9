import math

import pytest
import torch

from tests.helpers import fit_table
from vegan import GoldACGAN
from vegan.data import Batch
from vegan.objectives.pseudo_labels import PoolPairTerm, consistency_loss, pseudo_labels
from vegan.testing import tiny_data


def logits(*shares):
    return torch.tensor(shares).log().requires_grad_()


def test_known_labels_stay_and_the_others_are_drawn_by_their_odds():
    labels = torch.tensor([[2.0], [math.nan]]).repeat(10_000, 1)
    completed = pseudo_labels(logits([0.7, 0.2, 0.1]).expand(20_000, 3), labels)[:, 0]
    assert completed[::2].unique().tolist() == [2]
    shares = completed[1::2].long().bincount() / 10_000
    assert shares.tolist() == pytest.approx([0.7, 0.2, 0.1], abs=0.015)


def test_only_confident_images_hold_their_warped_copies_to_a_class():
    pool = logits([0.91, 0.09], [0.89, 0.11], [0.05, 0.95], [0.99, 0.01])
    labelled, changed = logits([0.4, 0.6]), logits([0.3, 0.7], [0.5, 0.5], [0.8, 0.2])
    loss = consistency_loss([pool, labelled, changed], torch.tensor([1, 0]), weight=2)
    assert loss.item() == pytest.approx(-math.log(0.6) - 2 * math.log(0.3 * 0.2) / 3)
    loss.backward()
    assert pool.grad is None
    assert changed.grad.any(1).tolist() == [True, False, True]


def test_draws_are_paired_with_the_pool_by_pseudo_label():
    labels, guessed = (torch.tensor(each)[:, None] for each in ([0, 0, 1, 1, 1], [1, 0, 1, 1, 0]))
    fake, pool, unused = torch.randn(3, 5, 1)
    batch = Batch(labels, unused, None, pool=pool, pool_labels=guessed)
    pairs = [(i, j) for i in range(5) for j in range(5)]
    across = [abs(fake[i] - pool[j]) for i, j in pairs if labels[i] == guessed[j]]
    among = [abs(fake[i] - fake[j]) for i, j in pairs if i != j and labels[i] == labels[j]]
    expected = 2 * sum(across) / len(across) - sum(among) / len(among)
    loss = PoolPairTerm(None, 3).generator_loss(batch, fake)
    assert loss.item() == pytest.approx(3 * expected.item(), abs=2e-3)


@pytest.mark.parametrize("consistency", [None, 0])
def test_the_critic_completes_the_pools_labels_unless_that_is_turned_off(consistency, monkeypatch):
    monkeypatch.setattr(GoldACGAN, "on_fit_end", lambda _: None)
    narrow = {"generator_args": {"width": 4}, "critic_args": {"width": 4}}
    model = GoldACGAN("acgan", consistency=consistency, **narrow)
    fit_table(data := tiny_data(model, True, labelled=30), steps=1, model=model)
    model.critic.blocks[0].bias.data[2] = 50  # so that the critic is sure of this class
    batch = next(iter(data.train_dataloader()))
    assert 0 < batch.pool_labels.isnan().sum() < len(batch.pool)
    expected = batch.pool_labels.nan_to_num(math.nan if consistency == 0 else 2)
    model.logs_now = lambda batch: False
    model.critic_loss(batch, model.draw(batch).detach())
    torch.testing.assert_close(batch.pool_labels, expected, equal_nan=True)
