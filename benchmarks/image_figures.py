"""The pictures of the image benchmark."""

from pathlib import Path

import pandas as pd

from vegan.data import PreparedData
from vegan.judging.preview import preview, strip
from vegan.judging.report.page import BASELINE, DRAWN, REAL, panels, plain_log_ticks, png, styled
from vegan.sampling.images import grid
from vegan.sampling.sampler import Sampler

POSTERS_CAPACITY = 78.34


def save_grid(model: Sampler, data: PreparedData, path: Path) -> None:
    """The report's own draws, by class or along the angle, at twice their size."""
    if model.schema.has_class_label:
        images = preview(model, data)[1]
    else:
        images = strip(model, data, model.schema.label_names.index("angle"))[1]
    picture = grid(images.flatten(0, 1), images.shape[1])
    picture.resize((2 * picture.width, 2 * picture.height), resample=0).save(path)


def save_quality_against_time(runs: pd.DataFrame, poster_seconds: float, path: Path) -> None:
    """On Fashion-MNIST. Each point is a whole run, and a line joins the means."""
    runs = runs[runs.task.str.startswith("fashion")]
    real, runs = runs[runs.task == "fashion-real"], runs[runs.task != "fashion-real"]
    lines = {"the default": (False, DRAWN), "the poster's recipe": (True, BASELINE)}
    titles = {"capacity": "fitting capacity (%)", "frechet": "Fréchet distance"}
    with styled():
        figure, axes = panels(1, 2, 4.0)
        for axis, (metric, title) in zip(axes, titles.items(), strict=True):
            for label, (of_poster, color) in lines.items():
                own = runs[runs.task.str.contains("poster") == of_poster]
                means = own.groupby("task")[["seconds", metric]].mean().sort_values("seconds")
                axis.plot(means.seconds, means[metric], color=color, label=label)
                axis.plot(own.seconds, own[metric], ".", color=color)
            axis.axhline(real[metric].item(), linestyle=":", color=REAL, label="real images")
            axis.set(xscale="log", xlabel="seconds", ylabel=title)
            plain_log_ticks(axis.xaxis)
        axes[0].plot(poster_seconds, POSTERS_CAPACITY, "*", c=BASELINE, label="the poster's best")
        axes[0].legend()
        path.write_bytes(png(figure))
