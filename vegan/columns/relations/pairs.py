"""Finding what the values of two columns say of each other, from their table of counts."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from vegan.columns.categories import Category
from vegan.columns.dates import Date, Part, calendar
from vegan.columns.relations.found import Found
from vegan.columns.relations.kinds import BLANK, Exclusion, Lookup, marked, places_among
from vegan.columns.times import DAY, Time
from vegan.maths.knots import FREQUENT

MAX_STATES, COMMON = 1000, 0.05
# Only columns with this few states exclude each other. Between finer ones, it is mere correlation.
MAX_EXCLUDING_STATES = 40
ROWS_PER_KEY = 3
PARTS: tuple[Part, ...] = "weekday", "month", "year", "day"


class States(NamedTuple):
    """A column's sorted frequent values, and each row's place among them or just past them."""

    name: str
    part: Part | None
    values: list[float]
    places: np.ndarray
    coarser: bool = False  # a second view of a column with too many values for exclusions
    repeats: float = 1.0  # for a part of a date, the rows of each day, which are no new evidence

    @property
    def title(self) -> str:
        return f"the {self.part} of {self.name}" if self.part else self.name

    def shown(self, found: Found, place: int) -> str:
        if place == len(self.values):
            return f"{self.title} has a less common value"
        if (value := self.values[place]) == BLANK:
            return f"{self.title} is blank"
        typed = int(value) if self.part else found.columns[self.name].typed(np.array([value]))[0]
        return f"{self.title} = {typed}"


def find_pairs(found: Found, names: list[str]) -> None:
    """Evidence is discounted for copies of a row, and for the rows that are not searched."""
    rows = torch.stack([marked(each) for each in found.sample.values()], 1)
    fine = max(len(each.unique()) for each in found.sample.values()) > 100
    weight = len(np.unique(rows.numpy(), axis=0)) / len(rows) if fine else 1.0
    weight *= found.searched.float().mean().item()
    for stretch in found.stretches(names):
        states = [each for name in stretch for each in _states(found, name)]
        # Of two columns that fix each other, the category is the natural key.
        states.sort(key=lambda s: (len(s.values), isinstance(found.columns[s.name], Category)))
        evidence = found.evidence(len(states) ** 2) / weight
        for a, b in combinations(states, 2):
            given = a.name in found.labels and b.name in found.labels
            if not (given or found.entangled(a.name, b.name)):
                _relate(found, a, b, evidence * max(a.repeats, b.repeats))


def _states(found: Found, name: str) -> list[States]:
    column, values = found.columns[name], found.values[name]
    views: dict[Part | None, Tensor] = {} if isinstance(column, Time) else {None: values}
    repeats = 1.0
    if isinstance(column, Date | Time):
        repeats = found.rows / len(marked((values / DAY).floor()).unique())
        views |= {part: calendar(values, part) for part in PARTS}
    listed = []
    for part, each in views.items():
        seen, counts = np.unique(marked(each).numpy(), return_counts=True)
        kept = (counts >= FREQUENT) | (seen == BLANK) | isinstance(column, Category)
        choices = [kept] * bool(
            found.rows / 2 <= counts[kept].sum() and kept.sum() <= MAX_STATES + 1
        )
        if not choices or kept.sum() > MAX_EXCLUDING_STATES:
            spike = counts == round(getattr(column, "spike", 0) * counts[seen != BLANK].sum())
            choices.append((kept & (spike | (counts >= COMMON * found.rows))) | (seen == BLANK))
        for choice in choices:
            if choice.any() and len(seen) > 1:
                states, coarser = seen[choice].tolist(), choice is not choices[0]
                places = places_among(states, each).short().numpy()
                listed.append(States(name, part, states, places, coarser, repeats if part else 1.0))
    return listed


def _relate(found: Found, a: States, b: States, evidence: float) -> None:
    shape = len(a.values) + 1, len(b.values) + 1
    cells = a.places.astype(np.int32) * shape[1] + b.places
    counts = np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)
    sides = [] if a.coarser or b.coarser else [(b, a, counts.T), (a, b, counts)]
    fixed = any(_add_lookup(found, *side, evidence) for side in sides)
    for side in sides:
        _add_blanks(found, *side, evidence)
    settled = fixed and BLANK not in (a.values[-1], b.values[-1])
    if not (settled or a.part or b.part) and max(shape) <= MAX_EXCLUDING_STATES + 1:
        _add_exclusion(found, a, b, counts, evidence)


def _add_lookup(
    found: Found, source: States, fixed: States, counts: np.ndarray, evidence: float
) -> bool:
    """Whether each value of the source goes with one value of the other column, blanks aside."""
    present = (np.array([*each.values, 0]) != BLANK for each in (source, fixed))
    counts = counts * np.outer(*present)
    known, totals, rows = counts[:-1, :-1], counts.sum(1)[:-1], counts.sum()
    keys = known.any(1)
    if fixed.part or ((counts[:-1] > 0).sum(1) > 1).any() or totals[keys].sum() <= rows / 2:
        return False
    results = known.argmax(1)[keys]
    # After its first row, each of a key's rows would have agreed only by the result's own chance.
    surprise = -((totals[keys] - 1) * np.log(counts.sum(0)[results] / rows)).sum()
    if surprise < evidence or rows < ROWS_PER_KEY * keys.sum():
        return False
    values = [fixed.values[place] for place in results]
    _add(found, source, fixed, keys.nonzero()[0], values, f"{source.title} fixes {fixed.name}")
    return True


def _add_blanks(
    found: Found, source: States, fixed: States, counts: np.ndarray, evidence: float
) -> None:
    if fixed.part or fixed.values[-1] != BLANK or not found.may_set(fixed.name, [source.name]):
        return
    blank, totals = counts[:-1, -2], counts.sum(1)[:-1]
    surprise = -totals * np.log(counts[:, -2].sum() / found.rows)
    keys = ((blank == totals) & (surprise >= evidence + np.log(len(totals)))).nonzero()[0]
    if len(keys):
        more = f" (and {len(keys) - 1} more)" * (len(keys) > 1)
        text = f"{fixed.name} is blank where {source.shown(found, keys[0])}{more}"
        _add(found, source, fixed, keys, [BLANK] * len(keys), text)


def _add(
    found: Found, source: States, fixed: States, keys: np.ndarray, results: list[float], text: str
) -> None:
    """Two relations could disagree about a column, so a second is checked and not applied."""
    blanks = set(results) == {BLANK}
    taken = any(
        isinstance(r, Lookup) and r.target == fixed.name and BLANK not in r.results
        for r in found.relations
    )
    applied = (blanks or not taken) and found.may_set(fixed.name, [source.name])
    found.add(
        Lookup(
            text=text,
            target=fixed.name if applied else None,
            source=source.name,
            part=source.part,
            fixed=fixed.name,
            keys=[source.values[place] for place in keys],
            results=results,
        )
    )


def _add_exclusion(found: Found, a: States, b: States, counts: np.ndarray, evidence: float) -> None:
    expected = np.outer(counts.sum(1), counts.sum(0)) / found.rows
    never = (counts == 0) & (expected >= evidence + np.log(counts.size))
    if not never.any():
        return
    row, column = np.unravel_index(np.argmax(expected * never), never.shape)
    more = f" (and {never.sum() - 1} more)" * bool(never.sum() > 1)
    text = f"never: {a.shown(found, int(row))} and {b.shown(found, int(column))}{more}"
    states = {a.name: a.values, b.name: b.values}
    found.add(Exclusion(text=text, states=states, pairs=np.argwhere(never).tolist()))
