"""A table's report."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from vegan.columns.kinds import Category, Date, Number
from vegan.judging.held_out import HeldOut, TableScores
from vegan.judging.report import table_plots
from vegan.judging.report.page import Page, Section
from vegan.judging.verdict import overall, table_findings
from vegan.maths.scores import rank_levels
from vegan.maths.seeds import stream

MAX_LABELS, MAX_OUTPUTS = 20, 4
ROW_SCORES = {
    "energy": "Energy score (lower is better)",
    "crps": "CRPS (lower is better)",
    "coverage90": "Inside the 90% interval (0.9 is right)",
    "spread_skill": "Spread over error (1 is right)",
}
TRUTH_SCORES = {
    "L": "The paper's error L",
    "sliced_w2": "Sliced W2",
    "w2": "W2",
    "spread": "Spread",
}


def table_page(title: str, held: HeldOut, scores: TableScores) -> Page:
    metrics = scores.metrics
    methods = {
        "This model": "",
        "Linear baseline": "linear_",
        "Ignoring the labels": "unconditional_",
    }
    text = "Each output counts in its own standard deviations. The baselines saw the same rows."
    sections = [Section("Scores", text, table=_table(metrics, ROW_SCORES, methods))]
    if "sliced_w2" in metrics:
        table = _table(metrics, TRUTH_SCORES, {"This model": "", "A perfect sampler": "floor_"})
        sections.append(Section("Against the true law", "In the law's own units.", table=table))
    if held.schema.labels:
        sections.append(_along_labels(held))
    if held.schema.table.numbers:
        sections.append(_calibration(held))
    if scores.correlations:
        names = [column.name for column in held.schema.table.numbers]
        figure = table_plots.dependence(names, *(each.numpy() for each in scores.correlations))
        text = "Correlations that remain once the model's mean at each label is taken out."
        sections.append(Section("Dependence between outputs", text, figure))
    figure = table_plots.nearness(held.nearness["real"].numpy(), held.nearness["drawn"].numpy())
    text = "If the draws copied training rows, their curve would lie well to the left."
    sections.append(Section("Copying", text, figure))
    findings = table_findings(metrics, labelled=bool(held.schema.labels))
    return Page(title, overall(findings), findings, held.description, sections)


def _table(
    metrics: dict[str, float], rows: dict[str, str], columns: dict[str, str]
) -> list[list[str]]:
    body = [
        [caption, *(f"{metrics[prefix + name]:.3f}" for prefix in columns.values())]
        for name, caption in rows.items()
        if name in metrics
    ]
    return [["", *columns], *body]


def _along_labels(held: HeldOut) -> Section:
    schema = held.schema
    given = schema.decode_labels(held.real.labels)
    learned = schema.table.learned

    def shown(outputs: Tensor) -> pd.DataFrame:
        values = schema.table.learned_values(outputs.masked_fill(~held.observed, np.nan))
        return given.assign(**{c.name: _plain(c, values[c.name].numpy()) for c in learned})

    real, drawn = shown(held.real.outputs), shown(held.draws["model"][:, 0])
    every_label = list(schema.shown_labels.values())
    labels, outputs = _some(every_label, MAX_LABELS), _some(learned, MAX_OUTPUTS)
    text = "One draw at the labels of each held-out row. The two clouds should look alike."
    if len(labels) + len(outputs) < len(every_label) + len(learned):
        text += f" Shown: {len(labels)} of {len(every_label)} labels"
        text += f" and {len(outputs)} of {len(learned)} outputs."
    figure = table_plots.along_labels(labels, outputs, real, drawn)
    return Section("Real and drawn outputs along each label", text, figure)


def _plain(column: Number | Category, values: np.ndarray) -> Any:
    if isinstance(column, Category):
        return replace(column, missing=True).typed(values)
    return pd.to_datetime(values, unit="s") if isinstance(column, Date) else values


def _calibration(held: HeldOut) -> Section:
    scored = held.observed.clone()
    scored[:, held.schema.layout.numbers :] = False
    model, linear = (
        rank_levels(held.draws[method], held.real.outputs, stream("ties"))[scored].numpy()
        for method in ("model", "linear")
    )
    text = "Below the diagonal, or with tall bars at both ends, the intervals are too narrow."
    return Section("Calibration", text, table_plots.calibration(model, linear))


def _some[Item](items: Sequence[Item], most: int) -> list[Item]:
    places = np.linspace(0, len(items) - 1, min(most, len(items))).round()
    return [items[int(place)] for place in places]
