"""How near draws lie to held-out images, in a network's features, and how true to their labels."""

from dataclasses import dataclass, field

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.kinds import Category
from vegan.columns.schema import Schema
from vegan.data import PreparedData, Rows
from vegan.judging.features import Features, Probe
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


def compared_rows(data: PreparedData) -> Rows:
    test = data.test_rows()
    return test[torch.randperm(len(test), generator=stream("realism"))[:MAX_IMAGES]]


def score_realism(
    sampler: Sampler, data: PreparedData, probe: Probe, features: Features
) -> Realism:
    """There is one draw at the labels of each held-out image."""
    test, schema = compared_rows(data), sampler.schema
    if len(test) < 2:
        return Realism()
    drawn = sampler.draw(test.labels, 1, "realism")[:, 0]
    ours, real = features(drawn), features(test.outputs)
    metrics = compare_features(ours, real)
    if len(train := data.source.rows[data.split.train[0][: len(test)]]) > 1:
        floor = compare_features(features(train.outputs), real)
        metrics |= {f"real_{name}": value for name, value in floor.items()}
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
