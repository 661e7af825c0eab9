"""An image model's metrics and report."""

import pandas as pd
import torch
from torch import Tensor

from vegan.data import VicinalDataModule
from vegan.data.preview import PREVIEW_COLUMNS, preview
from vegan.judging.held_out import describe_rows
from vegan.judging.verdict import image_findings, overall
from vegan.maths.gold import balanced
from vegan.maths.pixels import as_floats
from vegan.maths.scores import nearest
from vegan.report.image_plots import image_rows
from vegan.report.page import Page, Section
from vegan.sampling.rejection import Rejector
from vegan.sampling.sampler import Sampler

COMPARED, MAX_REFERENCE_VALUES = 500, 200_000_000


def image_page(
    title: str, sampler: Sampler, data: VicinalDataModule, metrics: dict[str, float]
) -> Page:
    """Adds `novelty` and `spread` to the metrics."""
    test, source = data.test_rows(), data.source
    labels, images = preview(sampler, data)
    text = "A row for each label, and one noise for each column. None is picked."
    sections = [
        Section("Draws", text, image_rows(images, _names(sampler.schema.decode_labels(labels))))
    ]

    # Copying needs no labels, so held-out images count with or without them.
    held = (source.test or source.rows[data.split.test[0]]).outputs
    held = held[torch.linspace(0, len(held) - 1, min(COMPARED, len(held))).long()]
    asked = source.rows.labels[data.labelled_rows()[0]]
    asked = asked[torch.arange(COMPARED) % len(asked)]
    drawn, again = sampler.draw(asked, 2).unbind(1)
    train = source.rows.outputs[data.split.train[0][: MAX_REFERENCE_VALUES // drawn[0].numel()]]
    reference = as_floats(train)
    distances, neighbours = nearest(as_floats(drawn), reference)
    if (usual := nearest(as_floats(held), reference)[0].median()) > 0:
        metrics["novelty"] = (distances.median() / usual).item()
    if (real_gap := _gap_within_labels(data)) is not None:
        metrics["spread"] = (
            ((as_floats(drawn) - as_floats(again)).square().mean() / real_gap).sqrt().item()
        )
    shown = slice(PREVIEW_COLUMNS)
    pairs = torch.stack([drawn[shown], train[neighbours[shown]]])
    text = "Each draw above the training image nearest to it, in pixels."
    sections.append(
        Section("Nearest training images", text, image_rows(pairs, ["drawn", "training"]))
    )
    if sampler.rejector:
        sections.append(_highest_gold(sampler.rejector, drawn, asked[:, 0].long()))
    findings = image_findings(metrics, len(test), source.schema.layout.labels.classes[0])
    scored = describe_rows(data, len(test)) + " No score here judges realism: look at the draws."
    return Page(title, overall(findings), findings, scored, sections)


def _gap_within_labels(data: VicinalDataModule) -> Tensor | None:
    """The mean squared difference of two real images with the same labels, if there are such."""
    rows = data.source.rows[data.labelled_rows()[0][:2000]]
    groups, order = rows.labels.unique(dim=0, return_inverse=True)[1].sort(stable=True)
    differences = as_floats(rows.outputs[order]).diff(dim=0)[groups.diff() == 0]
    return differences.square().mean() if differences.any() else None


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
    return Section("Highest GOLD", text, image_rows(best, list(parts)))


def _names(labels: pd.DataFrame) -> list[str]:
    return [
        ", ".join(f"{value:.4g}" if isinstance(value, float) else str(value) for value in row)
        for row in labels.itertuples(index=False)
    ]
