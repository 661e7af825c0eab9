import numpy as np
import pandas as pd
import pytest
import torch
from scipy.stats import ks_2samp, kstest

from vegan import Synthetic, Table
from vegan.data import Needs


def served(data):
    data.prepare(Needs(1, False, 512))
    batches = list(data.train_dataloader())
    names = "auxiliary", "labels", "generator_labels"
    return (torch.cat([getattr(batch, name)[:, 0] for batch in batches]) for name in names)


def test_the_papers_rho_gives_the_papers_perturbation():
    auxiliary, real, generated = served(Synthetic(rows=20_000, bandwidth=0.4, rho="normal"))
    assert kstest(auxiliary, "norm").pvalue > 0.01
    for labels in (real, generated):
        # Without the division by p(x), labels would lean towards 0 with a slope near −0.14.
        slope = np.polyfit(auxiliary, labels - auxiliary, 1)[0]
        assert slope == pytest.approx(0, abs=0.025)
        assert (labels - auxiliary).std() == pytest.approx(0.4, abs=0.02)


def test_a_uniform_rho_on_a_skewed_label_keeps_both_sides_alike():
    x = np.random.default_rng(0).beta(1, 2, 10_000)
    auxiliary, real, generated = served(Table(pd.DataFrame({"x": x, "y": x}), "x", rho="uniform"))
    span = auxiliary.min(), auxiliary.max() - auxiliary.min()
    assert kstest(auxiliary, "uniform", span).statistic < 0.02
    assert ks_2samp(real - auxiliary, generated - auxiliary).pvalue > 0.01
