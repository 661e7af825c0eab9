"""Widening, where the rows and the draws are both normal, so that coverage has a closed form."""

import pytest
import torch
from scipy.stats import norm
from torch.utils.data import TensorDataset

from tests.helpers import fit_table
from vegan import VECGAN, TorchDataset
from vegan.columns.kinds import Category, Number
from vegan.columns.schema import Schema
from vegan.data import Batch
from vegan.models.calibration import calibrate
from vegan.nets.ensemble import EnsembleGenerator
from vegan.nets.generator import Generator

X, Y, Z = (Number(name, "float64", 0.0, 1.0, -9.0, 9.0) for name in "xyz")
SCHEMA = Schema([X], [Y])


class Normal(Generator):
    """Each member draws N(0, spread²) in every column."""

    def __init__(self, *spreads, schema=SCHEMA):
        super().__init__(schema.layout, schema.layout.size, len(spreads))
        self.spreads = torch.tensor(spreads)

    def forward(self, noise, labels):
        return noise * self.spreads.repeat_interleave(len(noise) // self.members)[:, None]

    def widen(self, factors):
        self.spreads *= factors
        return True


def held(rows, members=1, width=1):
    """Each member's rows are evenly spaced quantiles of N(0, 1)."""
    outputs = torch.special.ndtri((torch.arange(rows)[:, None] + 0.5) / rows)
    return Batch(torch.zeros(rows * members, 1), outputs.repeat(members, width), None, members)


def coverage(spread):
    """Of N(0, 1), by the 90% interval among 20 draws. A row's rank among them is blurred evenly."""
    below = norm.cdf(norm.ppf((torch.arange(2000) + 0.5) / 2000) / float(spread))
    lowest, second = (1 - below) ** 20, 20 * below * (1 - below) ** 19
    return 1 - 2 * (lowest + 0.05 * second).mean()


def test_each_member_is_widened_just_until_it_covers():
    starts = 0.43, 0.75, 1.0, 2.0
    generator = Normal(*starts)
    calibrate(generator, SCHEMA, held(10_000, members=4))
    least = 0.87 - 1.5 * (0.9 * 0.1 / 10_000) ** 0.5
    steps = [next(k for k in range(10) if coverage(each * 1.15**k) >= least) for each in starts]
    assert steps == [6, 2, 0, 0]
    expected = [each * 1.15**k for each, k in zip(starts, steps, strict=True)]
    assert generator.spreads.tolist() == pytest.approx(expected)


def test_widening_stops_after_ten_steps():
    calibrate(generator := Normal(0.01), SCHEMA, held(200))
    assert generator.spreads.item() == pytest.approx(0.01 * 1.15**10)


def test_a_few_rows_are_too_little_evidence():
    """Coverage is about 0.83: plainly too low on 5,000 rows, but not on 25."""
    schema = Schema([X], [Number(f"y{n}", "float64", 0.0, 1.0, -9.0, 9.0) for n in range(20)])
    few, many = Normal(0.8, schema=schema), Normal(0.8)
    calibrate(few, schema, held(25, width=20))
    calibrate(many, SCHEMA, held(5000))
    assert few.spreads == 0.8 < many.spreads


def test_missing_cells_do_not_count_as_covered():
    schema, batch = Schema([X], [Y, Z]), held(5000, width=2)
    batch.observed = torch.tensor([1.0, 0.0]).expand(5000, 2)
    batch.outputs = batch.outputs * batch.observed
    calibrate(generator := Normal(0.75, schema=schema), schema, batch)
    assert generator.spreads.item() == pytest.approx(0.75 * 1.15**2)


def test_a_table_of_categories_is_left_alone():
    schema = Schema([X], [Category("sky", ["clear", "grey"])])
    calibrate(generator := Normal(0.5, schema=schema), schema, held(200, width=2))
    assert generator.spreads == 0.5


def test_the_ensemble_widens_each_member_about_its_mean():
    generator = EnsembleGenerator(SCHEMA.layout, members=2).eval()
    generator.intercept += 3
    noise, labels = torch.randn(2, 50, generator.latent), torch.randn(2, 1)
    before = generator.transform(noise, labels) - 3
    factors = torch.tensor([1.0, 1.5])
    assert generator.widen(factors)
    after = generator.transform(noise, labels) - 3
    torch.testing.assert_close(after, factors[:, None, None] * before)


def test_a_fit_calibrates_the_state_that_it_saves():
    """With no learning, the spread can grow only by calibration on the wider validation rows."""

    def rows(count, spread):
        return TensorDataset(spread * torch.randn(count), torch.rand(count))

    data = TorchDataset(rows(300, 1), valid_dataset=rows(500, 2))
    model = fit_table(data, steps=2, model=VECGAN(generator="EnsembleGenerator", lr=0))
    assert model.sample({"label": 0.5}, 2000).output.std() == pytest.approx(2, abs=0.35)
