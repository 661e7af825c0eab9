"""CcGAN's choices of σ and κ (Ding et al., 2023), for any number of labels."""

import math

import torch
from torch import Tensor

from vegan.maths.label_space import LabelSpace

MAX_LINKED_LABELS = 20_000


def silverman_bandwidth(rows: int, dimensions: int) -> float:
    """For standardised labels. With one label this is 1.06·N^(−1/5)."""
    return (4 / (dimensions + 2) / rows) ** (1 / (dimensions + 4))


def largest_gap(space: LabelSpace, labels: Tensor) -> float:
    """The longest edge of the labels' minimum spanning tree, classes aside.

    On a line, that is the largest gap between neighbours. Distances are along the widest column,
    as a box vicinity measures them.
    """
    points = (labels * (torch.tensor(space.classes) == 0))[:MAX_LINKED_LABELS].unique(dim=0)
    reach, linked = torch.full((len(points),), math.inf), torch.zeros(len(points))
    newest, longest = 0, 0.0
    for _ in range(len(points) - 1):
        linked[newest] = math.inf
        reach = torch.minimum(reach, space.gaps(points[newest, None], points).amax(0)[0])
        newest = int((reach + linked).numpy().argmin())
        longest = max(longest, float(reach[newest]))
    return longest
