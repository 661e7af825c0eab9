"""Numbers as normal scores, and as the features that later links read."""

import numpy as np
import torch
from torch import Tensor, nn

from vegan.maths.knots import count_below, fit_knots, interpolate, normal_scores, spread_edges

LEAST_CELL = 1e-4
MAX_VALUE, MAX_RESIDUAL = 6.0, 4.0  # standard deviations
EVERY = slice(None)


class NormalScores(nn.Module):
    """Each member's marginal law of each number. Its methods take (columns, members, rows) tensors.

    Attributes:
        values, scores: The knots of the laws, as in `vegan.maths.knots`.
        edges: The scores at which a law is cut into bins.
        steps: The scores between which each step feature rises from 0 to 1.
    """

    values: Tensor
    scores: Tensor
    edges: Tensor
    steps: Tensor

    def __init__(self, columns: int, members: int, knots: int, bins: int, steps: int) -> None:
        super().__init__()
        self.width = 2 + steps
        sizes = {"values": knots, "scores": knots, "edges": bins + 1, "steps": steps + 1}
        for name, size in sizes.items():
            self.register_buffer(name, torch.linspace(-3, 3, size).repeat(columns, members, 1))

    def fit(self, member: int, numbers: Tensor) -> None:
        """`numbers` is (rows, columns), with NaN where one is missing."""
        for column, sample in enumerate(numbers.T.double().numpy()):
            sample = sample[~np.isnan(sample)]
            values, levels = fit_knots(sample, self.values.shape[-1])
            scores = normal_scores(levels, len(sample))
            places = spread_edges(values, levels, self.edges.shape[-1])
            for buffer, knots in (
                (self.values, torch.from_numpy(values)),
                (self.scores, scores),
                (self.edges, scores[np.sort(places)]),
                (self.steps, scores[np.sort(places[: self.steps.shape[-1]])]),
            ):
                buffer[column, member] = knots[-1]
                buffer[column, member, : len(knots)] = knots

    def cells(self, numbers: Tensor, columns: slice = EVERY) -> tuple[Tensor, Tensor]:
        """The scores between which each number lies. A frequent one's cell is wide."""
        values, scores = self.values[columns], self.scores[columns]
        numbers = torch.minimum(torch.maximum(numbers, values[..., :1]), values[..., -1:])
        below, up_to = count_below(values, numbers), count_below(values, numbers, or_equal=True)
        point = interpolate(numbers, values, scores, below)
        low = torch.where(up_to > below, scores.gather(-1, below), point)
        high = torch.where(up_to > below, scores.gather(-1, up_to - 1), point)
        margin = (LEAST_CELL - (high - low)).clamp(min=0) / 2
        return low - margin, high + margin

    def numbers(self, points: Tensor, columns: slice) -> Tensor:
        values, scores = self.values[columns], self.scores[columns]
        return interpolate(points, scores, values, count_below(scores, points))

    def features(self, numbers: Tensor, centres: Tensor, columns: slice = EVERY) -> Tensor:
        """(columns, width, members, rows): the score, the value, and steps with a mean near 0."""
        steps = self.steps[columns].transpose(1, 2)[..., None]
        start, end = steps[:, :-1], steps[:, 1:]
        rises = ((centres[:, None] - start) / (end - start).clamp(min=LEAST_CELL)).clamp(0, 1)
        rises = rises - torch.special.ndtr(-(start + end) / 2)
        values = self.values[columns]
        numbers = torch.minimum(torch.maximum(numbers, values[..., :1]), values[..., -1:])
        return torch.cat(
            [centres[:, None], numbers.clamp(-MAX_VALUE, MAX_VALUE)[:, None], rises], 1
        )


def centres_of(low: Tensor, high: Tensor) -> Tensor:
    """The mean of a standard normal within each cell, and the middle of a narrow one."""
    mass = (torch.special.ndtr(high) - torch.special.ndtr(low)).clamp(min=1e-9)
    mean = ((-low.square() / 2).exp() - (-high.square() / 2).exp()) / (2.506628 * mass)
    return torch.where((high - low > 0.1) & (mass > 1e-3), mean, (low + high) / 2)


def residuals_of(centres: Tensor, means: Tensor, spread: Tensor) -> Tensor:
    """They show a later link the small differences between columns that move together."""
    return ((centres - means) / spread[:, 0]).clamp(-MAX_RESIDUAL, MAX_RESIDUAL)
