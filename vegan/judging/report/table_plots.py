"""The figures of a table's report. Each is small, so that a page can flow them to any width."""

import numpy as np
import torch
from matplotlib.axis import Axis, XAxis
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, DateFormatter
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from torch import Tensor

from vegan.columns.kinds import Category, Column, Date
from vegan.columns.relations import Values
from vegan.columns.times import DAY, Time
from vegan.judging.report.page import BASELINE, DRAWN, REAL, panels, short

MAX_POINTS, MAX_TICKS, BINS = 500, 10, 30
GREY = "#b4b4b4"


def distribution(column: Column, real: Tensor, drawn: Tensor) -> Figure:
    figure, (axis,) = panels(1, 1)
    blanks = [each.isnan().double().mean().item() for each in (real, drawn)]
    note = "\nblank: {:.0%} real, {:.0%} drawn".format(*blanks) * any(blanks)
    axis.set_title(short(column.name) + note, fontsize=9)
    both = [each[~each.isnan()].numpy() for each in (real, drawn)]
    if isinstance(column, Category):
        shares = [np.bincount(v.astype(int), minlength=column.width) / max(len(v), 1) for v in both]
        shown = np.argsort(-shares[0] - shares[1])[:MAX_TICKS][::-1]
        for share, color, shift in zip(shares, (GREY, DRAWN), (0.2, -0.2), strict=True):
            axis.barh(np.arange(len(shown)) + shift, share[shown], 0.4, color=color)
        axis.set_yticks(range(len(shown)), [short(str(column.values[k]), 16) for k in shown])
        axis.xaxis.set_major_formatter(PercentFormatter(1, 0))
    elif min(map(len, both)):
        edges, unit = _edges(column, np.concatenate(both)), DAY if isinstance(column, Date) else 1
        shares = [np.histogram(v.clip(edges[0], edges[-1]), edges)[0] / len(v) for v in both]
        axis.stairs(shares[0], edges / unit, fill=True, color=GREY)
        axis.stairs(shares[1], edges / unit, color=DRAWN, linewidth=1.5)
        axis.yaxis.set_major_formatter(PercentFormatter(1, 0))
        axis.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        _mark(axis.xaxis, column)
    return figure


def pair(x: Column, y: Column, real: Values, drawn: Values) -> Figure:
    figure, (axis,) = panels(1, 1)
    rng = np.random.default_rng(0)
    for values, color, name in ((real, REAL, "real"), (drawn, DRAWN, "drawn")):
        rows = torch.linspace(0, len(values[x.name]) - 1, MAX_POINTS).long().unique()
        across, up = (
            _positions(column, values[column.name][rows].numpy(), rng) for column in (x, y)
        )
        axis.scatter(across, up, s=5, alpha=0.55, linewidths=0, color=color, label=name)
    axis.set(xlabel=short(x.name), ylabel=short(y.name))
    _mark(axis.xaxis, x)
    _mark(axis.yaxis, y)
    figure.legend(loc="outside upper right", ncols=2, markerscale=2, borderpad=0)
    figure.set_figheight(2.8)
    return figure


def bands(name: str, times: Tensor, real: Tensor, drawn: Tensor) -> Figure:
    figure = Figure((7.5, 2.6), layout="constrained")
    axis, days = figure.subplots(), times.numpy() / DAY
    low, median, high = np.quantile(drawn.numpy(), [0.05, 0.5, 0.95], axis=1)
    axis.fill_between(days, low, high, color=DRAWN, alpha=0.25, linewidth=0, label="90% band")
    axis.plot(days, median, color=DRAWN, linewidth=0.8, label="median")
    axis.plot(days, real.numpy(), ".", color=REAL, markersize=2.5, label="real")
    axis.set(ylabel=short(name))
    _mark_dates(axis.xaxis, 8)
    figure.legend(loc="outside upper right", ncols=3, markerscale=2, borderpad=0)
    return figure


def calibration(levels: np.ndarray, baseline: np.ndarray) -> list[Figure]:
    """`levels` are the ranks of real values among the draws, from 0 to 1."""
    (first, (curve,)), (second, (ranks,)) = panels(1, 1), panels(1, 1)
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
    return [first, second]


def dependence(names: list[str], real: np.ndarray, drawn: np.ndarray) -> list[Figure]:
    """Two correlation matrices, and their difference."""
    figures, ticks = [], range(0, len(names), -(-len(names) // MAX_TICKS))
    shown = [short(names[tick], 12) for tick in ticks]
    for title, matrix in {"real": real, "drawn": drawn, "drawn minus real": drawn - real}.items():
        figure, (axis,) = panels(1, 1)
        figure.colorbar(axis.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1), shrink=0.8)
        axis.set_title(title, fontsize=9)
        axis.set_xticks(ticks, shown, rotation=90, fontsize=7)
        axis.set_yticks(ticks, shown, fontsize=7)
        figure.set_figheight(2.8)
        figures.append(figure)
    return figures


def nearness(trained: np.ndarray, unseen: np.ndarray) -> Figure:
    figure, (axis,) = panels(1, 1)
    axis.ecdf(unseen, color=REAL, label="held-out rows")
    axis.ecdf(trained, color=BASELINE, label="training rows")
    axis.set(xlabel="distance to the nearest draw", ylabel="share at most that far")
    axis.legend()
    return figure


def _edges(column: Column, values: np.ndarray) -> np.ndarray:
    """Without the farthest tails, and with as many values of the column's grid in each bin."""
    low, high = np.quantile(values, [0.003, 0.997], method="nearest")
    spacing = getattr(column, "spacing", 0) or (high - low) / BINS or 1
    width = spacing * max(1, np.ceil((high - low) / spacing / BINS))
    return low - spacing / 2 + width * np.arange((high - low + spacing / 2) // width + 2)


def _mark(side: Axis, column: Column) -> None:
    if isinstance(column, Time | Date):
        _mark_dates(side, 4)
        if (
            column.end if isinstance(column, Time) else column.high
        ) < DAY and side.get_view_interval()[0] > -1:
            side.set_major_formatter(DateFormatter("%H:%M"))
    elif isinstance(column, Category):
        ticks = range(0, column.width, -(-column.width // MAX_TICKS))
        across = isinstance(side, XAxis) and len(ticks) > 3
        slanted: dict = {"rotation": 40, "ha": "right"} if across else {}
        side.set_ticks(
            ticks, [short(str(column.values[tick]), 12) for tick in ticks], size=8, **slanted
        )
    else:
        side.set_major_locator(MaxNLocator(4, integer=getattr(column, "decimals", None) == 0))


def _mark_dates(side: Axis, most: int) -> None:
    side.set_major_locator(locator := AutoDateLocator(minticks=2, maxticks=most + 1))
    side.set_major_formatter(ConciseDateFormatter(locator))


def _positions(column: Column, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Categories and a few whole numbers are jittered, so that their shares can be seen."""
    if isinstance(column, Time | Date):
        return values / DAY
    few = getattr(column, "distinct", np.inf) <= 3 * MAX_TICKS
    spacing = 1 if isinstance(column, Category) else few * getattr(column, "spacing", 0)
    return values + spacing * rng.uniform(-0.3, 0.3, len(values))
