"""Boosted trees as judges: of whether rows are real, and of what they are good for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import roc_auc_score
from torch import Tensor

from vegan.columns.relations import Values, taken
from vegan.judging.tables.trial import Fold, Trial, count, mean_and_error, spaced
from vegan.maths.scores import auc_parts

MAX_COLUMNS, MAX_CATEGORIES, FOLDS, LEAST_ROWS = 120, 200, 3, 12
MAX_TARGETS, MAX_CLASSES = 3, 8
FLOOR = 0.02  # of a target's variance, added to both errors so that two tiny ones are equal
SUSPECT = 0.55  # from this AUC on, the columns are asked what gave them away


@dataclass
class Detection:
    """`clues` has, for each column, how far the AUC falls once it is shuffled."""

    auc: float
    error: float
    clues: dict[str, float] = field(default_factory=dict)


def detect(trial: Trial, real: Values, drawn: Values, clusters: Tensor) -> Detection | None:
    """`drawn` has several draws for each real row. A cluster is never split between folds."""
    ids = clusters.unique(return_inverse=True)[1].numpy()
    if len(ids) < LEAST_ROWS or ids.max() + 1 < FOLDS:
        return None
    names, each = _names(trial), count(drawn) // len(ids)
    rows = np.vstack([_matrix(trial, values, names) for values in (real, drawn)])
    is_real, folds = np.arange(len(rows)) < len(ids), np.r_[ids, ids.repeat(each)] % FOLDS
    judges = [
        _fitted(HistGradientBoostingClassifier, trial, names, rows[folds != k], is_real[folds != k])
        for k in range(FOLDS)
    ]

    def odds(rows: np.ndarray) -> np.ndarray:
        result = np.zeros(len(rows))
        for fold, judge in enumerate(judges):
            result[folds == fold] = judge.decision_function(rows[folds == fold])
        return result

    scores = torch.from_numpy(odds(rows))
    above, below = auc_parts(scores[: len(ids)], scores[len(ids) :])
    auc, error = (
        above.mean().item(),
        mean_and_error(above + below.view(-1, each).mean(1), clusters)[1],
    )
    result, order = Detection(auc, error), np.random.default_rng(0).permutation(len(rows))
    for place, name in enumerate(names if auc > SUSPECT else ()):
        shuffled = rows.copy()
        shuffled[:, place] = rows[order, place]
        result.clues[name] = auc - roc_auc_score(is_real, odds(shuffled))
    result.clues = dict(sorted(result.clues.items(), key=lambda item: -item[1]))
    return result


def utility(
    trial: Trial, folds: Sequence[Fold], copies: Sequence[Values]
) -> dict[str, tuple[float, float, float]]:
    """For some columns, the error of trees that predict it in the test rows from the others.

    It gives the error after training on a fold's copy, then on as many real rows, each as a share
    of the column's variance, and the standard error of their difference.
    """
    names, clusters = _names(trial), torch.cat([fold.clusters for fold in folds])
    figures = {}
    for target in _targets(trial, names) if len(names) > 1 else ():
        others = [name for name in names if name != target]
        errors: list[list[Tensor]] = [[], [], []]
        for fold, copy in zip(folds, copies, strict=True):
            real = taken(fold.train, slice(count(copy)))
            for own, train, inputs in zip(
                errors, (copy, real, real), (others, others, []), strict=True
            ):
                own.append(_errors(trial, train, fold.test, inputs, target))
        drawn, trained, blind = map(torch.cat, errors)
        if (kept := ~(drawn + trained).isnan()).sum() >= LEAST_ROWS and (
            unit := blind[kept].mean()
        ) > 0:
            drawn, trained = drawn[kept] / unit, trained[kept] / unit
            error = mean_and_error(drawn - trained, clusters[kept])[1]
            figures[target] = drawn.mean().item(), trained.mean().item(), error
    return figures


def error_ratio(figures: dict[str, tuple[float, float, float]]) -> tuple[float, float]:
    """The geometric mean of `utility`'s ratios, and the standard error of its logarithm."""
    logs = [math.log((drawn + FLOOR) / (real + FLOOR)) for drawn, real, _ in figures.values()]
    errors = [error / ((drawn + real) / 2 + FLOOR) for drawn, real, error in figures.values()]
    return math.exp(np.mean(logs)), float(np.mean(errors))


def _names(trial: Trial) -> list[str]:
    labels, outputs = trial.schema.label_names, list(trial.schema.table.drawn)
    return spaced(labels, MAX_COLUMNS // 3) + spaced(outputs, MAX_COLUMNS)


def _targets(trial: Trial, names: list[str]) -> list[str]:
    """A class label, and outputs from the last back, since a table often ends with its target."""
    schema = trial.schema
    candidates = [name for name in reversed(names) if name in schema.table.slices]
    candidates = schema.label_names * schema.has_class_label + spaced(candidates, MAX_TARGETS)
    return [name for name in candidates if schema.columns[name].width <= MAX_CLASSES][:MAX_TARGETS]


def _errors(trial: Trial, train: Values, test: Values, inputs: list[str], target: str) -> Tensor:
    """Each test row's squared error or Brier score. Without inputs, that of the mean."""
    column, known = trial.schema.columns[target], ~train[target].isnan()
    seen, truth = (
        column.to_slice(column.coordinate(each)) for each in (train[target][known], test[target])
    )
    predicted = seen.mean(0).expand_as(truth).clone()
    if inputs and len(values := column.coordinate(train[target][known])) and values.std() > 0:
        rows, asked = _matrix(trial, taken(train, known), inputs), _matrix(trial, test, inputs)
        if trial.is_category(target):
            trees = _fitted(HistGradientBoostingClassifier, trial, inputs, rows, values.numpy())
            predicted[:, trees.classes_.astype(int)] = torch.from_numpy(trees.predict_proba(asked))
        else:
            trees = _fitted(HistGradientBoostingRegressor, trial, inputs, rows, values.numpy())
            predicted[:, 0] = torch.from_numpy(trees.predict(asked))
    return (predicted - truth).square().sum(1)


def _matrix(trial: Trial, values: Values, names: list[str]) -> np.ndarray:
    """A blank lies below every value, so that a column of blanks alone is no special case."""
    columns = [
        (values[name].nan_to_num(-1) + 1) % MAX_CATEGORIES
        if trial.is_category(name)
        else values[name].nan_to_num(-1e200)
        for name in names
    ]
    return torch.stack(columns, 1).numpy()


def _fitted(
    kind: type, trial: Trial, names: list[str], rows: np.ndarray, target: np.ndarray
) -> Any:
    return kind(
        max_iter=60,
        learning_rate=0.15,
        max_leaf_nodes=16,
        min_samples_leaf=min(20, max(3, len(rows) // 40)),
        categorical_features=[trial.is_category(name) for name in names],
        early_stopping=False,
        random_state=0,
    ).fit(rows, target)
