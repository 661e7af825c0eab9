import math
from dataclasses import replace

import lightning
import pytest

from tests.helpers import fit_table
from tests.models.test_loop import Logistic
from vegan.models.plan import Plan
from vegan.models.recipe import table_recipe


def plan(steps=100, rounds=1, **options):
    return Plan(replace(table_recipe(), **options), steps, batches_per_epoch=5, rounds=rounds)


def test_the_rate_rises_holds_and_falls():
    rise, fall = [k / 10 for k in range(1, 11)], [k / 40 for k in range(40, 0, -1)]
    rates = map(plan(warmup=0.1, decay=0.4).rate, range(100))
    assert list(rates) == pytest.approx(rise + [1] * 50 + fall)


def test_the_rate_is_constant_without_a_warmup_or_a_decay():
    assert set(map(plan(warmup=0, decay=0).rate, range(100))) == {1}


@pytest.mark.parametrize(("averaging", "power"), [(1, 0), (0.5, 1)])
def test_the_ema_weights_the_states_by_a_power_of_their_number(averaging, power):
    states, schedule, average = [3, -1, 4, 1, -5, 9], plan(averaging=averaging), 99
    for step, state in enumerate(states):
        average += schedule.ema_weight(step) * (state - average)
    weights = [number**power for number in range(1, 7)]
    assert average == pytest.approx(math.sumprod(weights, states) / sum(weights))


def test_no_averaging_takes_the_latest_state():
    assert set(map(plan(averaging=0).ema_weight, range(100))) == {1}


def test_each_round_starts_the_schedules_again():
    one, three = (plan(20 * rounds, rounds, warmup=0.2, decay=0.5) for rounds in (1, 3))
    for schedule in (Plan.rate, Plan.ema_weight):
        expected = [schedule(one, step) for step in range(20)] * 3
        assert [schedule(three, step) for step in range(60)] == expected


@pytest.mark.parametrize(
    ("epoch", "chance"), [(0, 0), (8, 0), (9, 0.025), (24, 0.4), (40, 0.8), (500, 0.8)]
)
def test_augmentation_rises_from_the_eighth_epoch_to_the_fortieth(epoch, chance):
    chances = map(plan(augment=0.8).augmentation, range(5 * epoch, 5 * epoch + 5))
    assert list(chances) == pytest.approx([chance] * 5)


def test_both_optimisers_follow_the_rate(days):
    rates = []

    class Watch(lightning.Callback):
        def on_before_optimizer_step(self, trainer, model, optimizer):
            rates.append(optimizer.param_groups[0]["lr"])

    model = Logistic(lr=0.01, critic_lr=0.03, warmup=0.4, decay=0.4)
    fit_table(days, "temp", 5, {"callbacks": [Watch()]}, outputs="load", model=model)
    shares = 0.5, 1, 1, 1, 0.5
    assert rates == pytest.approx([share * lr for share in shares for lr in (0.03, 0.01)])
