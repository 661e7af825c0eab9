"""An image model's metrics and report."""

from typing import Any

import torch
from matplotlib.figure import Figure
from torch import Tensor

from vegan.columns.kinds import Category
from vegan.data import PreparedData
from vegan.judging.capacity import capacity_sections
from vegan.judging.features import pretrained_features
from vegan.judging.image_findings import image_findings
from vegan.judging.preview import PREVIEW_COLUMNS, preview, strip
from vegan.judging.realism import Realism, score_realism
from vegan.judging.report.image_plots import image_rows
from vegan.judging.report.page import Page, Section, in_words
from vegan.judging.tables.folds import describe_rows
from vegan.judging.variety import COMPARED, measure_copying, spread_over_error
from vegan.judging.verdict import overall
from vegan.maths.gold import balanced
from vegan.metrics.options import JudgeOptions
from vegan.sampling.rejection import Rejector
from vegan.sampling.sampler import Sampler

OWN_FEATURES = "a small network trained on the training images"
DISTANCES = {
    "frechet": "Fréchet distance (lower is better)",
    "kernel": "Kernel distance (lower is better)",
    "coverage": "Coverage (higher is better)",
}


def image_page(
    title: str,
    sampler: Sampler,
    data: PreparedData,
    options: JudgeOptions,
    metrics: dict[str, float],
) -> tuple[Page, dict[str, Any]]:
    """It fills in the metrics, and also returns what `metrics.json` has beside numbers."""
    name, size = options.features, options.feature_size
    # First, so that a wrong name is refused before any work.
    network = pretrained_features(name, size) if name else None
    features = f"{name} at {size} pixels" if name and size else name or OWN_FEATURES
    capacity = capacity_sections(sampler, data, options, metrics)
    realism = score_realism(sampler, data, max(1, options.capacity_steps // 2), network)
    metrics |= realism.metrics
    labels, images = preview(sampler, data)
    given = sampler.schema.decode_labels(labels).itertuples(index=False)
    text = "A row for each label, and one noise for each column. None is picked."
    sections = [
        _pictured("Draws", text, image_rows(images, [", ".join(in_words(row)) for row in given]))
    ]
    sections += capacity + _strips(sampler, data) + _realism(realism, features)

    asked = data.source.rows.labels[data.labelled_rows()[0]]
    asked = asked[torch.arange(COMPARED) % len(asked)]
    drawn = sampler.draw(asked, 2)[:, 0]
    sections.append(_copying(drawn, data, metrics))
    if (spread := spread_over_error(sampler, data, COMPARED)) is not None:
        metrics["spread"] = spread
    if isinstance(sampler.rejector, Rejector):
        sections.append(_highest_gold(sampler.rejector, drawn, asked[:, 0].long()))
    rows = len(data.test_rows())
    findings = image_findings(metrics, rows, sampler.schema.layout.labels.classes[0])
    scored = describe_rows(data, rows) + " No score replaces a look at the draws."
    notes = {"features": features, "along": realism.along.to_dict("records")}
    return Page(title, overall(findings), findings, scored, sections), notes


def _pictured(title: str, text: str, figure: Figure) -> Section:
    return Section(title, text, [figure], wide=True)


def _strips(sampler: Sampler, data: PreparedData) -> list[Section]:
    sections = []
    for place, column in sampler.schema.shown_labels.items():
        if not isinstance(column, Category):
            values, images = strip(sampler, data, place)
            figure = image_rows(images, across=in_words(column.decode(values.numpy())))
            text = "Each row keeps its noise and its other labels."
            sections.append(_pictured(f"Along {column.name}", text, figure))
    return sections


def _realism(realism: Realism, features: str) -> list[Section]:
    def table(header: list[str], captions: dict[str, str]) -> list[list[str]]:
        pairs = ((caption, name, f"real_{name}") for name, caption in captions.items())
        figures = realism.metrics
        return [header, *([c, *in_words(figures.get(k, "") for k in keys)] for c, *keys in pairs)]

    if not realism.metrics:
        return []
    text = (
        f"To held-out images, in the features of {features}. The training images are as many as "
        "the draws, and have the nearest labels. Compare only like with like."
    )
    distances = table(["", "Draws", "Training images"], DISTANCES)
    sections = [Section("Distances", text, table=distances)]
    names = {k: k.partition("/")[2] for k in realism.metrics if k.startswith("label_error/")}
    text = (
        "As read by a small network trained on the real images: the mean error in the label's own "
        "units, or for a class the share that is wrong."
    )
    errors = table(["Label", "Draws", "Held-out images"], names)
    sections.append(Section("How far draws miss their labels", text, table=errors))
    if len(along := realism.along):
        header = [along.label[0], "Images", "Fréchet", "Kernel", "Coverage", "Label error"]
        rows = [in_words(row[1:]) for row in along.itertuples(index=False)]
        text = f"In the features of {features}. Fewer images raise a Fréchet distance."
        sections.append(Section("Distances along a label", text, table=[header, *rows]))
    return sections


def _copying(drawn: Tensor, data: PreparedData, metrics: dict[str, float]) -> Section:
    novelty, neighbours = measure_copying(drawn, data)
    if novelty is not None:
        metrics["novelty"] = novelty
    pairs = torch.stack([drawn[:PREVIEW_COLUMNS], neighbours[:PREVIEW_COLUMNS]])
    text = "Each draw above the training image nearest to it, in pixels."
    return _pictured("Nearest training images", text, image_rows(pairs, ["drawn", "training"]))


def _highest_gold(rejector: Rejector, drawn: Tensor, classes: Tensor) -> Section:
    estimate = balanced(rejector.gold(drawn, classes), rejector.balance)
    parts = {
        "marginal": estimate.marginal,
        "conditional": estimate.conditional,
        "total": estimate.total,
    }
    best = torch.stack([drawn[part.topk(PREVIEW_COLUMNS).indices] for part in parts.values()])
    text = (
        f"The highest of {len(drawn)} draws by each term. By the marginal term the critic finds "
        "a draw real, and by the conditional term true to its class."
    )
    return _pictured("Highest GOLD", text, image_rows(best, list(parts)))
