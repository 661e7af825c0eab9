import itertools

import pytest
import torch

from vegan.maths.exact import barron_kernel, own_row_term, pair_term
from vegan.maths.label_space import LabelSpace
from vegan.maths.vicinity import Gaussian
from vegan.nets.exact_critic import ExactCritic
from vegan.nets.layout import Layout

LINE = LabelSpace((0,), (False,))


def test_pair_term_equals_a_double_loop():
    drawn, real, weights = torch.randn(2, 7, 3), torch.randn(2, 7, 3), torch.rand(2, 7, 7)
    weights.diagonal(dim1=1, dim2=2).zero_()
    drawn.requires_grad_()
    naive = []
    for g, y, k in zip(drawn, real, weights, strict=True):
        pairs = itertools.permutations(range(7), 2)
        terms = [k[i, j] * (2 * (g[i] - y[j]).norm() - (g[i] - g[j]).norm()) for i, j in pairs]
        naive.append(sum(terms) / k.sum())
    naive, fast = torch.stack(naive), pair_term(drawn, real, weights)
    torch.testing.assert_close(fast, naive)
    torch.testing.assert_close(*(torch.autograd.grad(v.sum(), drawn)[0] for v in (fast, naive)))


def test_a_batch_without_pairs_gives_zero():
    drawn = torch.randn(5, 2, requires_grad=True)
    weights = Gaussian(LabelSpace((5,), (False,)), 0.3).pair_weights(torch.arange(5.0)[:, None])
    value = pair_term(drawn, torch.randn(5, 2), weights)
    value.backward()
    assert value == 0
    assert drawn.grad.eq(0).all()


def test_barron_kernel_gives_the_gradient_of_equation_23():
    labels, real, features = torch.randn(9).double(), torch.rand(9, 3).double(), torch.randn(50, 4)
    drawn, features = torch.rand(9, 3).double().requires_grad_(), features.double()
    grid = torch.linspace(-5, 5, 401).double()
    rho = torch.exp(-(grid**2) / 2)
    shares = torch.softmax(-((grid[:, None] - labels) ** 2) / (2 * 0.4**2), 1)  # Eq. 10

    def activations(y):
        return torch.relu(y @ features[:, :3].T + features[:, 3])

    # Eq. 21 gives the optimal critic, and Eq. 17 with it is Eq. 23.
    loss = 0
    for weight, share in zip(rho, shares, strict=True):
        difference = share @ (activations(real) - activations(drawn))
        loss = loss + weight * (difference / 2 * difference).mean()

    exact_k = shares.T @ (rho[:, None] * shares)
    ours = pair_term(drawn, real, exact_k, barron_kernel(features))
    expected, got = (torch.autograd.grad(value, drawn)[0] for value in (loss, ours))
    torch.testing.assert_close(got * exact_k.sum() / 2, expected)


@pytest.mark.parametrize("scale", [0.5, 1.0, 2.0])
def test_own_row_term_is_the_energy_score_of_a_normal(scale):
    draws, real = scale * torch.randn(100_000, 3, 1), torch.randn(100_000, 1)
    score = own_row_term(draws, real, lambda d: d.norm(dim=-1)).mean()
    expected = (2 / torch.pi * (1 + scale**2)) ** 0.5 - scale / torch.pi**0.5
    assert score == pytest.approx(expected, abs=0.01)


def test_held_out_rows_choose_a_bandwidth_as_fine_as_the_error():
    labels = torch.rand(1, 190, 1).expand(2, -1, -1) * 6
    errors = torch.stack([(12 * labels[0]).sin(), torch.full_like(labels[0], 0.7)])
    real = errors + 0.5 * torch.randn(2, 190, 1)
    critic = ExactCritic(Layout(LINE, (1,), members=2))
    draws = -errors[:, :, None] + 0.5 * torch.randn(2, 190, 2, 1)
    critic.choose_bandwidth(draws, real, labels, Gaussian(LINE, 0.15))
    fine, coarse = critic.factor.flatten()
    assert fine <= 0.5 < 2 <= coarse
