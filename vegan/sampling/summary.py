"""What a fitted model shows of itself, in a console or a notebook."""

import html

import pandas as pd

from vegan.columns.kinds import Category, Column, Date, Identifier, Number, Output, Periodic
from vegan.columns.numbers import precise
from vegan.columns.schema import Schema

SHOWN_VALUES, SHOWN_ROWS = 5, 30


def describe_columns(schema: Schema) -> pd.DataFrame:
    roles: list[tuple[str, Column | Output]] = [
        ("label", column) for column in schema.shown_labels.values()
    ]
    roles += [("output", column) for column in schema.outputs]
    rows = [(column.name, role, *_kind_and_values(column)) for role, column in roles]
    if schema.image:
        rows.append(("image", "output", "image", " × ".join(map(str, schema.image))))
    return pd.DataFrame(rows, columns=["column", "role", "kind", "values"])


def as_text(title: str, schema: Schema) -> str:
    table = describe_columns(schema).to_string(index=False, max_rows=SHOWN_ROWS)
    return "\n".join([title, table, *_relations(schema)])


def as_html(title: str, schema: Schema) -> str:
    table = describe_columns(schema).to_html(index=False, max_rows=SHOWN_ROWS, border=0)
    lines = "<br>".join(map(html.escape, _relations(schema)))
    return f"<p><b>{html.escape(title)}</b></p>{table}<p>{lines}</p>"


def _relations(schema: Schema) -> list[str]:
    texts = [each.text for each in schema.relations if each.text][:SHOWN_ROWS]
    return ["Every draw keeps these relations:", *texts] if texts else []


def _kind_and_values(column: Column | Output) -> tuple[str, str]:
    blanks = ", or blank" * getattr(column, "missing", False)
    if isinstance(column, Identifier):
        return "ID", "drawn fresh"
    if isinstance(column, Periodic):
        return "periodic", f"0 to {column.period:g}"
    if isinstance(column, Category):
        more = [f"{column.width - SHOWN_VALUES} more"] * (column.width > SHOWN_VALUES)
        return "category", ", ".join([*map(str, column.values[:SHOWN_VALUES]), *more]) + blanks
    if isinstance(column, Date):
        low, high = column.typed(column.rounded(precise([column.low, column.high])).numpy())
        return "date", f"about {low} to {high}{blanks}".replace(" 00:00:00", "")
    if isinstance(column, Number):
        return "number", f"about {column.low:g} to {column.high:g}{blanks}"
    return ("time", "of day") if column.is_clock else ("date", column.range)
