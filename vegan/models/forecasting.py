"""Measuring a `Timeline` on the rows that a table's model did not train on."""

import math

import numpy as np
import torch
from scipy.optimize import nnls
from torch import Tensor

from vegan.columns.codecs import ROWS_PER_PASS
from vegan.columns.kinds import Category
from vegan.columns.relations import Values, taken
from vegan.columns.schema import Schema
from vegan.columns.times import DAY, Time
from vegan.data import PreparedData, Rows
from vegan.maths.scores import rank_levels
from vegan.maths.seeds import stream
from vegan.nets.generator import Generator
from vegan.sampling.timeline import Timeline, in_time_order, moments, series_of

DRAWS, MAX_ROWS, MAX_DRIFT_ROWS, MAX_VALUES = 32, 4000, 1000, 100_000
HORIZONS = 0, 1 / 128, 1 / 32, 1 / 8, 1 / 3  # of the training rows' span
OWN = 4  # draws that stand in for real rows, to show how large errors are without drift
ANOMALY = 10 * DAY
LEVEL, NOISE = 0.9, 1.1  # errors count once they pass the draws' own by this factor
LAGS = 1, 2, 3, 4, 6, 8, 12, 16, 20, 24, 30, 36, 48, 72, 96, 144
SCALES = 1, 4, 16, 64, 256  # in steps between rows


@torch.no_grad()
def fit_timeline(generator: Generator, data: PreparedData) -> Timeline | None:
    """Without validation rows it takes training rows, whose errors may be too small."""
    source, schema = data.source, data.source.schema
    if schema.image or not schema.date or source.label_table is None:
        return None
    folds = data.split.valid if len(data.split.valid[0]) else data.split.train
    index = torch.cat(folds)
    members = torch.arange(len(folds)).repeat_interleave(torch.tensor(list(map(len, folds))))
    values = schema.read_labels(source.label_table.iloc[index.numpy()])
    times = moments(schema, values)
    names = _series_names(schema, values, times)
    series = series_of(names, values, len(index)) * len(folds) + members
    most = max(100, min(MAX_ROWS, MAX_VALUES // schema.layout.size))
    stretches = in_time_order(times, series).split(most // 4)
    kept = torch.cat([stretches[k] for k in torch.randperm(len(stretches))[:5].sort().values])
    innovations = _innovations(generator, schema, source.rows[index[kept]], members[kept])
    kernels, shares = _persistence(innovations, times[kept], series[kept])

    some = torch.randperm(len(index))[: min(most, MAX_DRIFT_ROWS)]
    rows, dates = source.rows[index[some]], taken(values, some)[schema.date.name]
    horizons, drift = _drift(generator, schema, rows, members[some], dates)
    return Timeline(horizons, drift, names, kernels, shares)


def _series_names(schema: Schema, values: Values, times: Tensor) -> list[str]:
    """The fewest category labels that keep rows of one time apart as well as all of them do."""

    def distinct(names: list[str]) -> int:
        return int(series_of(["", *names], {**values, "": times}, len(times)).max())

    names = [column.name for column in schema.labels if isinstance(column, Category)]
    most = distinct(names)
    for name in sorted(names, key=lambda name: len(values[name].unique())):
        if distinct(others := [each for each in names if each != name]) >= 0.99 * most:
            names = others
    return names


def _draws(
    generator: Generator, schema: Schema, labels: Tensor, members: Tensor
) -> tuple[Tensor, Tensor]:
    """(rows, draws, ...) noise, and the outputs that it gives."""
    noise = torch.randn(len(labels), DRAWS, generator.latent)
    every = noise.flatten(0, 1), *(each.repeat_interleave(DRAWS, 0) for each in (labels, members))
    # The rows come sorted by member, so they are mixed to give each pass its share of all.
    order = torch.randperm(len(every[0]), generator=stream("passes"))
    parts = [
        generator.dealt(*(each[rows] for each in every)) for rows in order.split(ROWS_PER_PASS)
    ]
    return noise, schema.codec.snap(torch.cat(parts)[order.argsort()].unflatten(0, (-1, DRAWS)))


def _drift(
    generator: Generator, schema: Schema, rows: Rows, members: Tensor, dates: Tensor
) -> tuple[list[float], list[list[float]]]:
    """Forecast each row from earlier origins, by holding the date's slowest part there."""
    date, numbers = schema.date, schema.layout.numbers
    assert isinstance(date, Time)

    def draws_from(origins: Tensor) -> Tensor:
        labels = rows.labels.clone()
        labels[:, schema.labels.index(date)] = date.coordinate(origins).float()
        return _draws(generator, schema, labels, members)[1][..., :numbers]

    def usual_size(errors: Tensor) -> Tensor:
        return (errors.abs() / spread).flatten(0, 1).nanquantile(LEVEL, 0)

    span = date.end - date.start + 1
    horizons, drift = [share * span for share in HORIZONS], [torch.zeros(numbers)]
    if not numbers:
        return horizons, [[] for _ in horizons]
    # Errors are measured against the draws that will be widened, which a trend takes from its end.
    last = draws_from(dates if date.period else torch.full_like(dates, date.end))
    spread = last[:, OWN:].std(1, keepdim=True)
    spread = spread.where(spread > 1e-6, math.nan)
    own = usual_size(last[:, :OWN] - last[:, OWN:].mean(1, keepdim=True)).clamp(min=0.5)
    for horizon in horizons:
        # A season goes on into next year. Only the weeks' own ups and downs are lost.
        origins = dates - (min(horizon, ANOMALY) if date.period else horizon)
        errors = rows.outputs[:, None, :numbers] - draws_from(origins).mean(1, keepdim=True)
        errors[origins < date.start] = math.nan
        ratios = (usual_size(errors) / own).nan_to_num()
        drift.append(drift[-1].maximum((ratios.square() - 1).where(ratios > NOISE, 0)))
    return horizons, torch.stack(drift[1:]).tolist()


def _innovations(generator: Generator, schema: Schema, rows: Rows, members: Tensor) -> Tensor:
    """(rows, latent): the noise that would have drawn each row, by regression on its ranks."""
    noise, draws = _draws(generator, schema, rows.labels, members)
    ranks = (draws + 1e-5 * torch.randn_like(draws)).argsort(1).argsort(1)
    scores = torch.special.ndtri((ranks + 0.5) / DRAWS)
    real = torch.special.ndtri(rank_levels(draws, rows.outputs).clamp(0.005, 0.995))
    real, innovations = real * ~rows.outputs.isnan(), torch.zeros_like(noise[:, 0])
    for own in (members == member for member in members.unique()):
        x, y = scores[own].flatten(0, 1), noise[own].flatten(0, 1)
        gram = x.T @ x + 1e-3 * len(x) * torch.eye(x.shape[1])
        innovations[own] = real[own] @ torch.linalg.solve(gram, x.T @ y)
    return innovations / innovations.square().mean(0).sqrt().clamp(min=1e-9)


def _persistence(
    innovations: Tensor, times: Tensor, series: Tensor
) -> tuple[list[list[float]], list[list[float]]]:
    """Kernels and their shares, by least squares on products of rows that are in time order."""
    first = torch.cat([torch.arange(max(0, len(times) - lag)) for lag in LAGS])
    second = torch.cat([torch.arange(min(lag, len(times)), len(times)) for lag in LAGS])
    paired = (series[first] == series[second]) & (times[second] > times[first])
    first, second = first[paired], second[paired]
    if not len(first):
        return [], [[] for _ in innovations.T]
    lags = times[second] - times[first]
    step = lags[: len(times)].quantile(0.25).item()
    kernels = [[step * scale, 0.0] for scale in SCALES]
    kernels += [[4 * DAY, math.tau / DAY]] * (step < DAY / 4)
    basis = torch.stack([(-lags / scale).exp() * (lags * rate).cos() for scale, rate in kernels], 1)
    orthogonal, triangle = torch.linalg.qr(basis)
    targets = orthogonal.T @ (innovations[first] * innovations[second]).double()
    shares = np.stack([nnls(triangle.numpy(), each.numpy())[0] for each in targets.T])
    return kernels, (shares / shares.sum(1, keepdims=True).clip(min=1)).tolist()
