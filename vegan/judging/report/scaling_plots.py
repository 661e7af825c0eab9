"""Figures 1 and 2 of the VE-cGAN paper.

`runs` has a row a run, with `model`, `N`, `d_y` and `L`. `laws` has their fitted power laws.
"""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vegan.judging.report.page import panels, plain_log_ticks


def figure_1(logs: pd.DataFrame, runs: pd.DataFrame, laws: pd.DataFrame) -> Figure:
    """L along training, at the largest d_y and N that logged it, and L against N."""
    figure, (curves, sizes) = panels(1, 2, 4.6)
    if "truth/L" in logs:
        last = logs.dropna(subset="truth/L").sort_values(["d_y", "N"]).iloc[-1]
        logs = logs[(logs.d_y == last.d_y) & (logs.N == last.N)]
        for model, log in logs.dropna(subset="truth/L").groupby("model"):
            means = log.groupby("epoch")["truth/L"].mean()
            curves.plot(means.index + 1, means, color=_color(runs, model), label=model)
        if "t_star" in logs:
            curves.axvline(logs.t_star.max(), color="grey", linestyle=":", label="t*")
        curves.set(xlabel="epoch", ylabel="mean L", title=f"N = {last.N:,}, d_y = {last.d_y}")
        curves.legend()
    _against_size(sizes, runs, laws, runs.d_y.max())
    return figure


def figure_2(runs: pd.DataFrame, laws: pd.DataFrame) -> Figure:
    dimensions = sorted(runs.d_y.unique())
    figure, axes = panels(-(-len(dimensions) // 3), min(3, len(dimensions)), 4.0)
    for axis, dimension in zip(axes, dimensions, strict=False):
        _against_size(axis, runs, laws, dimension)
    for axis in axes[len(dimensions) :]:
        axis.remove()
    return figure


def _against_size(axis: Axes, runs: pd.DataFrame, laws: pd.DataFrame, dimension: int) -> None:
    for model, group in runs[runs.d_y == dimension].groupby("model"):
        means, color, label = group.groupby("N").L.mean(), _color(runs, model), model
        for law in laws[(laws.model == model) & (laws.d_y == dimension)].itertuples():
            axis.plot(
                means.index, law.L0 * means.index.to_numpy(float) ** -law.alpha, "--", c=color
            )
            label = f"{model}, α = {law.alpha:.2f}"
        axis.plot(means.index, means, "o", color=color, label=label)
    axis.set(xscale="log", yscale="log", xlabel="N", ylabel="mean L", title=f"d_y = {dimension}")
    plain_log_ticks(axis.xaxis, axis.yaxis)
    axis.legend(fontsize=7)


def _color(runs: pd.DataFrame, model: str) -> str:
    return f"C{list(runs.model.unique()).index(model)}"
