"""All that a network needs to know of the data in order to size itself."""

import math
from dataclasses import dataclass

from vegan.maths.label_space import LabelSpace


@dataclass(frozen=True)
class Layout:
    """The shapes of encoded labels and outputs.

    Attributes:
        shape: (width,) for a table; (channels, height, width) for images in [−1, 1].
        classes: The sizes of the one-hot vectors that end a table's outputs.
        floor, ceiling: For each of a table's numbers, limits that no draw may pass.
        low, high: For each of a table's numbers, the range seen in training.
        distinct: For each of a table's numbers and then its categories, how many values it has.
        missing: For each of those, whether some rows lack it.
        spike: The largest share of a number's value that a smooth law would blur.
        members: For a critic, how many networks the generator holds.
    """

    labels: LabelSpace
    shape: tuple[int, ...]
    classes: tuple[int, ...] = ()
    floor: tuple[float, ...] = ()
    ceiling: tuple[float, ...] = ()
    low: tuple[float, ...] = ()
    high: tuple[float, ...] = ()
    distinct: tuple[int, ...] = ()
    missing: tuple[bool, ...] = ()
    spike: float = 0.0
    members: int = 1

    @property
    def is_image(self) -> bool:
        return len(self.shape) == 3

    @property
    def has_labels(self) -> bool:
        return self.labels.classes != (1,)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def numbers(self) -> int:
        return self.size - sum(self.classes)
