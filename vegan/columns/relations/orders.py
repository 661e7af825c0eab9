"""Finding columns that are never below others, and dates that are better learned in parts."""

import dataclasses
from calendar import day_abbr
from itertools import combinations

import numpy as np
import pandas as pd
import torch

from vegan.columns.dates import Date, calendar
from vegan.columns.numbers import Number
from vegan.columns.relations.found import Found
from vegan.columns.relations.kinds import FIRST_MONDAY, Calendar, Gap, Order, Weekdays
from vegan.columns.times import DAY, WEEK, Time
from vegan.maths.knots import FREQUENT

FIRST_ROWS, MAX_PARTS, TRENDING = 100, 8, 0.3
# A gap is learned in place of a column if it varies this much less. Among many columns, as in a
# spectrum, gaps would add up their errors.
NARROW, MAX_GAPPED_COLUMNS = 0.2, 32
MAX_WHOLE_DATES = 200


def find_orders(found: Found, names: list[str]) -> None:
    for stretch in found.stretches(names):
        first = torch.stack([found.sample[name][:FIRST_ROWS] for name in stretch])
        above = (~(first[:, None] < first).any(-1)).fill_diagonal_(False).numpy()
        evidence = found.evidence(len(stretch) ** 2)
        for high, low in np.argwhere(above).tolist():
            above[high, low] = _order(found, stretch[high], [stretch[low]], evidence) is not None
        above &= ~above.T  # equal columns are a formula
        implied = above.astype(np.float32) @ above.astype(np.float32) > 0
        for high, name in enumerate(stretch):
            parts = [stretch[low] for low in above[high].nonzero()[0]]
            sums = combinations(parts, 2) if len(parts) <= MAX_PARTS else ()
            direct = [[stretch[low]] for low in (above[high] & ~implied[high]).nonzero()[0]]
            for lows in (*direct, *map(list, sums)):
                if order := _order(found, name, lows, evidence):
                    _add(found, order, may_gap=len(names) <= MAX_GAPPED_COLUMNS)


def _order(found: Found, high: str, lows: list[str], evidence: float) -> Order | None:
    """It counts if the rows, were their columns unrelated, would often have broken it."""
    names = [high, *lows]
    times = [isinstance(found.columns[name], Date | Time) for name in names]
    comparable = not any(times) or (all(times) and len(lows) == 1)
    if not comparable or all(name in found.labels for name in names):
        return None
    order = Order(text="", high=high, lows=lows, strict=False)
    shuffled = {**found.sample, high: found.sample[high].roll(1)}
    if not order.holds(found.sample).all() or (~order.holds(shuffled)).sum() < evidence:
        return None
    gaps = order.gap(found.values)
    gaps = gaps[~gaps.isnan()]
    if len(gaps) < evidence or gaps.min() < 0:
        return None
    strict = bool(gaps.min() > 0)
    text = f"{high} {'>' if strict else '≥'} {' + '.join(lows)}"
    trends = [name for name in found.labels if _follows(found, order, name)]
    # Ties and dates show a law. Any other gap may turn over where a label passes its range.
    within = {name: _range(found.columns[name]) for name in trends if strict and not all(times)}
    return dataclasses.replace(order, text=text, strict=strict, within=within)


def _follows(found: Found, order: Order, label: str) -> bool:
    if not isinstance(found.columns[label], Number | Time):
        return False
    pair = torch.stack([order.gap(found.sample), found.sample[label]])
    return bool(pair[:, ~pair.isnan().any(0)].corrcoef()[0, 1].abs() > TRENDING)


def _range(label: Number | Time) -> list[float]:
    return [label.low, label.high] if isinstance(label, Number) else [label.start, label.end]


def _add(found: Found, order: Order, may_gap: bool) -> None:
    names = [order.high, *order.lows]
    target = next((name for name in names if found.may_set(name, set(names) - {name})), None)
    if any(found.entangled(*pair) for pair in combinations(names, 2)):
        # The formulas most likely imply it, so it is checked without being listed.
        found.add(dataclasses.replace(order, text=""))
    elif not (may_gap and target and len(names) == 2 and _add_gap(found, order, target)):
        found.add(dataclasses.replace(order, target=target))


def _add_gap(found: Found, order: Order, target: str) -> bool:
    (other,) = {order.high, *order.lows} - {target}
    column, own, gaps = found.columns[target], found.values[target], order.gap(found.values)
    present = ~own.isnan()
    taken = any(each.target == target for each in found.relations)
    if (
        taken
        or order.within
        or column.spike
        or not gaps[present].std() < NARROW * own[present].std()
    ):
        return False
    name = f"{order.high} − {order.lows[0]}"
    terms = {other: 1.0, name: 1.0 if target == order.high else -1.0}
    _add_parts(found, Gap(text=order.text, target=target, terms=terms))
    return True


def find_calendars(found: Found, names: list[str]) -> None:
    """Where a date has few values, each of them is learned by itself."""
    for name in names:
        column = found.columns[name]
        if not isinstance(column, Date) or column.months or name in found.labels:
            continue
        _add_weekdays(found, name)
        listed = column.distinct <= min(MAX_WHOLE_DATES, found.rows / FREQUENT)
        weekly = column.spacing and not column.spacing % WEEK
        if listed or weekly or name in found.replaced or column.high - column.low < 2 * DAY:
            continue
        terms = {f"{name}: week": WEEK, f"{name}: weekday": DAY}
        if (found.values[name].nan_to_num() % DAY).any():
            terms[f"{name}: time of day"] = 1.0
        ends: dict = {"constant": FIRST_MONDAY, "low": column.low, "high": column.high}
        _add_parts(found, Calendar(text="", target=name, terms=terms, **ends))


def _add_weekdays(found: Found, name: str) -> None:
    dates = (found.values[name] / DAY).floor()
    dates = DAY * dates[~dates.isnan()].unique()
    days = calendar(dates, "weekday").unique().tolist()
    if len(dates) * np.log(7 / len(days)) > found.evidence(2**7):
        text = f"{name} falls only on {', '.join(day_abbr[int(day)] for day in days)}"
        found.add(Weekdays(text=text, date=name, days=days))


def _add_parts(found: Found, relation: Gap) -> None:
    names = str(relation.target), *relation.terms
    decimals: list = [getattr(found.columns.get(name), "decimals", 0) for name in names]
    parts = []
    for name, values in relation.split(found.values).items():
        part = pd.Series(values.numpy())
        part = part if None in decimals else part.round(max(decimals))
        parts.append(dataclasses.asdict(Number.fit(name, part.dropna(), missing=part.hasnans)))
    found.add(dataclasses.replace(relation, parts=parts))
