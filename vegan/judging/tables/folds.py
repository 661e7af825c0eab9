"""Which real rows judge a model, and why."""

from pathlib import Path

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.relations import Values, taken
from vegan.columns.schema import Schema
from vegan.data import PreparedData, Rows
from vegan.data.groups import blocks_of, find_groups
from vegan.data.prepared import MAX_FILE_TEST_ROWS
from vegan.errors import InputError
from vegan.judging.tables.trial import Fold, Trial, count, drawing
from vegan.maths.seeds import stream
from vegan.sampling.sampler import Sampler
from vegan.sampling.timeline import in_time_order, moments, series_of

MAX_TRAINING_ROWS, STRETCHES = 50_000, 12


def trial_of(sampler: Sampler, data: PreparedData, forecast: Fold | None = None) -> Trial:
    """`forecast` is a backtest's, where the rows call for one."""
    source, split = data.source, data.split
    tested = _member_folds(sampler, data, split.test)
    validated = _member_folds(sampler, data, split.valid)
    if forecast:
        folds = [forecast]
    elif source.test is not None:
        table, schema = source.test_table, source.schema
        test = _decoded(schema, data.test_rows()) if table is None else schema.read_values(table)
        folds = [whole_fold(sampler, training_values(data), test, table)]
    elif split.shared_test and tested:
        folds = [Fold(training_values(data), tested[0].test, tested[0].clusters, drawing(sampler))]
    else:
        folds = tested
    if not folds:
        raise InputError(f"{source.name}: no held-out row has a label; give --data.test_path")
    in_time = source.schema.date or (source.groups and source.groups.kind == "latest")
    past = validated if in_time else []
    own_rows = past or (folds if tested else validated or folds)
    lookalikes = past if past and source.schema.date else folds
    return Trial(source.schema, folds, lookalikes, own_rows, _series(sampler))


def frame_trial(sampler: Sampler, frame: pd.DataFrame, train: pd.DataFrame | None) -> Trial:
    schema = sampler.schema
    test = schema.read_values(frame)
    if train is not None:
        rows = torch.randperm(len(train), generator=stream("judging"))[:MAX_TRAINING_ROWS]
        folds = [whole_fold(sampler, taken(schema.read_values(train), rows), test, frame)]
        return Trial(schema, folds, folds, folds, _series(sampler))
    whole = whole_fold(sampler, test, test, frame)
    ids = whole.clusters.unique(return_inverse=True)[1]
    if ids.max() < 3:
        raise InputError("scores need at least 4 rows")
    half = 2 * ids <= ids.max()
    order = torch.randperm(len(ids), generator=stream("judging"))
    folds = [
        Fold(taken(whole.test, order[~own[order]]), taken(whole.test, own), ids[own], whole.draw)
        for own in (half, ~half)
    ]
    return Trial(schema, folds, folds, [], _series(sampler))


def whole_fold(sampler: Sampler, train: Values, test: Values, table: pd.DataFrame | None) -> Fold:
    """For test rows that no member has seen. `table` has them as they were written."""
    schema, rows = sampler.schema, count(test)
    kept, clusters = torch.randperm(rows, generator=stream("test rows")), torch.arange(rows)
    if schema.date:
        times = moments(schema, test)
        kept = in_time_order(times, series_of(_series(sampler) or [], test, rows))
        clusters = _stretches(times)
    elif table is not None and (groups := find_groups(table, schema)):
        clusters = groups.ids
    kept = kept[:MAX_FILE_TEST_ROWS]
    return Fold(train, taken(test, kept), clusters[kept], drawing(sampler))


def training_values(data: PreparedData) -> Values:
    used = torch.cat(data.labelled_rows()).unique()
    used = used[torch.randperm(len(used), generator=stream("judging"))]
    return _values(data, used[:MAX_TRAINING_ROWS])


def describe_rows(data: PreparedData, rows: int) -> str:
    source, members = data.source, data.needs.members
    if source.test is not None:
        name = Path(source.test_name).name
        return f"Scored on {rows:,} of the {len(source.test):,} rows of {name}."
    scored = f"Scored on {rows:,} of the {len(source.rows):,} rows of {Path(source.name).name}"
    if source.forecasts and (date := source.schema.date):
        return (
            f"{scored}: the latest, since the label {date.name} is a date. They were forecast by a "
            "second model with the same settings, fitted on the earlier rows alone. The saved "
            "model has learned from them too. Whether its rows pass for real is judged on its own "
            "validation rows, which are whole blocks of time. --data.split_by overrides this."
        )
    how = source.groups.reason if source.groups else "at random"
    if data.split.shared_test:
        return f"{scored}, set aside {how}. No network trained on them or was chosen by them."
    return (
        f"{scored}, held out {how}. The model is {members} networks, and each row was drawn by "
        "the one that neither trained on it nor was chosen by it. The saved model mixes them all, "
        "which tends to score a little better and to widen intervals."
    )


def _member_folds(sampler: Sampler, data: PreparedData, held: list[Tensor]) -> list[Fold]:
    source, folds = data.source, []
    for member, (train, rows) in enumerate(zip(data.labelled_rows(), held, strict=True)):
        if len(rows := rows[source.rows.labelled[rows]]):
            clusters = source.groups.ids[rows] if source.groups else rows
            if source.groups and source.groups.kind == "latest":
                clusters = _stretches(clusters)
            values = _values(data, train[:MAX_TRAINING_ROWS]), _values(data, rows)
            folds.append(Fold(*values, clusters, drawing(sampler, member)))
    return folds


def _stretches(times: Tensor) -> Tensor:
    """With few dates, the rows of each count one by one."""
    stretches = blocks_of(times, STRETCHES)
    return stretches if 2 * len(stretches.unique()) >= STRETCHES else times.argsort().argsort()


def _series(sampler: Sampler) -> list[str] | None:
    return sampler.timeline.series if sampler.timeline else None


def _values(data: PreparedData, rows: Tensor) -> Values:
    schema, table = data.source.schema, data.source.label_table
    labels = None if table is None else schema.read_labels(table.iloc[rows.numpy()])
    return _decoded(schema, data.source.rows[rows], labels)


def _decoded(schema: Schema, rows: Rows, labels: Values | None = None) -> Values:
    values = schema.table.complete(rows.outputs, labels or schema.label_values(rows.labels))[0]
    return {name: values[name] for name in schema.columns}
