import math

import pytest
import torch
from torch.nn import functional as F

from vegan.maths.augment import colour_jitter, cut_out, shift
from vegan.maths.determinism import determinism
from vegan.maths.exact import own_row_term, pair_term
from vegan.maths.heads import Guided
from vegan.maths.label_space import LabelSpace
from vegan.maths.muon import orthogonalise
from vegan.metrics.features import compare_features
from vegan.nets.layers import blurred, to_channels, to_pixels
from vegan.nets.layout import Layout
from vegan.nets.residual import ResidualCritic, ResidualGenerator
from vegan.objectives.exact import own_row_loss, pair_loss

SPACE = LabelSpace((3, 0, 0), (False, True, False))
LABELS = torch.tensor([[2, 6.0, -1.5], [0, 0.5, 0.25]])


def test_pixels_move_to_channels_and_back():
    images = torch.randn(2, 3, 8, 8)
    assert to_pixels(to_channels(images)).equal(images)
    assert to_channels(images).sort(1).values.equal(F.pixel_unshuffle(images, 2).sort(1).values)


def test_a_blur_removes_the_grid_of_a_doubling_and_keeps_a_slope():
    grid = to_pixels(torch.randn(1, 12, 1, 1).expand(-1, -1, 4, 4))
    slope = torch.arange(8.0).expand(1, 3, 8, 8)
    expected = slope + grid.mean((2, 3), keepdim=True)
    torch.testing.assert_close(blurred(slope + grid)[..., 1:-1, 1:-1], expected[..., 1:-1, 1:-1])
    assert blurred(slope)[0, 0, 0].tolist() == [0.25, 1, 2, 3, 4, 5, 6, 6.75]


def test_guidance_keeps_the_critics_optimum_and_pushes_a_draw_towards_its_class():
    """At one image, which is real or drawn, and of either class, with these chances."""
    chances, classes = torch.tensor([0.1, 0.4, 0.1, 0.4]), torch.tensor([0, 1])
    best = torch.cat([torch.zeros(1), chances.log()]).requires_grad_()
    head, scores = Guided(1.5), best.expand(2, -1)
    losses = torch.cat([head.real_loss(scores, classes), head.fake_loss(scores, classes, 1)])
    assert torch.autograd.grad(losses @ chances, best)[0].abs().max() < 1e-6
    expected = math.log(2) - 1.5 * torch.tensor([0.2, 0.8]).log()
    torch.testing.assert_close(head.generator_loss(scores, classes), expected)


@pytest.mark.parametrize("side", [16, 17, 28, 50, 128])
def test_the_networks_fit_any_side(side):
    layout = Layout(SPACE, (3, side, side))
    images = ResidualGenerator(layout, width=4, smooth=side % 4 == 0).draw(LABELS)[:, 0]
    assert images.shape == (2, 3, side, side)
    critic = ResidualCritic(layout, width=4)
    logit, real, drawn = critic.against(images, LABELS).split([1, 2, 2], 1)
    torch.testing.assert_close(critic(images, LABELS), logit[:, 0] + (real - drawn).diag())


@pytest.mark.parametrize("change", [shift, colour_jitter, cut_out])
def test_an_augmentation_has_its_chance_and_passes_gradients(change):
    images = torch.rand(400, 3, 16, 16, requires_grad=True)
    changed = change(images, 0.5)
    assert 0.4 < ((changed - images).abs().amax((1, 2, 3)) > 1e-5).float().mean() < 0.6
    assert torch.autograd.grad(changed.sum(), images)[0].mean() > 0.8


def test_a_shift_moves_the_whole_image():
    images = F.pad(torch.rand(50, 3, 12, 12), (2,) * 4)
    moves = [(down, across) for down in range(-2, 3) for across in range(-2, 3)]
    for image, moved in zip(images, shift(images, 1.0), strict=True):
        assert any(moved.equal(image.roll(move, (1, 2))) for move in moves)


def test_the_terms_on_pixels_equal_the_exact_critics():
    fake, real = torch.randn(2, 6, 1, 32, 32)
    weights = 1 - torch.eye(6)
    expected = pair_term(fake.flatten(1), real.flatten(1), weights)
    torch.testing.assert_close(pair_loss(fake, real, weights, weights), expected)
    alike = torch.stack([fake, fake], 1).flatten(2)
    expected = own_row_term(alike, real.flatten(1), lambda d: d.norm(dim=-1)).mean()
    torch.testing.assert_close(own_row_loss(fake, real), 2 * expected)


@pytest.mark.parametrize(("noise", "share"), [(0, 1), (1, 0)])
def test_determinism_tells_a_fixed_output_from_a_noisy_one(noise, share):
    """A random walk's squared steps grow in proportion to the gap, as a moving image's do."""
    order, walk = torch.randperm(400), 0.1 * torch.randn(400, 50).cumsum(0)
    labels, outputs = order[:, None].float(), (walk + noise * torch.randn(400, 50))[order]
    space = LabelSpace((0,), (False,))
    assert determinism(space, labels, outputs) == pytest.approx(share, abs=0.1)
    assert determinism(LabelSpace((4,), (False,)), labels % 4, outputs) == 0


@pytest.mark.parametrize("shape", [(32, 288), (500, 20)])
def test_a_long_matrix_is_orthogonalised(shape):
    matrix = torch.randn(1, *shape)
    u, _, v = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.cosine_similarity(orthogonalise(matrix).flatten(), (u @ v).flatten(), 0) > 0.95


def test_labels_are_read_back_from_their_features():
    torch.testing.assert_close(SPACE.labels(SPACE.features(LABELS)), LABELS)


def test_distances_between_two_gaussians():
    real, other = torch.randn(2, 3000, 4)
    same, moved = compare_features(other, real), compare_features(2 * other + 1, real)
    assert moved["frechet"] == pytest.approx(4 * (1 + 1), rel=0.1)
    assert same["frechet"] < 0.05
    assert abs(same["kernel"]) < 0.02 < moved["kernel"]
    assert same["coverage"] == pytest.approx(1 - math.pow(2, -5), abs=0.02)
