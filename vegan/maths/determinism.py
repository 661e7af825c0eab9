"""How far continuous labels fix the outputs."""

import torch
from torch import Tensor

from vegan.maths.label_space import LabelSpace

QUERIES, NEIGHBOURS = 256, 6


def determinism(space: LabelSpace, labels: Tensor, outputs: Tensor) -> float:
    """The share of the difference between label-neighbours that comes from the gap in their labels.

    As in the Gamma test (Stefánsson et al., 1997), squared differences to the nearest few rows are
    extrapolated to a gap of zero, and what is left is noise. So 1 means one output for each label,
    and 0 that noise is all that tells neighbours apart. The rows are in a random order.
    """
    gaps = space.gaps(labels[:QUERIES], labels).norm(dim=0).fill_diagonal_(torch.inf)
    gaps, nearest = gaps.topk(min(NEIGHBOURS, len(labels)), largest=False)
    usable = gaps.isfinite().all(1)
    own, gaps = outputs[:QUERIES][usable].float(), gaps[usable].mean(0)
    squares = torch.stack([(outputs[rows] - own).square().mean() for rows in nearest[usable].T])
    if not (gaps.var() > 0 and squares[0] > 0):
        return 0.0
    slope = torch.stack([gaps, squares]).cov()[0, 1] / gaps.var()
    return (slope * gaps[0] / squares[0]).clamp(0, 1).item()
