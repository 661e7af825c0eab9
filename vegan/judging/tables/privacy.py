"""Whether draws copy training rows, or lie nearer to them than to rows that did not train."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from vegan.columns.relations import Values, taken
from vegan.judging.tables.trial import Fold, Trial, count, joined, mean_and_error
from vegan.maths.scores import auc_parts, nearest, novelty

MAX_ROWS, POOL, MAX_POOL_VALUES, MAX_DRAWS = 600, 24_000, 2_000_000, 40


@dataclass
class Privacy:
    """`trained` and `unseen` are real rows' distances to the nearest draw."""

    metrics: dict[str, float]
    trained: Tensor
    unseen: Tensor


def score_privacy(trial: Trial) -> Privacy:
    folds = [fold.first(MAX_ROWS // len(trial.own_rows)) for fold in trial.own_rows]
    size = min(POOL, MAX_POOL_VALUES // trial.plain.table.width) // len(folds)
    parts = joined([_distances(trial, fold, size) for fold in folds])
    clusters = torch.cat([fold.clusters for fold in folds])
    trained, unseen = parts["trained"], parts["unseen"]
    above, below = auc_parts(unseen, trained)
    errors = mean_and_error(above, clusters)[1], mean_and_error(below, torch.arange(len(below)))[1]
    metrics = {
        "copies": parts["drawn copies"].mean().item(),
        "real_copies": parts["real copies"].mean().item(),
        "copies_error": mean_and_error(parts["drawn copies"] - parts["real copies"], clusters)[1],
        "nearer": above.mean().item(),
        "nearer_error": float(np.hypot(*errors)),
    }
    if (ratio := novelty(parts["drawn"], parts["real"])) is not None:
        metrics["novelty"] = ratio
    return Privacy(metrics, trained, unseen)


def _distances(trial: Trial, fold: Fold, size: int) -> Values:
    """Draws are made at the labels of the test rows, and of as many training rows."""
    rows = count(fold.test)
    both = joined([fold.test, taken(fold.train, slice(rows))])
    # Each different label gets as many draws, or a row would be near them for sharing its labels.
    labels = trial.label_features(both).numpy()
    distinct = torch.from_numpy(np.unique(labels, axis=0, return_index=True)[1])
    n = max(1, min(MAX_DRAWS * len(labels), size) // len(distinct))
    drawn = fold.draw(taken(both, distinct), n, "privacy", blanks=True)

    def outputs(values: Values) -> Tensor:
        return trial.encoded(values).nan_to_num()

    def whole(values: Values) -> Tensor:
        return torch.cat([trial.label_features(values), outputs(values)], 1)

    to_draws, train = nearest(whole(both), whole(drawn))[0].round(decimals=4), outputs(fold.train)
    from_real = nearest(outputs(fold.test), train)[0]
    from_draws = nearest(outputs(fold.draw(fold.test, 1, "copies", blanks=True)), train)[0]
    return {
        "unseen": to_draws[:rows],
        "trained": to_draws[rows:],
        "real": from_real,
        "drawn": from_draws,
        "real copies": (from_real < 1e-6).double(),
        "drawn copies": (from_draws < 1e-6).double(),
    }
