"""Where real and drawn rows differ, column by column and pair by pair, from tables of counts."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import torch
from torch import Tensor

from vegan.columns.kinds import Date, Number
from vegan.columns.relations import Values, marked
from vegan.judging.tables.trial import Trial, count, mean_and_error, spaced

BINS, MAX_CATEGORIES, MAX_PAIRED, FEW_VALUES = 6, 24, 60, 30
SURE = 5  # standard deviations of χ², which is high since many pairs are tried
EXPECTED = 12  # draws of a value, from which having none is a fault


@dataclass
class Differences:
    """
    Attributes:
        columns, pairs: From the worst down, each one's excess χ² for a row, and whether it is sure.
            A pair's leaves out what its two columns have by themselves.
        strangers: Values or pairs of values that no real row has, with their share of the draws.
        unseen: The share of the draws that have any value or pair which no training row has; the
            same for held-out rows; and the standard error of their difference.
        absent: Values that many training rows have, and no draw.
    """

    columns: dict[str, tuple[float, bool]]
    pairs: dict[tuple[str, str], tuple[float, bool]]
    strangers: list[tuple[str, float]]
    unseen: tuple[float, float, float]
    absent: list[str]


def find_differences(
    trial: Trial, train: Values, real: Values, drawn: Values, clusters: Tensor
) -> Differences:
    labels, outputs = trial.schema.label_names, list(trial.schema.table.drawn)
    paired = spaced(labels, MAX_PAIRED // 3) + spaced(outputs, MAX_PAIRED)
    bins = {name: _bins(trial, name, real, drawn) for name in {*paired, *outputs}}
    # Rows of one cluster repeat much of their evidence.
    weight, rows = (len(clusters.unique()) / len(clusters)) ** 0.5, count(real)
    alone = {name: _chi_square(each, rows) for name, each in bins.items()}

    def excess(value: float, freedom: float) -> tuple[float, bool]:
        return (value - freedom) / rows, weight * value - freedom > SURE * (2 * freedom + 4) ** 0.5

    pairs = {}
    for a, b in combinations(paired, 2):
        if b not in labels:
            value, freedom = _chi_square(bins[a] * (bins[b].max() + 1) + bins[b], rows)
            own = [alone[name] for name in (a, b) if name not in labels]
            pairs[a, b] = excess(value - sum(max(0, v - f) for v, f in own), freedom)
    columns = {name: excess(*alone[name]) for name in outputs}
    discrete = [name for name in paired if _is_discrete(trial, name)]
    strangers, unseen = _strangers(trial, discrete, train, real, drawn, clusters)
    absent = [
        each
        for name in discrete
        if name not in labels
        for each in _absent(trial, name, train, real, drawn)
    ]
    return Differences(_worst_first(columns), _worst_first(pairs), strangers, unseen, absent)


def shown(trial: Trial, name: str, value: float) -> str:
    cell = trial.schema.columns[name].typed(np.array([value]))[0] if value < 1e199 else "blank"
    return f"{name} = {cell}"


def _worst_first[Key](figures: dict[Key, tuple[float, bool]]) -> dict[Key, tuple[float, bool]]:
    return dict(sorted(figures.items(), key=lambda item: -item[1][0]))


def _bins(trial: Trial, name: str, real: Values, drawn: Values) -> np.ndarray:
    """For the real rows and then the draws. A spike, a blank and each tail get their own."""
    values = marked(torch.cat([real[name], drawn[name]])).numpy()
    distinct, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    if trial.is_category(name):
        return (-counts).argsort().argsort().clip(max=MAX_CATEGORIES)[places]
    edges = np.quantile(values, [0.04, *np.arange(1, BINS) / BINS, 0.96], method="lower")
    edges = np.r_[edges, np.nextafter(distinct[counts > len(values) / 20], -np.inf), 1e199]
    return np.unique(np.searchsorted(np.sort(edges), values), return_inverse=True)[1]


def _chi_square(cells: np.ndarray, rows: int) -> tuple[float, float]:
    """Pearson's, between the first `rows` and the others, with its degrees of freedom."""
    totals, share = np.bincount(cells), rows / len(cells)
    real = np.bincount(cells[:rows], minlength=len(totals))[totals > 0]
    expected = share * totals[totals > 0]
    return float(((real - expected) ** 2 / (expected * (1 - share))).sum()), len(real) - 1


def _is_discrete(trial: Trial, name: str) -> bool:
    column = trial.schema.columns[name]
    few = (
        isinstance(column, Number)
        and not isinstance(column, Date)
        and column.distinct <= FEW_VALUES
    )
    return trial.is_category(name) or (few and column.distinct < count(trial.folds[0].train) / 10)


def _strangers(
    trial: Trial, names: list[str], train: Values, real: Values, drawn: Values, clusters: Tensor
) -> tuple[list[tuple[str, float]], tuple[float, float, float]]:
    sizes = [count(each) for each in (train, real, drawn)]
    values = {n: marked(torch.cat([train[n], real[n], drawn[n]])).numpy() for n in names}
    codes = {name: np.unique(each, return_inverse=True)[1] for name, each in values.items()}
    new, found = np.zeros(sum(sizes), bool), []
    for group in [*combinations(names, 1), *combinations(names, 2)]:
        if group[-1] in trial.schema.label_names:
            continue
        cells = codes[group[0]] * (codes[group[-1]].max() + 1) + codes[group[-1]]
        parts = np.split(cells, np.cumsum(sizes)[:-1])
        trained, tested, made = (np.bincount(each, minlength=cells.max() + 1) for each in parts)
        new |= trained[cells] == 0
        never = made * (trained + tested == 0)
        for cell in np.argsort(-never)[: min(2, (never > 0).sum())]:
            row = np.argmax(cells == cell)
            text = " and ".join(shown(trial, name, values[name][row]) for name in group)
            found.append((text, never[cell] / sizes[2]))
    _, held, made = torch.from_numpy(new).double().split(sizes)
    error = mean_and_error(made.view(len(held), -1).mean(1) - held, clusters)[1]
    return sorted(found, key=lambda each: -each[1]), (made.mean().item(), held.mean().item(), error)


def _absent(trial: Trial, name: str, train: Values, real: Values, drawn: Values) -> list[str]:
    values, counts = marked(train[name]).unique(return_counts=True)
    common = (counts - 2 * counts.sqrt()) / counts.sum() * count(drawn) >= EXPECTED  # at the least
    lost = (
        common & torch.isin(values, marked(real[name])) & ~torch.isin(values, marked(drawn[name]))
    )
    return [shown(trial, name, value) for value in values[lost].tolist()]
