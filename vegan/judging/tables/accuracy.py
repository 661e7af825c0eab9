"""Proper scores of the draws at held-out labels, beside those of two simple baselines."""

import math
from dataclasses import dataclass, field

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.relations import Values, taken
from vegan.data import Rows
from vegan.judging.tables.trial import Fold, Trial, by_folds, count, mean_and_error, spaced
from vegan.maths.linear import ridge
from vegan.maths.scores import crps, energy_score, rank_levels
from vegan.maths.seeds import stream

DRAWS, FEWEST_DRAWS, MAX_DRAWN_VALUES, MAX_DRAWS = 100, 20, 20_000_000, 150_000
EXACT = 1e-3  # an error in standard deviations, below which the labels fix an output
MAX_LABELS, SHUFFLED_ROWS, PATH_ROWS = 20, 400, 200


@dataclass
class Accuracy:
    """
    Attributes:
        real, drawn: The test rows, and their (rows, n) draws.
        columns: For each output, figures in its own units.
        levels: By method, the real numbers' ranks among the draws.
        correlations: Between the numbers, real and drawn, less the part that the labels explain.
    """

    real: Values
    drawn: Values
    clusters: Tensor
    metrics: dict[str, float] = field(default_factory=dict)
    columns: dict[str, dict[str, float]] = field(default_factory=dict)
    levels: dict[str, Tensor] = field(default_factory=dict)
    correlations: tuple[Tensor, Tensor] | None = None

    def record(self, name: str, values: Tensor) -> None:
        mean, error = mean_and_error(values, self.clusters)
        self.metrics |= {name: mean, f"{name}_error": error}


def score_accuracy(trial: Trial) -> Accuracy:
    """Scores are in standard deviations of each output. Baselines' names carry a prefix."""
    real = by_folds(trial.folds, lambda fold: fold.test)
    rows, width = count(real), trial.plain.table.width
    n = max(FEWEST_DRAWS, min(DRAWS, MAX_DRAWN_VALUES // (rows * width), MAX_DRAWS // rows))
    purpose = "scores" if trial.series is None else "paths"
    drawn = by_folds(trial.folds, lambda fold: _without_blanks(fold, n, purpose))
    clusters = torch.cat([fold.clusters for fold in trial.folds])
    result = Accuracy(
        real, {k: v.view(rows, n) for k, v in drawn.items()}, clusters, {"rows": rows}
    )
    observed = ~(target := trial.encoded(real)).isnan()
    baselines = map(torch.cat, zip(*(_baselines(trial, f, n) for f in trial.folds), strict=True))
    methods = [trial.encoded(drawn).view(rows, n, width), *baselines]
    model, linear, ignoring = (each.nan_to_num() * observed[:, None] for each in methods)
    target, numbers = target.nan_to_num(), trial.plain.layout.numbers
    varying = (model.mean(1) - target).square().mean(0).sqrt() > EXACT
    scored = (observed & varying)[:, :numbers]
    _score(
        result, {"": model, "linear_": linear, "unconditional_": ignoring}, target, varying, scored
    )
    if trial.series is not None:
        _allow_for_persistence(result, (model, linear, ignoring), varying, scored)
    if not varying.any():
        result.metrics["exact"] = 1
    if scored.any(0).sum() > 1 and rows > 2:
        _score_dependence(result, model[..., :numbers], target[:, :numbers], scored)
    result.columns = {
        name: _own_units(trial, result, name) for name in trial.plain.table.names if name in real
    }
    return result


def _score(
    result: Accuracy, methods: dict[str, Tensor], target: Tensor, varying: Tensor, scored: Tensor
) -> None:
    energies, numbers = {}, scored.shape[1]
    for prefix, draws in methods.items():
        energies[prefix] = _energies(draws, target)
        result.metrics[f"{prefix}energy"] = energies[prefix].mean().item()
        _score_spread(result, prefix, draws * varying, target * varying)
        if scored.any():
            _score_numbers(result, prefix, draws[..., :numbers], target[:, :numbers], scored)
    for baseline in ("linear", "unconditional"):
        other = energies[f"{baseline}_"]
        result.record(f"gain_over_{baseline}", (other - energies[""]) / (other.mean() + EXACT))


def _allow_for_persistence(
    result: Accuracy, methods: tuple[Tensor, ...], varying: Tensor, scored: Tensor
) -> None:
    """What happened is one path. The model's own paths show how much a figure varies among them."""
    rows, figures = torch.tensor(spaced(range(len(scored)), PATH_ROWS)), []
    model, linear, ignoring = (each[rows, -FEWEST_DRAWS - 10 :] for each in methods)
    for path in range(FEWEST_DRAWS):
        others = torch.cat([model[:, :path], model[:, path + 1 :]], 1)
        trial = Accuracy({}, {}, result.clusters[rows])
        draws = {"": others, "linear_": linear, "unconditional_": ignoring}
        _score(trial, draws, model[:, path], varying, scored[rows])
        figures.append(
            trial.metrics | {"spread_skill": math.log(trial.metrics["spread_skill"] + 1e-9)}
        )
    for name, spread in pd.DataFrame(figures).std().items():
        if (key := f"{name}_error") in result.metrics:
            # A fault would widen the stretches' own error, and so excuse itself.
            claimed = name.startswith("gain") and result.metrics[name] > 0
            result.metrics[key] = max(result.metrics[key], spread) if claimed else spread


def label_importance(trial: Trial) -> dict[str, tuple[float, float]]:
    """For each label, the energy score's relative rise once it is shuffled, and its error."""
    folds = [fold.first(SHUFFLED_ROWS // len(trial.lookalikes)) for fold in trial.lookalikes]
    target = trial.encoded(by_folds(folds, lambda fold: fold.test))
    clusters = torch.cat([fold.clusters for fold in folds])

    def energies(name: str | None) -> Tensor:
        def draws(fold: Fold) -> Values:
            picks = torch.randint(
                count(fold.train), fold.clusters.shape, generator=stream("shuffle")
            )
            test = {**fold.test, name: fold.train[name][picks]} if name else fold.test
            return _without_blanks(
                Fold(fold.train, test, fold.clusters, fold.draw), FEWEST_DRAWS, "labels"
            )

        drawn = trial.encoded(by_folds(folds, draws)).unflatten(0, (len(target), -1))
        return _energies(drawn.nan_to_num() * ~target.isnan()[:, None], target.nan_to_num())

    if not (names := spaced(trial.schema.label_names, MAX_LABELS)):
        return {}
    usual = energies(None)
    rises = {name: (energies(name) - usual) / (usual.mean() + EXACT) for name in names}
    figures = {name: mean_and_error(rise, clusters) for name, rise in rises.items()}
    return dict(sorted(figures.items(), key=lambda item: -item[1][0]))


def _without_blanks(fold: Fold, n: int, purpose: str) -> Values:
    """A real value is compared with the draws that have one, where any does."""
    filled = {}
    for name, values in fold.draw(fold.test, n, purpose, blanks=False).items():
        values = values.view(-1, n)
        if (blank := values.isnan()).any():
            turns = torch.arange(n) % (~blank).sum(1, keepdim=True).clamp(min=1)
            values = values.gather(1, blank.int().argsort(dim=1, stable=True).gather(1, turns))
        filled[name] = values.flatten()
    return filled


def _baselines(trial: Trial, fold: Fold, n: int) -> tuple[Tensor, Tensor]:
    """Ridge regression plus resampled residuals, and training rows picked at random."""
    schema, rng = trial.plain, stream("baselines")
    labels = schema.coordinates(fold.train, count(fold.train))
    outputs = Rows(labels, trial.encoded(fold.train)).imputed(schema.layout).outputs
    picks = torch.randint(len(outputs), (count(fold.test), n), generator=rng)
    slope, intercept, residuals = ridge(trial.label_features(fold.train).double(), outputs.double())
    means = (trial.label_features(fold.test).double() @ slope + intercept).float()[:, None]
    draws, numbers = means + residuals.float()[picks], schema.layout.numbers
    # A residual makes no sense for a category, so it is drawn from the fitted shares.
    waits = torch.empty_like(draws[..., numbers:]).exponential_(generator=rng)
    draws[..., numbers:] = means[..., numbers:].clamp(min=1e-6) / waits
    return schema.codec.snap(draws), outputs[picks]


def _energies(draws: Tensor, target: Tensor) -> Tensor:
    return torch.cat(
        [energy_score(*pair) for pair in zip(draws.split(256), target.split(256), strict=True)]
    )


def _score_spread(result: Accuracy, prefix: str, draws: Tensor, target: Tensor) -> None:
    """As `SpreadSkill`, with the standard error of its logarithm."""
    variances = draws.var(1).sum(1) * (1 + 1 / draws.shape[1])
    errors = (draws.mean(1) - target).square().sum(1)
    result.metrics[f"{prefix}spread_skill"] = (variances.sum() / errors.sum()).sqrt().item()
    if not prefix:
        parts = (variances / variances.mean()).nan_to_num() - errors / errors.mean()
        result.metrics["spread_skill_error"] = mean_and_error(parts / 2, result.clusters)[1]


def _score_numbers(
    result: Accuracy, prefix: str, draws: Tensor, target: Tensor, scored: Tensor
) -> None:
    levels = rank_levels(draws, target, stream("ties"))
    inside = ((levels - 0.5).abs() <= 0.45) & scored
    result.levels[prefix] = levels[scored]
    result.metrics[f"{prefix}crps"] = crps(draws, target)[scored].mean().item()
    result.metrics[f"{prefix}coverage90"] = (inside.sum() / scored.sum()).item()
    if not prefix:
        misses = (inside.sum(1) - 0.9 * scored.sum(1)) / scored.sum(1).float().mean()
        error = mean_and_error(misses, result.clusters)[1]
        result.metrics["coverage90_error"] = max(error, 0.3 / math.sqrt(scored.sum()))


def _score_dependence(result: Accuracy, draws: Tensor, target: Tensor, scored: Tensor) -> None:
    """Ranks among the draws leave out the labels' part, and are not swayed by heavy tails."""
    rng, others = stream("ties"), draws[:, 5:]
    real = (rank_levels(others, target, rng) - 0.5) * scored
    drawn = torch.cat(
        [(rank_levels(others, each, rng) - 0.5) * scored for each in draws[:, :5].unbind(1)]
    )
    ours, theirs = (each.T.corrcoef().nan_to_num() for each in (real, drawn))
    used = int(scored.any(0).sum())
    result.correlations = ours, theirs
    gaps = (ours - theirs).fill_diagonal_(0).abs()
    result.metrics["correlation_gap"] = gaps.sum().item() / (used * (used - 1))


def _own_units(trial: Trial, result: Accuracy, name: str) -> dict[str, float]:
    present = ~(result.real[name].isnan() | result.drawn[name].isnan().any(1))
    real, drawn = (taken({name: each[name]}, present)[name] for each in (result.real, result.drawn))
    if not len(real):
        return {}
    if trial.is_category(name):
        return {"wrong": (drawn.mode(1).values != real).double().mean().item()}
    ranked = drawn.sort(1).values
    low, median, high = (
        ranked[:, round(level * (drawn.shape[1] - 1))] for level in (0.05, 0.5, 0.95)
    )
    levels = rank_levels(drawn[..., None], real[:, None], stream("ties"))
    figures = {
        "error": (median - real).abs(),
        "width": high - low,
        "inside": (levels - 0.5).abs() <= 0.45,
    }
    return {name: each.double().mean().item() for name, each in figures.items()}
