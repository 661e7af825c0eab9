"""The EMA and the best state, on a generator whose one weight is the step that it dates from."""

import math

import pytest
import torch

from vegan.models.averaging import EMA, BestState
from vegan.nets.generator import Generator

# These have a mean of 0 and a standard deviation of 10, so their mean has a standard error of 1.
SCATTER = torch.tensor([10.0, -10.0]).repeat(50)


class Dated(Generator):
    def __init__(self, step, members=1):
        super().__init__(None, 1, members)
        self.date = torch.nn.Parameter(torch.full((members, 2), float(step)))
        self.register_buffer("seen", torch.full((members,), float(step)))


def kept(*changes, patience=math.inf, epochs=100):
    """Each member's best step, where later scores differ from the first by so many errors."""
    members = len(changes[0])
    best, first = BestState(Dated(-1, members)), 100 * torch.rand(members, 100)
    best.consider(Dated(0, members), first, 0, patience, epochs)
    for step, change in enumerate(changes, 1):
        scores = first + SCATTER * (-1) ** step + torch.tensor(change)[:, None]
        best.consider(Dated(step, members), scores, step, patience, epochs)
    assert best.generator.date.T.tolist() == [best.step.tolist()] * 2
    assert best.generator.seen.tolist() == best.step.tolist()
    return best.step.tolist()


@pytest.mark.parametrize(("epochs", "tolerance"), [(400, 0.7), (40, 0.7), (10, 2.8)])
def test_each_member_keeps_a_later_state_that_is_within_the_tolerance(epochs, tolerance):
    assert kept([-5, tolerance - 0.02, tolerance + 0.02], epochs=epochs) == [1, 1, 0]


def test_tolerated_losses_do_not_add_up():
    assert kept([0.5], [1.0]) == [1]


def test_a_lower_score_becomes_the_one_to_match():
    """The last two states scatter in opposite ways, so their gap has a standard error of 2."""
    assert kept([-3, -3], [-1.5, -1.7]) == [1, 2]


def test_a_member_that_has_run_out_of_patience_keeps_its_state():
    assert kept([5, 5], [5, -1], [-9, -9], patience=2) == [0, 3]


def test_the_ema_averages_parameters_and_copies_buffers():
    ema = EMA(Dated(0))
    ema.update(Dated(8), 0.25)
    assert (ema.generator.date.tolist(), ema.generator.seen.tolist()) == ([[2, 2]], [8])
