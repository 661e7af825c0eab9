"""How near draws lie to held-out images, in a network's features, and how true to their labels."""

from dataclasses import dataclass, field

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.kinds import Category
from vegan.columns.schema import Schema
from vegan.data import PreparedData, Rows
from vegan.judging.features import LEAST_DETAIL, Features, detail, fit_probe
from vegan.judging.report.page import in_words
from vegan.maths.seeds import stream
from vegan.metrics.features import compare_features
from vegan.sampling.sampler import Sampler

MAX_IMAGES, MAX_GROUPS, LEAST_GROUP = 2000, 10, 10


@dataclass
class Realism:
    """Figures of real training images, in place of the draws, have the prefix `real_`.

    Attributes:
        along: The figures again, with a row for each stretch or class of one label.
    """

    metrics: dict[str, float] = field(default_factory=dict)
    along: pd.DataFrame = field(default_factory=pd.DataFrame)


def compared_rows(data: PreparedData) -> tuple[Rows, Tensor]:
    """Held-out images, and for each the number of a training image whose labels are nearest.

    Those stand beside the draws on equal terms, since draws are made at the very same labels.
    """
    source, test = data.source, data.test_rows()
    train = data.split.train[0][source.rows.labelled[data.split.train[0]]][: 5 * MAX_IMAGES]
    order = torch.randperm(len(test), generator=stream("realism"))
    test = test[order[: min(MAX_IMAGES, len(train))]]
    space, taken, nearest = source.schema.layout.labels, torch.zeros(len(train)), []
    for labels in test.labels.split(1) if len(test) else ():
        gaps = space.gaps(labels, source.rows.labels[train]).clamp(max=100).square().sum(0)[0]
        nearest.append(int((gaps + taken).argmin()))
        taken[nearest[-1]] = torch.inf
    return test, train[nearest]


def score_realism(
    sampler: Sampler, data: PreparedData, steps: int, features: Features | None = None
) -> Realism:
    """There is one draw at the labels of each held-out image. The probe trains for `steps`."""
    (test, stand_ins), schema = compared_rows(data), sampler.schema
    if len(test) < 2:
        return Realism()
    probe = fit_probe(data, steps, without=stand_ins)
    drawn, features = sampler.draw(test.labels, 1, "realism")[:, 0], features or probe.features
    ours, real = features(drawn), features(test.outputs)
    floor = compare_features(features(data.source.rows.outputs[stand_ins]), real)
    metrics = compare_features(ours, real) | {f"real_{name}": x for name, x in floor.items()}
    if (finest := detail(test.outputs)[:, 0].mean()) > LEAST_DETAIL:
        metrics["sharpness"] = (detail(drawn)[:, 0].mean() / finest).item()
    misses = probe.misses(drawn, test.labels, schema)
    for prefix, errors in (
        ("", misses),
        ("real_", probe.misses(test.outputs, test.labels, schema)),
    ):
        metrics |= {f"{prefix}label_error/{k}": v.mean().item() for k, v in errors.items()}
    name, groups = _groups(schema, test)
    along = [
        {"label": name, "values": values, "images": len(rows)}
        | compare_features(ours[rows], real[rows])
        | {"label_error": misses[name][rows].mean().item()}
        for values, rows in groups.items()
        if len(rows) >= LEAST_GROUP
    ]
    return Realism(metrics, pd.DataFrame(along))


def _groups(schema: Schema, test: Rows) -> tuple[str, dict[str, Tensor]]:
    """Row numbers, by stretch of the first continuous label, or else by class."""
    labels = schema.shown_labels.items()
    place, column = next(
        (each for each in labels if not isinstance(each[1], Category)), (0, schema.labels[0])
    )
    values = test.labels[:, place].contiguous()
    if isinstance(column, Category):
        classes = enumerate(column.values[:MAX_GROUPS])
        return column.name, {str(name): (values == k).nonzero()[:, 0] for k, name in classes}
    count = max(1, min(MAX_GROUPS, len(values) // (3 * LEAST_GROUP)))
    edges = torch.linspace(values.min(), values.max(), count + 1)
    stretches, shown = torch.bucketize(values, edges[1:-1]), in_words(column.decode(edges.numpy()))
    return column.name, {
        f"{shown[k]} to {shown[k + 1]}": (stretches == k).nonzero()[:, 0] for k in range(count)
    }
