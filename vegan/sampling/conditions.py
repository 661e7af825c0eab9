"""The labels that a user asks for."""

import itertools
import logging
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from torch import Tensor

from vegan.columns.kinds import Category, Date, Number
from vegan.columns.relations import Values
from vegan.columns.schema import Schema
from vegan.columns.times import Time
from vegan.errors import InputError
from vegan.io.tables import tidy

type Conditions = pd.DataFrame | Mapping[str, Any] | ArrayLike | None
MAX_COMBINATIONS, MAX_NOTICES = 10_000, 5

log = logging.getLogger(__name__)


def as_frame(conditions: Conditions, schema: Schema) -> pd.DataFrame:
    """A mapping gives each label one value or a list. `None` asks for every class.

    An array or a tensor has a row for each condition, and a column for each label in order.
    """
    if conditions is None:
        return _every_class(schema)
    if isinstance(conditions, pd.DataFrame):
        return tidy(conditions) if len(conditions.columns) or not len(conditions) else conditions
    names = schema.label_names
    if isinstance(conditions, pd.Series) and conditions.index.isin(schema.columns).any():
        conditions = conditions.to_dict()
    try:
        if not isinstance(conditions, Mapping):
            rows = _plain(conditions)
            nested = pd.api.types.is_list_like(rows)
            rows = rows if nested and (len(names) == 1 or np.ndim(rows) == 2) else [rows]
            records = len(rows) and isinstance(rows[0], Mapping)
            return tidy(pd.DataFrame(rows, columns=None if records else names))
        given = {name: _plain(value) for name, value in conditions.items()}
        single = not any(pd.api.types.is_list_like(value) for value in given.values())
        return tidy(pd.DataFrame([given] if single else given))
    except (ValueError, TypeError) as error:
        raise InputError(f"the conditions need a column for each of {names}: {error}") from None


def _plain(values: Any) -> Any:
    values = values.numpy(force=True) if isinstance(values, Tensor) else values
    values = values.to_numpy() if isinstance(values, pd.Series) else values
    return values[()] if isinstance(values, np.ndarray) else values


def warn_outside(values: Values, schema: Schema) -> None:
    room = MAX_NOTICES
    for name, given in values.items():
        column = schema.columns[name]
        if isinstance(column, Time) and not column.is_clock:
            low, high, ends = column.start, column.end, column.range
            effect = "the trend is held at its nearest level there"
        elif isinstance(column, Number) and not isinstance(column, Date):
            low, high, ends = column.low, column.high, f"{column.low:g} to {column.high:g}"
            effect = "their draws are extrapolated"
        else:
            continue
        margin = 1e-6 * (high - low)  # a float32 may round an end outwards
        if room and (count := int(((given < low - margin) | (given > high + margin)).sum())):
            room -= 1
            log.warning(
                "%d of %d conditions have %r outside the training range, %s; %s.",
                *(count, len(given), name, ends, effect),
            )


def carried(frame: pd.DataFrame, drawn: list[str], warn: bool = True) -> pd.DataFrame:
    """The conditions' columns, renamed where they would clash with those drawn."""
    taken, names = {*frame.columns, *drawn}, {}
    for name in frame.columns.intersection(drawn):
        names[name] = name
        while names[name] in taken:
            names[name] += "_given"
    if names and warn:
        old, new = next(iter(names.items()))
        log.warning(
            "The conditions have columns named like the draws; they are kept, %r as %r. "
            "To hold an output fixed, name it in --given.",
            *(old, new),
        )
    return frame.rename(columns=names)


def _every_class(schema: Schema) -> pd.DataFrame:
    classes = [column.values for column in schema.labels if isinstance(column, Category)]
    if len(classes) < len(schema.labels) or math.prod(map(len, classes)) > MAX_COMBINATIONS:
        raise InputError(
            f"say what to draw for: give {', '.join(schema.label_names)} "
            "with --conditions FILE or --label NAME=VALUE, or ask for whole --rows"
        )
    return pd.DataFrame(list(itertools.product(*classes)), columns=schema.label_names)
