"""A small chain for the labels themselves, from which whole rows get theirs."""

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.kinds import Category, Column, Date, Number, Output
from vegan.columns.schema import Schema
from vegan.columns.times import Time, holds_serial_dates
from vegan.data import PreparedData
from vegan.maths.descent import descend
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.critics import LogScoreCritic
from vegan.sampling.sampler import Sampler

CONFIG = NetworkConfig("ChainGenerator", {"width": 32, "window": 96, "bins": 16, "steps": 6})
MAX_ROWS, MAX_STEPS, BATCH, RATE = 20_000, 200, 128, 1e-2
EPOCHS = 10  # too few to learn the rows by heart, so none need be held out


def fit_label_model(data: PreparedData, steps: int) -> Sampler | None:
    """One label has its marginal law from the start. A short run of `steps` spends less."""
    source = data.source
    if not (shown := {column.name: column for column in source.schema.shown_labels.values()}):
        return None
    rows = torch.cat(data.labelled_rows()).unique()
    rows = rows[torch.randperm(len(rows))[:MAX_ROWS]]
    if source.label_table is None:
        table = source.schema.decode_labels(source.rows.labels[rows])
    else:
        table = source.label_table.iloc[rows.numpy()]
    table = table.assign(**{name: _dated(c, table[name]) for name, c in shown.items()})
    schema = Schema([], [_as_output(c, table[name]) for name, c in shown.items()]).fitted_on(table)
    outputs, none = schema.table.encode(table), torch.zeros(len(table), 1)
    generator, critic = CONFIG.build(schema.layout), LogScoreCritic(schema.layout)
    generator.start([none], [outputs])

    def loss(_: int) -> Tensor:
        batch = torch.randint(len(outputs), (BATCH,))
        return critic(generator, outputs[batch], none[batch], len(outputs))

    if len(schema.table.learned) > 1:
        count = min(MAX_STEPS, steps, -(-EPOCHS * len(outputs) // BATCH))
        list(descend(generator, loss, count, lr=RATE, fused=True))
    config = CONFIG.completed(type(generator))
    return Sampler(schema, generator.eval().requires_grad_(False), config)


def _dated(label: Column, column: pd.Series) -> pd.Series:
    """A spreadsheet's counts of days are drawn as the dates that they stand for."""
    serial = isinstance(label, Time) and holds_serial_dates(label.name, column)
    return (
        pd.Series(pd.to_datetime(label.read(column), unit="s"), column.index) if serial else column
    )


def _as_output(label: Column, column: pd.Series) -> Output:
    """A column with the same exact values as the label."""
    if isinstance(label, Time):
        return Date.from_times(label.name, column, label.order)
    return label if isinstance(label, Category) else Number.fit(label.name, column)
