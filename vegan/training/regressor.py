"""`vegan.Regressor`: the default table model as a scikit-learn estimator."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from vegan.models import ConditionalGAN
from vegan.training.api import fit

LEAST_ROWS = 3


class Regressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Learns the whole law of y given X. X is an array, or a DataFrame with columns of any kind.

    Args:
        max_steps: The run's length. By default it follows the table's size.
        model: By default, `VECGAN()`. A copy of it is trained.
        table: Options of `Table`, such as `{"periods": {"hour": 24}}`.
        random_state: The seed of the fit.

    Attributes:
        model_: The fitted `Sampler`, whose outputs are named in `output_names_`.
    """

    def __init__(
        self,
        max_steps: int | None = None,
        model: ConditionalGAN | None = None,
        table: dict[str, Any] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.max_steps, self.model, self.table = max_steps, model, table
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        validate_data(self, X, y, skip_check_array=True)
        labels = self._labels(X, reset=True)
        y = check_array(y, dtype=np.float64, ensure_2d=False, input_name="y", estimator=self)
        check_consistent_length(labels, y)
        self._single, prefix = y.ndim == 1, "y"
        while labels.columns.str.casefold().str.fullmatch(rf"{prefix}\d+").any():
            prefix += "_"
        outputs = pd.DataFrame(y).add_prefix(prefix)
        self.output_names_ = list(outputs)
        self.model_ = fit(
            labels.join(outputs),
            list(labels),
            model=copy.deepcopy(self.model),
            seed=check_random_state(self.random_state).randint(2**31),
            trainer={"max_steps": self.max_steps, "enable_progress_bar": False},
            **{"ids": []} | (self.table or {}),
        )
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The mean of y."""
        check_is_fitted(self)
        return self._shaped(self.model_.means(self._labels(X))[self.output_names_])

    def quantiles(
        self, X: Any, levels: Sequence[float], n: int = 1000, seed: int = 0
    ) -> np.ndarray:
        """(rows, levels), with a last axis for several outputs."""
        check_is_fitted(self)
        bands = self.model_.quantiles(self._labels(X), levels, n, seed)
        return self._shaped(bands[self.output_names_], len(levels))

    def sample(self, X: Any, n: int = 1, seed: int = 0) -> np.ndarray:
        """(rows, n) draws, with a last axis for several outputs."""
        check_is_fitted(self)
        return self._shaped(self.model_.sample(self._labels(X), n, seed)[self.output_names_], n)

    def _labels(self, X: Any, reset: bool = False) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = validate_data(self, X, reset=reset, ensure_min_samples=LEAST_ROWS if reset else 1)
        names = getattr(self, "feature_names_in_", [f"x{k}" for k in range(self.n_features_in_)])
        return pd.DataFrame(X).set_axis(names, axis=1).reset_index(drop=True)

    def _shaped(self, outputs: pd.DataFrame, *each: int) -> np.ndarray:
        values = outputs.to_numpy(np.float64).reshape(-1, *each, outputs.shape[1])
        return values[..., 0] if self._single else values
