import numpy as np
import pytest
from sklearn.inspection import permutation_importance
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import vegan
from tests.helpers import days_frame


@parametrize_with_checks([vegan.Regressor(max_steps=2)])
def test_it_passes_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_it_gives_the_mean_the_quantiles_and_draws_of_a_skewed_law():
    rng = np.random.default_rng(0)
    x = rng.uniform(-1, 1, (3000, 1))
    model = vegan.Regressor(max_steps=100).fit(x, 3 * x[:, 0] + rng.exponential(size=3000))
    asked, levels = np.array([[-0.5], [0.5]]), np.array([0.1, 0.5, 0.9])
    assert model.predict(asked) == pytest.approx([-0.5, 2.5], abs=0.1)
    assert model.quantiles(asked, levels) == pytest.approx(3 * asked - np.log(1 - levels), abs=0.25)
    assert model.sample(asked, 2000).std(1) == pytest.approx([1, 1], abs=0.15)


def test_it_works_with_scikit_learns_tools(days):
    labels, model = days[["temp", "kind", "rain"]], vegan.Regressor(max_steps=100)
    pipeline = make_pipeline(StandardScaler(), model)
    assert cross_val_score(pipeline, days[["temp"]], days.load, cv=2).min() > 0.5
    new = days_frame(200, seed=1)
    falls = permutation_importance(model.fit(labels, days.load), new[labels.columns], new.load)
    temp, kind, rain = falls.importances_mean
    assert min(temp, kind) > 0.2 > 0.02 > abs(rain)
