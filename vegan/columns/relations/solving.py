"""What given cells say exactly of other cells, by the relations."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch import Tensor

from vegan.columns.numbers import Number
from vegan.columns.relations.kinds import BLANK, Calendar, Lookup, Relation, Sum, Values, look_up


class Solver:
    """Works on values in which NaN is a cell that is not known yet.

    Attributes:
        formulas: Those that lead to a given cell.
        names: The columns in those formulas.
    """

    def __init__(
        self, relations: Sequence[Relation], columns: Mapping[str, Any], given: Values
    ) -> None:
        self.columns = columns
        self.lookups = [each for each in relations if isinstance(each, Lookup) and not each.part]
        self.formulas: list[Sum] = []
        self.names: set[str] = set()
        held = {name for name, each in self._looked_up(given).items() if not each.isnan().all()}
        for relation in reversed(relations):  # a column is computed before it is read
            if isinstance(relation, Sum) and (relation.target in held | self.names):
                self.formulas.append(relation)
                self.names |= {str(relation.target), *relation.terms}

    def start(self, given: Values) -> dict[str, Tensor]:
        """With what follows from the given cells alone."""
        unknown = torch.full_like(next(iter(given.values())), torch.nan)
        values = dict.fromkeys(self.names, unknown) | self._looked_up(given)
        self.solve(values)
        return values

    def solve(self, values: dict[str, Tensor]) -> dict[str, Tensor]:
        """Fill each cell that is the last unknown of a formula, in place.

        It returns log |∂ cell / ∂ target| for the columns that it filled, and 0 in other rows.
        """
        slopes: dict[str, Tensor] = {}
        for formula in [*self.formulas[::-1], *self.formulas]:
            if isinstance(formula, Calendar):
                values |= {k: _either(values[k], v) for k, v in formula.split(values).items()}
            for name in (str(formula.target), *formula.terms):
                value, log_slope = formula.solved_for(name, values)
                if (new := values[name].isnan() & value.isfinite()).any():
                    column = self.columns[name]
                    value = column.rounded(value) if isinstance(column, Number) else value
                    values[name] = value.where(new, values[name])
                    slopes[name] = log_slope.where(new, 0) + slopes.get(str(formula.target), 0)
        return slopes

    def _looked_up(self, given: Values) -> dict[str, Tensor]:
        """A key fixes its result, and so does a result that only one key has."""
        values = dict(given)
        for each in self.lookups:
            pairs = [
                pair for pair in zip(each.keys, each.results, strict=True) if BLANK not in pair
            ]
            keys = Counter(result for _, result in pairs)
            back = sorted((result, key) for key, result in pairs if keys[result] == 1)
            for source, fixed, table in (
                (each.source, each.fixed, pairs),
                (each.fixed, each.source, back if self._lists_all(each) else []),
            ):
                if table and source in values:
                    found = look_up([k for k, _ in table], [v for _, v in table], values[source])
                    values[fixed] = _either(values.get(fixed, found), found)
        return values

    def _lists_all(self, lookup: Lookup) -> bool:
        return len(lookup.keys) >= getattr(self.columns[lookup.source], "distinct", torch.inf)


def _either(first: Tensor, second: Tensor) -> Tensor:
    return first.where(~first.isnan(), second)
