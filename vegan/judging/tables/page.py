"""A table's report."""

import numpy as np
import pandas as pd
import torch

from vegan.columns.kinds import Date, Number, Periodic
from vegan.columns.relations import Values, taken
from vegan.columns.times import DAY, Time
from vegan.judging.report import table_plots as plots
from vegan.judging.report.page import Section, in_words
from vegan.judging.tables.evidence import DRAWS, Evidence
from vegan.judging.tables.trial import count, spaced
from vegan.sampling.timeline import in_time_order, moments, series_of

SHOWN_ROWS, SHOWN_COLUMNS, MAX_FIGURES, MAX_PAIRS, MAX_BANDS = 5, 30, 24, 6, 4
MAX_STRANGERS, MAX_TIMES = 8, 1000
ROW_SCORES = {
    "energy": "Energy score (lower is better)",
    "crps": "CRPS (lower is better)",
    "coverage90": "Inside the 90% interval (0.9 is right)",
    "spread_skill": "Spread over error (1 is right)",
}
METHODS = {"This model": "", "Linear baseline": "linear_", "Ignoring the labels": "unconditional_"}
TRUTH_SCORES = {
    "L": "The paper's error L",
    "sliced_w2": "Sliced W2",
    "w2": "W2",
    "spread": "Spread",
}


def table_sections(evidence: Evidence, metrics: dict[str, float]) -> list[Section]:
    text = "Each output counts in its own standard deviations. The baselines saw the same rows."
    scores = [Section("Scores", text, table=_table(metrics, ROW_SCORES, METHODS))]
    if "sliced_w2" in metrics:
        table = _table(metrics, TRUTH_SCORES, {"This model": "", "A perfect sampler": "floor_"})
        scores.append(Section("Against the true law", "In the law's own units.", table=table))
    before = _bands, _rows, _columns, _pairs, _never, _labels, _errors
    after = _calibration, _dependence, _use, _privacy
    sections = [*(part(evidence) for part in before), *scores, *(part(evidence) for part in after)]
    return list(filter(None, sections))


def _bands(evidence: Evidence) -> Section | None:
    schema, accuracy = evidence.trial.schema, evidence.accuracy
    numbers = [
        column for column in evidence.trial.plain.table.numbers if not isinstance(column, Date)
    ]
    if not (schema.date and numbers):
        return None
    times, names = moments(schema, accuracy.real), evidence.trial.series or []
    series = series_of(names, accuracy.real, len(times))
    rows = in_time_order(times, series)[: int((series == 0).sum())][-MAX_TIMES:]
    figures = [
        plots.bands(c.name, times[rows], accuracy.real[c.name][rows], accuracy.drawn[c.name][rows])
        for c in spaced(numbers, MAX_BANDS)
    ]
    text = "The median of the draws and their 90% band, against what happened."
    if names:
        cells = _cells(evidence, taken(accuracy.real, rows[:1]), names)[0]
        given = ", ".join(f"{name} = {cell}" for name, cell in zip(names, cells, strict=True))
        text += f" This is the series with {given}."
    return Section("Through time", text, figures, wide=True)


def _rows(evidence: Evidence) -> Section:
    names = spaced(list(evidence.trial.schema.columns), SHOWN_COLUMNS)
    rows = torch.tensor(spaced(range(count(evidence.real)), SHOWN_ROWS))
    real = _cells(evidence, taken(evidence.real, rows), names)
    drawn = _cells(evidence, taken(evidence.drawn, rows * DRAWS), names)
    table = [["", *names], *(["real", *row] for row in real), *(["drawn", *row] for row in drawn)]
    text = "Held-out rows, and a draw at the labels of each. The real ones are your own data."
    return Section("Real and drawn rows", text, table=table)


def _cells(evidence: Evidence, values: Values, names: list[str]) -> list[list[str]]:
    columns = []
    for name in names:
        column, own = evidence.trial.schema.columns[name], values[name].numpy()
        if isinstance(column, Time):
            form = "%H:%M" if column.is_clock else "%Y-%m-%d" + " %H:%M" * bool((own % DAY).any())
            cells = pd.to_datetime(own, unit="s").strftime(form)
        else:
            cells = own if isinstance(column, Periodic) else column.typed(own)
        exact = isinstance(column, Number) and column.decimals is not None
        words = (
            [str(each).removesuffix(" 00:00:00").removesuffix(".0") for each in cells]
            if exact
            else in_words(cells)
        )
        columns.append(
            ["" if np.isnan(value) else word for value, word in zip(own, words, strict=True)]
        )
    return [list(row) for row in zip(*columns, strict=True)]


def _columns(evidence: Evidence) -> Section:
    columns, names = evidence.trial.schema.columns, list(evidence.differences.columns)
    figures = [
        plots.distribution(columns[name], evidence.real[name], evidence.drawn[name])
        for name in names[:MAX_FIGURES]
    ]
    text = "Real values are grey, and draws are blue. The outputs that differ most come first."
    text += f" These are the first {MAX_FIGURES} of {len(names)}." * (len(names) > MAX_FIGURES)
    return Section("Each output", text, figures)


def _pairs(evidence: Evidence) -> Section | None:
    if not (pairs := list(evidence.differences.pairs)[:MAX_PAIRS]):
        return None
    text = "The pairs of columns in which draws differ most from real rows."
    if not any(sure for _, sure in evidence.differences.pairs.values()):
        text += " Chance could explain even these."
    return Section("The worst pairs", text, [_scatter(evidence, *pair) for pair in pairs])


def _scatter(evidence: Evidence, x: str, y: str) -> plots.Figure:
    columns, drawn = evidence.trial.schema.columns, taken(evidence.drawn, slice(0, None, DRAWS))
    return plots.pair(columns[x], columns[y], evidence.real, drawn)


def _never(evidence: Evidence) -> Section | None:
    differences = evidence.differences
    rows = [[text, f"{share:.2%}"] for text, share in differences.strangers[:MAX_STRANGERS]]
    if not rows:
        return None
    text = (
        f"Of the draws, {differences.unseen[0]:.1%} have a value or a pair of values that no "
        f"training row has, as {differences.unseen[1]:.1%} of held-out rows do. These are the "
        "commonest that no real row has at all."
    )
    return Section("What never occurs", text, table=[["Values", "Share of the draws"], *rows])


def _labels(evidence: Evidence) -> Section | None:
    if not (importance := evidence.importance):
        return None
    rows = [
        [name, f"{rise:+.0%}", f"±{2 * error:.0%}"] for name, (rise, error) in importance.items()
    ]
    outputs = spaced(list(evidence.trial.schema.table.drawn), 3)
    pairs = [(label, output) for label in importance for output in outputs][:MAX_PAIRS]
    text = (
        "How much the error rises when one label is shuffled. Of two labels that tell the same, "
        "the model may lean on either. The plots follow the labels that matter most."
    )
    table = [["Label", "Rise in the error", "By chance"], *rows]
    return Section(
        "Which labels matter", text, [_scatter(evidence, *pair) for pair in pairs], table
    )


def _errors(evidence: Evidence) -> Section:
    rows = []
    for name, figures in evidence.accuracy.columns.items():
        dated = isinstance(evidence.trial.schema.columns[name], Date)
        if "error" in figures:
            sizes = in_words(figures[key] / (DAY if dated else 1) for key in ("error", "width"))
            rows.append(
                [name, *(size + " days" * dated for size in sizes), f"{figures['inside']:.0%}"]
            )
        elif figures:
            rows.append([name, f"{figures['wrong']:.0%} wrong", "", ""])
    text = "The mean error of the draws' median, or for a category of their commonest value."
    header = ["Output", "Error", "Width of the 90% interval", "Real values inside"]
    return Section("Errors in the outputs' own units", text, table=[header, *rows])


def _calibration(evidence: Evidence) -> Section | None:
    if not (levels := evidence.accuracy.levels):
        return None
    text = "Below the diagonal, or with tall bars at both ends, the intervals are too narrow."
    return Section(
        "Calibration", text, plots.calibration(levels[""].numpy(), levels["linear_"].numpy())
    )


def _dependence(evidence: Evidence) -> Section | None:
    if not (correlations := evidence.accuracy.correlations):
        return None
    names = [column.name for column in evidence.trial.plain.table.numbers]
    text = "Rank correlations that remain once the labels' part is taken out."
    figures = plots.dependence(names, *(each.numpy() for each in correlations))
    return Section("Dependence between outputs", text, figures)


def _use(evidence: Evidence) -> Section | None:
    if not evidence.utility:
        return None
    rows = [
        [name, f"{drawn:.0%}", f"{real:.0%}"] for name, (drawn, real, _) in evidence.utility.items()
    ]
    text = (
        "Boosted trees predict a column of the held-out rows from the others. Each figure is the "
        "share of its variance that they leave unexplained, so lower is better."
    )
    return Section(
        "Use", text, table=[["Column", "Trained on draws", "Trained on real rows"], *rows]
    )


def _privacy(evidence: Evidence) -> Section | None:
    if not (privacy := evidence.privacy):
        return None
    text = (
        "If the model remembered its training rows, their curve would lie well to the left. This "
        "is no guarantee of privacy: a model can reveal a person in ways that no distance shows."
    )
    return Section(
        "Privacy", text, [plots.nearness(privacy.trained.numpy(), privacy.unseen.numpy())]
    )


def _table(
    metrics: dict[str, float], rows: dict[str, str], columns: dict[str, str]
) -> list[list[str]]:
    body = [
        [caption, *(f"{metrics[prefix + name]:.3f}" for prefix in columns.values())]
        for name, caption in rows.items()
        if np.isfinite(metrics.get(name, np.nan))
    ]
    return [["", *columns], *body]
