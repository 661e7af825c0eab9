"""All that is measured of a table's model."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd
import torch

from vegan.columns.kinds import find_column
from vegan.columns.missing import usable_rows
from vegan.columns.relations import Values, taken
from vegan.errors import InputError
from vegan.io.tables import tidy
from vegan.judging.tables import trees
from vegan.judging.tables.accuracy import Accuracy, label_importance, score_accuracy
from vegan.judging.tables.differences import Differences, find_differences
from vegan.judging.tables.folds import frame_trial
from vegan.judging.tables.privacy import Privacy, score_privacy
from vegan.judging.tables.totals import Totals, score_totals
from vegan.judging.tables.trial import Trial, by_folds
from vegan.sampling.sampler import Sampler

MAX_REAL_ROWS, DRAWS, MAX_COPY_ROWS = 2000, 3, 4000


@dataclass
class Evidence:
    """`real` are the rows that draws should pass for, and `drawn` has `DRAWS` for each."""

    trial: Trial
    real: Values
    drawn: Values
    accuracy: Accuracy
    totals: Totals | None
    importance: dict[str, tuple[float, float]]
    detection: trees.Detection | None
    differences: Differences
    utility: dict[str, tuple[float, float, float]]
    privacy: Privacy | None

    @cached_property
    def metrics(self) -> dict[str, float]:
        metrics = dict(self.accuracy.metrics)
        metrics |= self.totals.metrics if self.totals else {}
        metrics |= self.privacy.metrics if self.privacy else {}
        if self.detection:
            metrics |= {"detect": self.detection.auc, "detect_error": self.detection.error}
        if self.utility:
            metrics["utility"], metrics["utility_error"] = trees.error_ratio(self.utility)
        metrics["unseen"], metrics["real_unseen"], metrics["unseen_error"] = self.differences.unseen
        metrics |= {f"importance/{name}": rise for name, (rise, _) in self.importance.items()}
        errors = {
            name: each.get("error", each.get("wrong"))
            for name, each in self.accuracy.columns.items()
        }
        return metrics | {
            f"error/{name}": each for name, each in errors.items() if each is not None
        }


def weigh(trial: Trial) -> Evidence:
    folds = [fold.first(MAX_REAL_ROWS // len(trial.lookalikes)) for fold in trial.lookalikes]
    real = by_folds(folds, lambda fold: fold.test)
    drawn = by_folds(folds, lambda fold: fold.draw(fold.test, DRAWS, "detect", blanks=True))
    clusters, train = (
        torch.cat([fold.clusters for fold in folds]),
        by_folds(folds, lambda f: f.train),
    )
    copies = [f.draw(taken(f.train, slice(MAX_COPY_ROWS)), 1, "copy", blanks=True) for f in folds]
    accuracy = score_accuracy(trial)
    return Evidence(
        trial,
        real,
        drawn,
        accuracy,
        score_totals(trial, accuracy),
        label_importance(trial),
        trees.detect(trial, real, drawn, clusters),
        find_differences(trial, train, real, drawn, clusters),
        trees.utility(trial, folds, copies),
        score_privacy(trial) if trial.own_rows else None,
    )


def evidence_of(sampler: Sampler, frame: pd.DataFrame, train: pd.DataFrame | None) -> Evidence:
    schema = sampler.schema
    if schema.image:
        raise InputError("score takes a table's model; judge images with vegan test")

    def usable(table: pd.DataFrame) -> pd.DataFrame:
        if not isinstance(table, pd.DataFrame):
            raise InputError(f"score takes a DataFrame, not {type(table).__name__}")
        table = tidy(table)
        table = table[[find_column(name, table.columns) for name in schema.columns]]
        table = schema.with_blanks(table.set_axis(list(schema.columns), axis=1))
        return usable_rows(table, schema.label_names, list(schema.table.drawn), False)[0]

    return weigh(frame_trial(sampler, usable(frame), None if train is None else usable(train)))
