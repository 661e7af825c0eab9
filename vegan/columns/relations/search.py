"""The whole search."""

from collections.abc import Collection, Mapping
from typing import Any

from torch import Tensor

from vegan.columns.numbers import Number
from vegan.columns.relations.formulas import find_formulas
from vegan.columns.relations.found import Found
from vegan.columns.relations.kinds import Product, Relation, Sum, Values
from vegan.columns.relations.orders import find_calendars, find_orders
from vegan.columns.relations.pairs import find_pairs
from vegan.columns.times import Time


def find_relations(
    columns: Mapping[str, Any], values: Values, labels: Collection[str], searched: Tensor
) -> list[Relation]:
    """In the order in which they are to be applied. They come from the `searched` rows."""
    found = Found(columns, values, labels, searched)
    numbers = [name for name, column in columns.items() if isinstance(column, Number | Time)]
    # A sum's terms are often products, so those come first, unless a label fixes the sum.
    if set(numbers) & set(labels):
        find_formulas(found, numbers, Sum, labelled=True)
    find_formulas(found, numbers, Product)
    find_formulas(found, numbers, Sum)
    find_orders(found, numbers)
    find_calendars(found, numbers)
    find_pairs(found, list(columns))
    return found.in_order()
