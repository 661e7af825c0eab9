"""The geometry of encoded labels."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional as F


@dataclass(frozen=True)
class LabelSpace:
    """Labels as one coordinate a column: a standardised number, an angle, or a class index.

    Attributes:
        classes: For each column, how many classes it has; 0 for a number or an angle.
        periodic: For each column, whether it is an angle in radians.
    """

    classes: tuple[int, ...]
    periodic: tuple[bool, ...]

    @property
    def continuous(self) -> int:
        """The paper's d_x: how many columns a vicinity blurs."""
        return self.classes.count(0)

    @property
    def smooth_width(self) -> int:
        return self.continuous + sum(self.periodic)

    @property
    def width(self) -> int:
        return self.smooth_width + sum(self.classes)

    def features(self, labels: Tensor) -> Tensor:
        """(..., columns) to (..., width), for a network.

        The first `smooth_width` are the numbers and each angle's cosine and sine; one-hots follow.
        """
        if self.width == self.continuous == len(self.classes):
            return labels
        smooth, one_hots = [], []
        for place, column in enumerate(labels.split(1, -1)):
            if classes := self.classes[place]:
                one_hots.append(F.one_hot(column[..., 0].long(), classes).to(labels.dtype))
            else:
                smooth += [column.cos(), column.sin()] if self.periodic[place] else [column]
        return torch.cat(smooth + one_hots, -1)

    def labels(self, features: Tensor) -> Tensor:
        """The labels nearest to (rows, width) estimates of their features."""
        smooth, *blocks = features.split([self.smooth_width, *filter(None, self.classes)], 1)
        values, columns = iter(smooth.T), []
        for classes, periodic in zip(self.classes, self.periodic, strict=True):
            if classes:
                columns.append(blocks.pop(0).argmax(1).to(features))
            else:
                first = next(values)
                columns.append(next(values).atan2(first) % math.tau if periodic else first)
        return torch.stack(columns, 1)

    def gaps(self, a: Tensor, b: Tensor) -> Tensor:
        """By column, from (..., n, columns) and (..., m, columns) to (columns, ..., n, m).

        Angles take the short way round, and different classes are infinitely far apart.
        """
        a, b = a.movedim(-1, 0).contiguous(), b.movedim(-1, 0).contiguous()
        gaps = (a[..., :, None] - b[..., None, :]).abs_()
        for column, classes in enumerate(self.classes):
            if classes:
                gaps[column].masked_fill_(gaps[column] != 0, math.inf)
            elif self.periodic[column]:
                gaps[column].add_(math.pi).remainder_(math.tau).sub_(math.pi).abs_()
        return gaps


def sines(features: Tensor, frequencies: Tensor) -> Tensor:
    """Sines and cosines of each smooth feature, at its own row of `frequencies`."""
    angles = (features[..., : frequencies.shape[-2], None] * frequencies).flatten(-2)
    return torch.cat([angles.sin(), angles.cos()], -1)
