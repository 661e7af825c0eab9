"""Keeping only the draws that meet a user's expression."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd
import torch
from torch import Tensor

from vegan.columns.kinds import Date
from vegan.columns.times import DAY, Time
from vegan.errors import InputError
from vegan.sampling.filling import Drawn
from vegan.sampling.question import Question

MAX_ROWS, FEWEST_TRIES, LEAST_PASSES = 32_768, 60_000, 12
DEARER = 16  # a draw with given outputs, for which fewer tries are made


@dataclass
class Where:
    """One request's expression, for `DataFrame.eval`, with its tally."""

    expression: str
    question: Question
    tried: int = 0
    passed: int = 0

    @property
    def rate(self) -> float:
        return self.passed / self.tried

    def draw(
        self, asked: Tensor, attempt: Callable[[Tensor, int], tuple[Drawn, pd.DataFrame]]
    ) -> Drawn:
        """One draw that passes for each of the conditions `asked`.

        Args:
            attempt: From conditions and a round's number to a draw for each, with their table.
        """
        waiting, count, tried, passed = torch.arange(len(asked)), 1, 0, 0
        cost = DEARER if self.question.holds_outputs else 1
        parts: list[tuple[Tensor, Drawn]] = []
        while len(waiting):
            drawn, table = attempt(asked[waiting].repeat_interleave(count), len(parts))
            passes = self._passes(table, drawn)
            self.tried, self.passed = self.tried + len(passes), self.passed + int(passes.sum())
            tried, passed = tried + len(passes), passed + int(passes.sum())
            met, first = passes.view(-1, count).max(1)
            parts.append((waiting[met], drawn.of((first + count * torch.arange(len(met)))[met])))
            waiting = waiting[~met]
            if len(waiting) and cost * tried >= FEWEST_TRIES:
                self._refuse_if_hopeless(tried, passed, asked[waiting])
                tried = passed = 0
            wanted = 1 / passes.float().mean().item() if passes.any() else 8 * count
            count = max(1, min(round(wanted), MAX_ROWS // cost // max(1, len(waiting))))
        return Drawn.in_order(parts)

    def _refuse_if_hopeless(self, tried: int, passed: int, conditions: Tensor) -> None:
        if passed < LEAST_PASSES:
            row = f" for data row {int(conditions[0]) + 1}" * (len(self.question.frame) > 1)
            raise InputError(
                f"almost nothing passes {self.expression!r}{row}: {passed:,} of {tried:,} draws; "
                "loosen it, or give a column's value as a condition"
            )

    def _passes(self, table: pd.DataFrame, drawn: Drawn) -> Tensor:
        """Dates are compared as dates on the local clock. Whole numbers may stay numbers."""
        quoted, columns = (
            re.search(r"""["']\d{4}-\d""", self.expression),
            self.question.schema.columns,
        )
        dates = [c for c in columns.values() if isinstance(c, Date | Time) and c.name in table]
        dates = [c for c in dates if quoted or not pd.api.types.is_numeric_dtype(table[c.name])]
        if dates:
            values = self.question.schema.table.complete(drawn.outputs, drawn.values)[0]
            seconds = {c.name: values[c.name] for c in dates}
            dated = {k: v for k, v in seconds.items() if ((v < 0) | (v >= DAY)).any()}
            table = table.assign(
                **{k: pd.to_datetime(v.numpy(), unit="s") for k, v in dated.items()}
            )
        try:
            result = table.eval(self.expression, local_dict={}, global_dict={})
        except Exception as error:  # the user's expression may raise anything
            raise InputError(
                f"cannot evaluate {self.expression!r}: {error}; put a name with spaces in backticks"
            ) from None
        whole = isinstance(result, pd.Series) and result.index.equals(table.index)
        if not (whole and pd.api.types.is_bool_dtype(result)):
            raise InputError(f"{self.expression!r} must be true or false for each row")
        return torch.tensor(result.fillna(False).to_numpy(bool))
