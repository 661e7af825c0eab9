"""Taking from groups in turn."""

import torch
from torch import Tensor


def in_turns(groups: Tensor) -> Tensor:
    """The order that takes each group's first member, then each one's second, and so on.

    >>> in_turns(torch.tensor([2, 2, 2, 7, 7])).tolist()
    [0, 3, 1, 4, 2]
    """
    ordered, order = groups.sort(stable=True)
    turns = torch.arange(len(groups)) - torch.searchsorted(ordered, ordered)
    return order[turns.argsort(stable=True)]
