import pytest
import torch
from scipy.stats import kstest

from benchmarks.barron import LiteralCritic
from vegan.data.laws import Cube
from vegan.maths.barron import knot_coefficients, sample_l1_ball
from vegan.maths.label_space import LabelSpace
from vegan.nets.barron import BarronCritic
from vegan.nets.layout import Layout


def layout(labels):
    return Layout(
        LabelSpace((0,) * labels, (False,) * labels), (5,), low=(0.0,) * 5, high=(1.0,) * 5
    )


def test_features_are_uniform_in_the_ball():
    points = sample_l1_ball(20_000, 4)
    assert kstest(points.abs().sum(1) ** 4, "uniform").pvalue > 0.01
    assert kstest(points[:, 0].abs(), "beta", (1, 4)).pvalue > 0.01
    assert (points > 0).float().mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    "labels",
    [
        torch.linspace(-3, 3, 70).sin()[:, None],
        torch.arange(70.0)[:, None] % 3,
        torch.ones(70, 1),
        torch.eye(70)[:, :3],
    ],
    ids=["knots", "ties", "one value", "factored"],
)
def test_fast_forms_equal_the_literal_one_in_value_and_gradient(labels):
    real, fake, results = (
        torch.rand(70, 5).double(),
        torch.rand(70, 5).double().requires_grad_(),
        [],
    )
    for kind in (BarronCritic, LiteralCritic):
        torch.manual_seed(1)
        critic = kind(layout(labels.shape[1]), features=300).double()
        loss, values = critic.loss(real, fake, labels.double()), critic(fake, labels.double())
        gradients = torch.autograd.grad(loss + values.square().sum(), [fake, *critic.parameters()])
        results.append([loss, values, *gradients])
    torch.testing.assert_close(*results, atol=1e-12, rtol=1e-8)


def test_knots_hold_for_flat_units_and_crowded_labels():
    x = torch.cat([torch.linspace(0, 1e-6, 20), torch.tensor([9.0])]).double()
    by_feature, weights = 1e-6 * torch.randn(50, 4).double(), torch.randn(4).double()
    slopes = torch.tensor([0.0, 1, -1, 2]).double()
    expected = (by_feature[:, None] + x[:, None] * slopes).relu() @ weights
    torch.testing.assert_close(
        knot_coefficients(by_feature, slopes, weights, x), expected, atol=1e-14, rtol=1e-9
    )


def test_the_loss_is_minus_equation_19():
    critic = LiteralCritic(layout(1), features=40).eval()
    real, fake, labels = torch.rand(6, 5), torch.rand(6, 5), torch.randn(6, 1)
    torch.manual_seed(1)
    features = sample_l1_ball(40, 6)
    a = critic.coefficients(features, labels).T
    real_value, fake_value = (
        (a * (y @ features[:, :5].T + features[:, 5]).relu()).mean() for y in (real, fake)
    )
    torch.manual_seed(1)
    torch.testing.assert_close(
        critic.loss(real, fake, labels), fake_value - real_value + a.square().mean()
    )


def test_the_papers_critic_sees_the_laws_own_units():
    law = Cube(3)
    outputs = law.outputs(law.grid(4), 1, torch.Generator())[:, 0]
    expected = torch.tensor(law.schema.table.decode(outputs).values).float()
    torch.testing.assert_close(BarronCritic(law.schema.layout).cube(outputs), expected)
