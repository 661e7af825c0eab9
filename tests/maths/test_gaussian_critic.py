import math

import pytest
import torch
from torch.distributions import MultivariateNormal

from vegan.maths.gaussian_critic import RIDGE, GaussianCritic
from vegan.maths.label_space import LabelSpace
from vegan.objectives.moments import MomentCritic


def alone(sums):
    return sums


def law(vectors):
    moments = vectors.T @ vectors / len(vectors)
    return MultivariateNormal(torch.zeros(3), moments + RIDGE * torch.eye(3))


def test_each_group_scores_its_own_log_ratio():
    real, drawn, groups = torch.randn(90, 3), torch.rand(90, 3), torch.arange(90) % 2
    critic = GaussianCritic(real, groups, 2, memory=1)
    critic.remember(drawn, groups, alone)
    for group in (groups == 0, groups == 1):
        ours, theirs = law(drawn[group]), law(real[group])
        at = torch.cat([torch.zeros(1, 3), real[group]])
        ratio = ours.log_prob(at) - theirs.log_prob(at)
        torch.testing.assert_close(critic(real, groups)[group], ratio[1:] - ratio[0])


def test_it_forgets_by_the_draws_of_all_processes_and_trusts_no_small_group():
    groups = torch.tensor([0] * 4 + [1] * 3)
    critic = GaussianCritic(torch.ones(7, 1), groups, 3, memory=10)
    critic.remember(torch.zeros(7, 1), groups, lambda sums: 2 * sums)
    assert critic.drawn.flatten().tolist() == pytest.approx([math.exp(-0.8), math.exp(-0.6), 0])
    assert (critic(torch.ones(3, 1), torch.arange(3)) != 0).tolist() == [True, False, False]


@pytest.mark.parametrize("classes", [(2,), (0, 2), (500,), (0,)])
def test_descent_restores_a_faint_spread_and_removes_a_mark_of_the_label(classes):
    """The image has one strong pattern and one faint one. The draws misuse the faint one."""
    patterns = torch.linalg.qr(torch.randn(256, 2)).Q.T * torch.tensor([[4], [0.4]])

    def sample(rows, spread, mark):
        labels = torch.randint(2, (rows, 1)).float().expand(-1, len(classes))
        faint = spread * torch.randn(rows) + mark * (2 * labels[:, 0] - 1)
        images = torch.stack([torch.randn(rows), faint], 1) @ patterns
        return images.view(-1, 1, 16, 16), labels

    space = LabelSpace(classes, (False,) * len(classes))
    images, labels = sample(2000, 1, 0)
    critic = MomentCritic(space, images[:1000], labels, images.split(700))
    faults = torch.tensor([0.3, 0.0 if classes == (500,) else 0.5], requires_grad=True)
    optimizer = torch.optim.SGD([faults], 0.02)
    for _ in range(150):
        optimizer.zero_grad()
        critic(*sample(400, *faults), alone).backward()
        optimizer.step()
    assert faults.tolist() == pytest.approx([1, 0], abs=0.15)


def test_one_broken_draw_is_not_remembered_for_ever():
    groups = torch.zeros(9, dtype=torch.long)
    critic = GaussianCritic(torch.randn(9, 2), groups, 1, memory=10)
    critic.remember(torch.full((9, 2), torch.nan), groups, alone)
    assert critic(torch.randn(9, 2), groups).isfinite().all()


def test_images_that_never_vary_leave_nothing_to_match():
    images, labels = torch.zeros(100, 1, 16, 16), torch.zeros(100, 1)
    critic = MomentCritic(LabelSpace((2,), (False,)), images, labels, [images])
    fake = torch.rand(8, 1, 16, 16, requires_grad=True)
    for _ in range(2):
        critic(fake, labels[:8], alone).backward()
    assert not fake.grad.any()
