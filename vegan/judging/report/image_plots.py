"""The figures of an image model's report, and the contact sheet of a query."""

from collections.abc import Sequence

import pandas as pd
from matplotlib.figure import Figure
from torch import Tensor

from vegan.judging.report.page import DRAWN, REAL, panels, short
from vegan.sampling.images import grid

CURVES = {
    "mean GOLD": {"gold/generated": (DRAWN, "generated"), "gold/real": (REAL, "real")},
    "fitting capacity (%)": {
        "capacity/generated": (DRAWN, "generated"),
        "capacity/real": (REAL, "real"),
    },
}


def image_rows(images: Tensor, names: Sequence[str] = (), across: Sequence[str] = ()) -> Figure:
    """(rows, columns, *shape) bytes, with a name for each row, or `across` for each column."""
    rows, columns = images.shape[:2]
    figure = Figure(
        (0.45 * columns + 1.4, 0.45 * rows + (0.5 if across else 0.15)), layout="constrained"
    )
    axis = figure.subplots()
    axis.imshow(grid(images.flatten(0, 1), columns).convert("RGB"), extent=(0, columns, rows, 0))
    axis.set_yticks([row + 0.5 for row in range(len(names))], map(short, names))
    axis.set_xticks(
        [column + 0.5 for column in range(len(across))], map(short, across), size=7, rotation=30
    )
    axis.set(frame_on=False)
    axis.tick_params(length=0)
    return figure


def training_curves(logs: pd.DataFrame) -> Figure | None:
    """The poster's Figure 2, from whatever was logged, and its Figure 4 after active learning."""
    logged = {title: lines for title, lines in CURVES.items() if next(iter(lines)) in logs}
    if not (count := len(logged) + ("active/labels" in logs)):
        return None
    figure, axes = panels(1, count, 3.8)
    for axis, (title, lines) in zip(axes, logged.items(), strict=False):
        for name, (color, label) in lines.items():
            points = logs.dropna(subset=name)
            axis.plot(points.step + 1, points[name], ".-", color=color, label=label, markersize=3)
        axis.set(xlabel="batch", ylabel=title)
        axis.legend()
    if "active/labels" in logs:
        rounds = logs.dropna(subset="active/labels")
        axes[-1].plot(rounds["active/labels"], rounds["active/capacity"], "o-", color=DRAWN)
        axes[-1].set(xlabel="labels", ylabel="fitting capacity (%)")
    return figure


def contact_sheet(images: Tensor, captions: list[str]) -> Figure:
    columns = min(len(images), 5 if len(images) <= 30 else 10)
    rows = -(-len(images) // columns)
    figure = Figure((1.5 * columns, 1.7 * rows))
    figure.subplots_adjust(0.01, 0.01, 0.99, 1 - 0.16 / rows, wspace=0.05, hspace=0.2)
    for place, (image, caption) in enumerate(zip(images, captions, strict=True)):
        axis = figure.add_subplot(rows, columns, place + 1)
        axis.imshow(image.expand(3, -1, -1).permute(1, 2, 0).numpy())
        axis.set_title(short(caption), fontsize=7, pad=2)
        axis.set_axis_off()
    return figure
