"""The figures of a table's report."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import ConciseDateFormatter
from matplotlib.figure import Figure

from vegan.columns.kinds import Category, Column, Date
from vegan.columns.times import Time
from vegan.judging.report.page import BASELINE, DRAWN, REAL, panels, short

MAX_POINTS, MAX_TICKS = 500, 12


def along_labels(
    labels: Sequence[Column], outputs: Sequence[Column], real: pd.DataFrame, drawn: pd.DataFrame
) -> Figure:
    """A row for each label and a column for each output. Both frames hold both."""
    figure, axes = panels(len(labels), len(outputs))
    pairs = [(label, output) for label in labels for output in outputs]
    for axis, (label, output) in zip(axes, pairs, strict=True):
        _scatter(axis, label, output, real, drawn)
    figure.legend(
        *axes[0].get_legend_handles_labels(), loc="outside upper left", ncols=2, markerscale=2
    )
    return figure


def calibration(levels: np.ndarray, baseline: np.ndarray) -> Figure:
    """`levels` are the ranks of real values among the draws, from 0 to 1."""
    figure, (curve, ranks) = panels(1, 2, 3.8)
    nominal = np.linspace(0, 1, 41)
    curve.plot([0, 1], [0, 1], ":", color=REAL, label="ideal")
    for values, color, name in ((baseline, BASELINE, "linear baseline"), (levels, DRAWN, "model")):
        covered = np.searchsorted(np.sort(2 * np.abs(values.ravel() - 0.5)), nominal) / values.size
        curve.plot(nominal, covered, color=color, label=name)
    curve.set(xlabel="width of the central interval", ylabel="share of real values inside")
    curve.legend()
    ranks.hist(levels.ravel(), bins=10, range=(0, 1), density=True, color=DRAWN, rwidth=0.9)
    ranks.axhline(1, linestyle=":", color=REAL)
    ranks.set(xlabel="rank of the real value among the draws", ylabel="density")
    return figure


def dependence(names: list[str], real: np.ndarray, drawn: np.ndarray) -> Figure:
    """Two correlation matrices, and their difference."""
    figure, axes = panels(1, 3, 3.6)
    ticks = range(0, len(names), -(-len(names) // MAX_TICKS))
    shown = [short(names[tick]) for tick in ticks]
    matrices = {"real": real, "drawn": drawn, "drawn minus real": drawn - real}
    for axis, (title, matrix) in zip(axes, matrices.items(), strict=True):
        image = axis.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1)
        axis.set(title=title, yticks=[])
        axis.set_xticks(ticks, shown, rotation=90, fontsize=7)
    axes[0].set_yticks(ticks, shown, fontsize=7)
    figure.colorbar(image, ax=axes)
    figure.set_figheight(3.6)
    return figure


def nearness(real: np.ndarray, drawn: np.ndarray) -> Figure:
    figure, (axis,) = panels(1, 1, 4.5)
    for values, color, name in ((real, REAL, "held-out rows"), (drawn, DRAWN, "draws")):
        axis.ecdf(values, color=color, label=name)
    axis.set(xlabel="distance to the nearest training row", ylabel="share at most that far")
    axis.legend()
    return figure


def _scatter(axis: Axes, x: Column, y: Column, real: pd.DataFrame, drawn: pd.DataFrame) -> None:
    rng = np.random.default_rng(0)
    for frame, color, name in ((real, REAL, "real"), (drawn, DRAWN, "drawn")):
        shown = frame[[x.name, y.name]].dropna()[:MAX_POINTS]
        across, up = (_positions(column, shown[column.name], rng) for column in (x, y))
        axis.scatter(across, up, s=7, alpha=0.5, linewidths=0, color=color, label=name)
    axis.set(xlabel=short(x.name), ylabel=short(y.name))
    for column, side in ((x, axis.xaxis), (y, axis.yaxis)):
        if isinstance(column, Time | Date):
            side.set_major_formatter(
                ConciseDateFormatter(side.get_major_locator(), show_offset=False)
            )
        if isinstance(column, Category):
            ticks = range(0, len(column.values), -(-len(column.values) // MAX_TICKS))
            names = [short(str(column.values[tick])) for tick in ticks]
            side.set_ticks(ticks, names, rotation=45 if column is x and len(names) > 3 else 0)


def _positions(column: Column, values: pd.Series, rng: np.random.Generator) -> np.ndarray:
    """Categories and a few whole numbers are jittered, so that their shares can be seen."""
    jitter = rng.uniform(-0.2, 0.2, len(values))
    if isinstance(column, Category):
        return column.read(values) + jitter
    if isinstance(column, Time | Date):
        return values.to_numpy()
    few = getattr(column, "decimals", None) == 0 and values.max() - values.min() <= MAX_TICKS
    return values.to_numpy(float) + few * jitter
