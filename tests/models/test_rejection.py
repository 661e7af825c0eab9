"""Rejection for any labels, on a law whose gap is known."""

import pytest
import torch

import vegan
from tests.helpers import fit_table
from vegan.columns.kinds import Number
from vegan.columns.schema import Schema
from vegan.data import Rows, Source, VicinalDataModule
from vegan.maths.seeds import seeded
from vegan.models.rejectors import fit_vicinal_rejector
from vegan.nets.generator import Generator
from vegan.testing import tiny_data

SLOPE, SPREAD, SHIFT = 1.0, 0.5, 0.4
SCHEMA = Schema(*([Number(name, "float64", 0.0, 1.0, -9.0, 9.0)] for name in "xy"))


class Line(VicinalDataModule):
    def load(self, schema):
        x = torch.randn(20_000, 1)
        return Source(SCHEMA, Rows(x, SLOPE * x + SPREAD * torch.randn_like(x)))


class Shifted(Generator):
    def __init__(self, shift):
        super().__init__(SCHEMA.layout, latent=1)
        self.shift = shift

    def forward(self, noise, labels):
        return SLOPE * labels + self.shift(labels) + SPREAD * noise


def with_rejector(bandwidth, shift=lambda x: SHIFT):
    with seeded(0):
        sampler = vegan.Sampler(SCHEMA, Shifted(shift), None)
        return fit_vicinal_rejector(sampler, Line(bandwidth=bandwidth).prepared, steps=500)


def test_the_logit_is_the_vicinal_gap_and_nears_the_true_one_as_the_bandwidth_shrinks():
    x = torch.rand(2000, 1) * 2 - 1
    y = SLOPE * x + SHIFT / 2 + SPREAD * torch.randn_like(x)

    def gap(bandwidth):
        shrink = 1 / (1 + bandwidth**2)
        variance = SPREAD**2 + (SLOPE * bandwidth) ** 2 * shrink
        return (-SHIFT * (y - SLOPE * x * shrink - SHIFT / 2) / variance)[:, 0]

    errors = []
    for bandwidth in (1.0, 0.4, 0.05):
        estimate = with_rejector(bandwidth).rejector.gap(y, x)
        assert (estimate - gap(bandwidth)).abs().mean() < 0.08
        errors.append((estimate - gap(0)).abs().mean())
    assert errors[0] > 1.5 * errors[1] > 3 * errors[2]


def test_rejection_corrects_a_fault_that_changes_along_the_label():
    model = with_rejector(0.1, shift=lambda x: SHIFT * x.clamp(min=0))
    labels = torch.tensor([[-1.0], [1.0]])
    before, after = (model.draw(labels, 4000, 0, level).mean(1) - labels for level in (None, 0.8))
    assert before[:, 0].tolist() == pytest.approx([0, SHIFT], abs=0.03)
    assert after[0].abs() < 0.05
    assert after[1].abs() < 0.65 * SHIFT
    log_m, _ = model.rejector.bounds(torch.linspace(-1.5, 1.5, 61)[:, None], 0.8)
    assert log_m[-1] > log_m[0] + 1
    assert log_m.diff().abs().max() < 0.15


@pytest.mark.parametrize("images", [False, True])
def test_the_critic_is_stored_on_request(images, tmp_path):
    gan = vegan.VECGAN(rejection=True)
    model = fit_table(tiny_data(gan, images), steps=2, model=gan)
    model.save(tmp_path)
    labels = gan.data.source.rows.labels[:3]
    assert vegan.load(tmp_path).draw(labels, 5, 0, 0.3).equal(model.draw(labels, 5, 0, 0.3))
    assert 0 < model.acceptance < 1
