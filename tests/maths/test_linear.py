import pytest
import torch

from vegan.maths.linear import fit_linear, ridge, shrunk_correlation
from vegan.maths.muon import MuonAdamW, orthogonalise


def test_residuals_are_those_of_leaving_each_row_out():
    x = torch.randn(30, 2).double()
    y = x @ torch.tensor([[2.0], [-1.0]]).double() + 3 + 1e-3 * torch.randn(30, 1)
    design = torch.cat([x, torch.ones(30, 1)], 1)
    left_out = y[0] - design[0] @ torch.linalg.lstsq(design[1:], y[1:]).solution
    assert ridge(x, y)[2][0].item() == pytest.approx(left_out.item(), abs=2e-4)


def test_the_root_gives_back_the_covariance():
    mixing, x = torch.tensor([[1.0, 0.9, 0.0], [0.0, 0.1, 0.5], [0, 0, 2]]), torch.randn(20_000, 1)
    fit = fit_linear(x, 2 * x + torch.randn(20_000, 3) @ mixing)
    torch.testing.assert_close(fit.root.T @ fit.root, mixing.T @ mixing, atol=0.1, rtol=0)
    torch.testing.assert_close(fit.slope, torch.full((1, 3), 2.0), atol=0.05, rtol=0)


def test_chance_correlations_are_dropped():
    assert shrunk_correlation(torch.randn(300, 20).double()).equal(torch.eye(20).double())


def test_orthogonalising_keeps_directions_and_levels_singular_values():
    left, right = (torch.linalg.qr(torch.randn(8, 8)).Q for _ in range(2))
    result = orthogonalise((left * torch.linspace(0.1, 2, 8) @ right)[None])[0]
    torch.testing.assert_close(left.T @ result @ right.T, torch.eye(8), atol=0.4, rtol=0)


def test_muon_trains_matrices_and_adam_the_rest():
    matrix, vector = torch.zeros(2, 4, 4, requires_grad=True), torch.zeros(4, requires_grad=True)
    target, optimizer = torch.randn(2, 4, 4), MuonAdamW([matrix], [vector], 2, lr=0.02)
    for _ in range(300):
        optimizer.zero_grad()
        ((matrix - target).square().sum() + (vector - 1).square().sum()).backward()
        optimizer.step()
    assert (matrix - target).abs().max() < 0.15
    assert (vector - 1).abs().max() < 0.05


def test_a_curve_that_outputs_share_is_not_taken_for_correlated_noise():
    x = torch.linspace(-2, 2, 2000)[:, None]
    outputs = (3 * x).sin() + torch.randn(2000, 12)

    def correlation(fit):
        covariance = fit.root.T @ fit.root
        return (covariance / covariance.diag().outer(covariance.diag()).sqrt())[0, 1:].mean()

    assert correlation(fit_linear(x, outputs)) > 0.2
    assert abs(correlation(fit_linear(x, outputs, (3 * x).sin()))) < 0.03


def test_a_column_that_is_nearly_a_sum_is_whitened_like_any_other():
    x, noise = torch.rand(1000, 1), 0.1 * torch.randn(1000, 3)
    parts = torch.cat([(9 * x).sin(), 0.2 * x], 1) + noise[:, :2]
    outputs = torch.cat([parts, parts.sum(1, keepdim=True) + 0.01 * noise[:, 2:]], 1)
    fit = fit_linear(x, outputs, (9 * x).sin())
    white = (outputs - x @ fit.slope - fit.intercept) @ fit.root.inverse()
    assert white.std(0).max() < 5
