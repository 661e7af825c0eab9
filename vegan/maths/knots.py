"""A number's marginal law as a broken line from normal scores to values.

A frequent value is a level piece, as wide as its share of the rows. Every other knot lies midway
between two values, so no rare value is kept.
"""

import numpy as np
import torch
from torch import Tensor

FREQUENT = 5  # rows
RARE_PER_KNOT = 4
# A gap this many times as wide as those around it parts two clusters, and stays empty.
WIDE_GAP, NEIGHBOURS, MAX_GAPS = 12, 8, 8


def fit_knots(sample: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """At most so many values, and the share of the sample below each. Both never fall."""
    values, counts = np.unique(sample if len(sample) else [0.0], return_counts=True)
    after = counts.cumsum() / counts.sum()
    before = np.r_[0, after[:-1]]
    if len(values) == 1:
        return values.repeat(2), np.array([0.0, 1.0])
    frequent = np.zeros(len(values), bool)
    frequent[np.argsort(-counts, kind="stable")[: max(1, most // 5 - MAX_GAPS)]] = True
    frequent &= counts >= FREQUENT
    middles = (values[:-1] + values[1:]) / 2

    # Runs of rare values lie between the frequent ones and the wide gaps.
    cut = frequent[:-1] | frequent[1:] | _wide(np.diff(values))
    first = np.r_[0, cut.nonzero()[0] + 1]
    last = np.r_[first[1:] - 1, len(values) - 1]
    first, last = (ends[last - first >= 2] for ends in (first, last))
    inner = _spaced(after, min(round(counts.sum() ** 0.5 / 3), most // 8))
    inner = inner[(inner > 0) & (inner < len(cut) - 1)]
    inner = inner[~(cut[inner - 1] | cut[inner] | cut[inner + 1])]
    ends = np.where(frequent[[0, -1]], values[[0, -1]], middles[[0, -1]])
    knots = np.r_[ends, values[frequent].repeat(2), middles[np.r_[first, last - 1, inner]]]
    own = np.c_[before, after][frequent].ravel()
    levels = np.r_[0, 1, own, before[first], after[last], after[inner]]
    return np.sort(knots), np.sort(levels)


def _wide(gaps: np.ndarray) -> np.ndarray:
    padded = np.pad(gaps, NEIGHBOURS, mode="reflect")
    sums = np.convolve(padded, np.ones(NEIGHBOURS), "valid")
    around = np.maximum(sums[: len(gaps)], sums[NEIGHBOURS + 1 :]) / NEIGHBOURS
    ratios = gaps / around
    return ratios > max(WIDE_GAP, np.sort(ratios)[-MAX_GAPS - 1 :][0])


def _spaced(levels: np.ndarray, count: int) -> np.ndarray:
    """Places that are evenly spaced in normal scores, so that the tails get their share."""
    reach = float(normal_scores(np.array([1.0]), len(levels))[0])
    wanted = torch.special.ndtr(torch.linspace(-reach, reach, count + 2)[1:-1]).numpy()
    return np.unique(levels.searchsorted(wanted) // RARE_PER_KNOT * RARE_PER_KNOT)


def normal_scores(levels: np.ndarray, rows: int) -> Tensor:
    margin = 0.25 / (rows + 1)
    return torch.special.ndtri(torch.from_numpy(levels.clip(margin, 1 - margin)))


def spread_edges(values: np.ndarray, levels: np.ndarray, count: int) -> np.ndarray:
    """The places of up to `count` knots, so ordered that any first few cut the law evenly.

    The two ends of a frequent value come early, which gives it a bin of its own.
    """
    own = np.diff(levels) * (np.diff(values) == 0)
    bonus = np.maximum(np.r_[0, own], np.r_[own, 0])
    chosen, distances = [0, len(levels) - 1], np.minimum(levels, 1 - levels)
    while len(chosen) < count and distances.any():
        chosen.append(int(np.argmax(distances + bonus * (distances > 0))))
        distances = np.minimum(distances, np.abs(levels - levels[chosen[-1]]))
    return np.array(chosen)


def count_below(knots: Tensor, points: Tensor, or_equal: bool = False) -> Tensor:
    """For sorted (..., k) knots and (..., n) points. ONNX has no binary search."""
    if not torch.compiler.is_exporting():
        return torch.searchsorted(knots, points.contiguous(), right=or_equal)
    below = torch.le if or_equal else torch.lt
    return below(knots[..., None, :], points[..., None]).sum(-1)


def interpolate(points: Tensor, inputs: Tensor, outputs: Tensor, below: Tensor) -> Tensor:
    """The broken line through (inputs, outputs), level beyond its ends, given `count_below`."""
    upper = below.clamp(1, inputs.shape[-1] - 1)
    start, end = inputs.gather(-1, upper - 1), inputs.gather(-1, upper)
    share = ((points - start) / (end - start).clamp(min=1e-30)).clamp(0, 1)
    low = outputs.gather(-1, upper - 1)
    return low + share * (outputs.gather(-1, upper) - low)
