"""The order of the chain, and which features each link may read."""

from itertools import accumulate, chain, pairwise

from vegan.nets.layout import Layout

# Past this many values, columns keep the table's own order, where neighbours are often related.
MANY_VALUES = 200
MAX_PARENTS = 256


class Wiring:
    """Where everything lies among the features. Feature 0 is always 0, and pads what is short.

    Columns are counted as in an encoded row: the numbers, then the categories.

    Attributes:
        order: Columns with few values come first, and those with missing values last, so that
            whatever explains a blank is known by then.
        blocks: For each column, its score, value and steps, or its one-hot vector.
        residuals: For each number, how far it lies from its ridge fit.
        blanks: For each column, whether it is missing.
    """

    def __init__(self, layout: Layout, number_width: int) -> None:
        space, numbers = layout.labels, layout.numbers
        count = numbers + len(layout.classes)
        distinct = layout.distinct or (MANY_VALUES,) * numbers + layout.classes
        self.missing = layout.missing or (False,) * count
        self.order = sorted(
            range(count), key=lambda c: (self.missing[c], min(distinct[c], MANY_VALUES))
        )
        given = space.smooth_width * number_width + sum(space.classes)
        sizes = [1, given, *[number_width] * numbers, *layout.classes, numbers, count]
        self.labels, *self.blocks, self.residuals, self.blanks = (
            range(*ends) for ends in pairwise(accumulate(sizes))
        )
        self.size = self.blanks.stop
        steps = range(1, 1 + space.smooth_width * number_width)
        self.steps = {
            row
            for block in (steps, *self.blocks[:numbers])
            for place, row in enumerate(block)
            if place % number_width >= 2
        }
        self.features = [
            [*block[: 2 + distinct[c]], self.residuals[c]] if c < numbers else [*block]
            for c, block in enumerate(self.blocks)
        ]
        for column in filter(self.missing.__getitem__, range(count)):
            self.features[column].append(self.blanks[column])
        self.parents = {
            column: self.order[max(0, place - MAX_PARENTS) : place]
            for place, column in enumerate(self.order)
        }

    def groups(self, column: int) -> list[list[int]]:
        """The features that a column's links may read: the labels', then each parent's."""
        return [[*self.labels], *(self.features[parent] for parent in self.parents[column])]

    def readable(self, column: int) -> list[int]:
        return list(chain.from_iterable(self.groups(column)))
