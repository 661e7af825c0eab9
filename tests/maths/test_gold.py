import math

import pytest
import torch

from vegan.maths import gold
from vegan.maths.heads import HEADS

LOGIT, SHARES, CLASSES = torch.tensor([0.5]), torch.tensor([[0.2, 0.8]]), torch.tensor([1])


def test_the_three_forms_of_equation_2():
    logits, entropy = SHARES.log() + 3, -0.2 * math.log(0.2) - 0.8 * math.log(0.8)
    assert gold.generated(LOGIT, logits, CLASSES).total == pytest.approx(0.5 + math.log(0.8))
    assert gold.real(LOGIT, logits, CLASSES).total == pytest.approx(0.5 - math.log(0.8))
    assert gold.unlabelled(LOGIT, logits).total == pytest.approx(0.5 + entropy)


def test_balancing_equalises_the_spreads_and_survives_a_constant_term():
    estimate = gold.balanced(gold.Gold(3 * torch.randn(99), torch.randn(99)))
    assert estimate.conditional.std() == pytest.approx(estimate.marginal.std().item())
    assert gold.balanced(gold.Gold(torch.randn(9), torch.zeros(9))).total.isfinite().all()


def test_weights_keep_their_sign_and_beta_zero_is_off():
    values = torch.tensor([-4.0, 0.0, 9.0], requires_grad=True)
    assert gold.example_weights(values, 0.5).tolist() == [-2, 0, 3]
    assert gold.example_weights(values, 0).tolist() == [1, 1, 1]
    assert not gold.example_weights(values, 1).requires_grad


def test_the_acceptance_logit_holds_far_from_m():
    logits = gold.acceptance_logit(torch.tensor([math.log(0.25), -500, 7]), torch.tensor(0.0))
    assert logits[:2].tolist() == pytest.approx([math.log(1 / 3), -500])
    assert 10 < logits[2] < math.inf


def test_the_critics_loss_weights_each_generated_example():
    real, fake, classes, weights = (
        torch.randn(4, 4),
        torch.randn(4, 4),
        torch.arange(4) % 3,
        torch.randn(4),
    )
    expected = 0
    for r, f, c, w in zip(real, fake, classes, weights, strict=True):
        expected += -r[0].sigmoid().log() - r[1:].softmax(0)[c].log()
        expected += w * (-(1 - f[0].sigmoid()).log() - 0.1 * f[1:].softmax(0)[c].log())
    loss = HEADS["acgan"].critic_loss(real, (real, classes), (fake, classes), 0.1, weights)
    assert loss == pytest.approx(expected.item() / 4, abs=1e-5)


def test_the_other_heads_give_their_own_gaps():
    scores, classes = torch.randn(1, 7), torch.tensor([2])
    assert HEADS["2k"].generated(scores, classes).total == pytest.approx(
        float(scores[0, 3] - scores[0, 6]), abs=1e-6
    )
    assert HEADS["projection"].real(scores, classes).total == pytest.approx(
        float(scores[0, 0] + scores[0, 6])
    )


@pytest.mark.parametrize("name", HEADS)
def test_the_unlabelled_form_is_the_expectation_over_the_predicted_class(name):
    head = HEADS[name]
    scores = torch.randn(5, 1 + 3 * head.blocks)
    by_class = torch.stack([head.real(scores, torch.full((5,), c)).total for c in range(3)], 1)
    expected = (head.class_logits(scores).softmax(1) * by_class).sum(1)
    torch.testing.assert_close(head.unlabelled(scores).total, expected)
