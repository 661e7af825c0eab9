"""Ways in which a file of text could be read wrongly without a word."""

import logging
from collections.abc import Collection, Iterator
from typing import Any

import pandas as pd

from vegan.columns.cells import MISSING, NUMBER
from vegan.errors import InputError

POINT_THOUSANDS = r"[+-]?[1-9]\d{0,2}(\.\d{3})+"
TOTAL = r"(?i)((grand |overall )?totale?s?|sum|summe|gesamt(summe)?|totaal|suma|somme):?"
LOOKED_AT, SWALLOWED = 1000, 3

log = logging.getLogger(__name__)


def whole_rows(reader: Any, width: int, delimiter: str) -> Iterator[list[str]]:
    """A `csv.reader`'s rows, at the header's width. In one column, a comma is a decimal mark."""
    line = reader.line_num
    for row in reader:
        if reader.line_num > line + 1:
            _refuse_open_quote(row, line + 1, width, delimiter)
        line = reader.line_num
        if len(row) == width:
            yield row
        elif width > 1 and any(cell.strip() for cell in row):
            raise InputError(f"line {line} has {len(row)} cells, but the header has {width}")
        else:
            yield [delimiter.join(row)] if "".join(row).strip() else [""] * width


def _refuse_open_quote(row: list[str], line: int, width: int, delimiter: str) -> None:
    """A cell may hold line breaks, but not lines that are themselves rows of the table."""
    for cell in row:
        inner = cell.splitlines()[1:]
        rows = sum(each.count(delimiter) == width - 1 for each in inner)
        if rows > 0.8 * len(inner) and (rows >= SWALLOWED or cell.endswith("\n")):
            raise InputError(
                f"line {line} opens a quotation mark that swallows the next {len(inner):,} "
                "lines; close it, or remove it"
            )


def refuse_doubtful_points(
    cells: dict[str, pd.Series], text: Collection[str], semicolons: bool, option: str
) -> None:
    """1.540 may be 1540, where nothing else has a point and the file or its column suggests it."""
    heads = {name: each[:LOOKED_AT] for name, each in cells.items() if name not in text}
    grouped = {name: each.str.fullmatch(POINT_THOUSANDS) for name, each in heads.items()}
    if not any(each.any() for each in grouped.values()):
        return
    for name, each in heads.items():
        if (each.str.fullmatch(r"[+-]?\d*\.\d+") & ~grouped[name]).any():
            return
    for name, each in heads.items():
        hundreds = each.str.fullmatch(r"[+-]?[1-9]\d\d").any()
        if grouped[name].any() and (semicolons or hundreds):
            example = each[grouped[name]].iloc[0]
            raise InputError(
                f"column {name!r} has {example!r}, where the point may mark thousands; give "
                f"{option} comma if it does, or {option} point if it does not"
            )


def refuse_second_header(cells: dict[str, pd.Series]) -> None:
    """A first row of words above columns of numbers holds units or more names."""
    words = []
    for column in cells.values():
        first, rest = column[:1], column[1:20]
        if len(rest) > 2 and rest.str.replace(",", ".").str.fullmatch(NUMBER).all():
            if first.str.replace(",", ".").str.fullmatch(NUMBER).all():
                return
            words += [] if first.iloc[0].lower() in MISSING else [first.iloc[0]]
    if words and (len(words) > 1 or any(column.iloc[0] == "" for column in cells.values())):
        raise InputError(
            f"its header seems to have a second row, with {words[0]!r}; join the two into one"
        )


def drop_total(cells: dict[str, pd.Series], source: object) -> None:
    """Take a last row such as "Total" out of `cells`, unless other rows have that value too."""
    for column in list(cells.values()):
        if len(column) > 2 and column[-1:].str.fullmatch(TOTAL).all():
            if (column == column.iloc[-1]).sum() == 1:
                log.warning("%s: its last row, %r, is left out.", source, column.iloc[-1])
                cells.update({name: each[:-1] for name, each in cells.items()})
            return
