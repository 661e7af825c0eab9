"""Quantiles and means of the draws at each condition."""

import logging
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from vegan.columns.codecs import ROWS_PER_PASS
from vegan.columns.kinds import Date, Number, Output
from vegan.errors import InputError
from vegan.sampling.answer import Answer
from vegan.sampling.conditions import carried
from vegan.sampling.filling import Drawn
from vegan.sampling.request import even_noise

log = logging.getLogger(__name__)


def quantiles(answer: Answer, levels: Sequence[float], seed: int) -> pd.DataFrame:
    if not len(levels) or not all(0 < level < 1 for level in levels):
        raise InputError(f"quantiles lie between 0 and 1, unlike {list(levels)}")
    frame, fixed = answer.question.frame, answer.question.fixed
    outputs = [column for column in answer.question.schema.outputs if column.name not in fixed]
    numbers, bands = _numbers(outputs, "quantiles"), []
    if skipped := ", ".join(column.name for column in outputs if column not in numbers):
        log.warning("Only numbers and dates have quantiles, so %s is left out.", skipped)
    for place, rows in _batches(answer):
        draws = _values(answer, Drawn.joined(list(answer.draws(rows, (seed, place)))), numbers)
        counts = (~draws.isnan()).sum(-1, keepdim=True)  # a blank sorts last, and is not counted
        ranks = (counts * torch.tensor(levels, dtype=torch.float64)).ceil().long() - 1
        bands.append(draws.sort(-1).values.gather(-1, ranks.clamp(min=0)).flatten(1))
    columns = zip(numbers, torch.cat(bands, 1).numpy(), strict=True)
    table = pd.DataFrame({column.name: column.typed(each) for column, each in columns})
    level = "quantile" if "quantile" not in table else "quantile_level"
    table.insert(0, level, np.tile(levels, len(frame)))
    shown = carried(frame, list(table.columns), warn=False).loc[frame.index.repeat(len(levels))]
    return pd.concat([shown.reset_index(drop=True), table], axis=1)


def means(answer: Answer) -> pd.DataFrame:
    """Drawing again or widening would add noise that differs between conditions, so neither is."""
    request, n = answer.filling.request, answer.n
    request.mends, request.timeline = False, None
    noise = None if answer.question.holds_outputs else even_noise(request.generator, n)
    numbers, parts = _numbers(answer.question.schema.outputs, "means"), []
    for place, rows in _batches(answer):
        shared = noise and noise.of(torch.arange(n).repeat(len(rows)))
        drawn = answer.draw(rows.repeat_interleave(n), ("means", place), shared)
        parts.append(_values(answer, drawn, numbers).nanmean(-1))
    columns = zip(numbers, torch.cat(parts, 1).numpy(), strict=True)
    return pd.DataFrame({c.name: c.typed(v) if isinstance(c, Date) else v for c, v in columns})


def _numbers(outputs: Sequence[Output], what: str) -> list[Number]:
    if not (numbers := [column for column in outputs if isinstance(column, Number)]):
        raise InputError(f"{what} need an output that is a number; sample draws instead")
    return numbers


def _batches(answer: Answer) -> Iterator[tuple[int, Tensor]]:
    conditions = torch.arange(len(answer.question.frame))
    return enumerate(conditions.split(max(1, ROWS_PER_PASS // answer.n)))


def _values(answer: Answer, drawn: Drawn, numbers: list[Number]) -> Tensor:
    """(numbers, conditions, n)."""
    values = answer.question.schema.table.complete(drawn.outputs, drawn.values)[0]
    return torch.stack([values[column.name] for column in numbers]).unflatten(1, (-1, answer.n))
