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

from vegan.columns.kinds import Category, Number
from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.io.tables import tidy

type Conditions = pd.DataFrame | Mapping[str, Any] | ArrayLike | None
MAX_COMBINATIONS = 10_000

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
    if isinstance(conditions, pd.Series) and set(names) <= set(conditions.index):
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


def warn_outside(labels: Tensor, schema: Schema) -> None:
    for column, values in zip(schema.labels, labels.T, strict=False):
        if isinstance(column, Number):
            low, high = column.coordinate(column.low), column.coordinate(column.high)
            if count := int(((values < low) | (values > high)).sum()):
                log.warning(
                    "%d of %d conditions have %r outside the training range, %g to %g; "
                    "their draws are extrapolated.",
                    *(count, len(values), column.name, column.low, column.high),
                )


def carried(frame: pd.DataFrame, drawn: list[str]) -> pd.DataFrame:
    """The conditions' columns, renamed where they would clash with those drawn."""
    taken, names = {*frame.columns, *drawn}, {}
    for name in frame.columns.intersection(drawn):
        names[name] = name
        while names[name] in taken:
            names[name] += "_given"
    if names:
        old, new = next(iter(names.items()))
        log.warning(
            "The conditions have columns named like the draws; they are kept, %r as %r.", old, new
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
