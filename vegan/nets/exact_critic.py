"""The exact critic as a module: its view of the outputs, and its bandwidth."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.errors import InputError
from vegan.maths.exact import own_row_term, pair_power, pair_term
from vegan.maths.vicinity import Vicinity
from vegan.nets.layout import Layout

BANDWIDTH_FACTORS = (0.25, 0.5, 1.0, 2.0, 4.0)
# Pairs cost the square of the rows, so only these of each member are paired.
PAIRED_ROWS = 64
MAX_CHOOSING_ROWS = 192
# Among this many outputs or fewer, no direction is lost in the norms.
FEW_OUTPUTS, MAX_AXES = 8, 4


class ExactCritic(nn.Module):
    """The optimum of the penalised critic under the energy kernel. It has nothing to train.

    Draws are (members, rows, n, width), real outputs (members, rows, width).

    Args:
        draws: How many draws to make at each label.
        pair_weight: The pair term's weight, where the own-row term has 1.
        axis_weight: The weight of the axes along which the mean moves, among many outputs.
    """

    whitener: Tensor
    factor: Tensor
    axes: Tensor | None

    def __init__(
        self,
        layout: Layout,
        draws: int = 4,
        pair_weight: float = 0.3,
        axis_weight: float = 0.2,
    ) -> None:
        super().__init__()
        if draws < 2:
            raise InputError("the exact critic needs at least 2 draws at each label")
        self.layout, self.draws, self.pair_weight = layout, draws, pair_weight
        self.register_buffer("whitener", torch.eye(layout.size).repeat(layout.members, 1, 1))
        self.register_buffer("factor", torch.ones(layout.members, 1, 1))
        self.axis_weight = axis_weight
        self.register_buffer("axes", None, persistent=False)

    def whiten_by(self, root: Tensor) -> None:
        """`root` is each member's root of the covariance of the numbers' residuals."""
        numbers = self.layout.numbers
        self.whitener[:, :numbers, :numbers] = root.double().inverse()

    def score_axes(self, slope: Tensor, root: Tensor) -> None:
        """Score apart the main axes of each member's ridge `slope`, in units of their spread.

        A mean that is still wrong is met by spreading the draws along its error. One axis among
        many counts for so little in a norm that such spread would outlast the error.
        """
        if self.axis_weight and self.layout.numbers > FEW_OUTPUTS:
            axes = torch.linalg.svd(slope, full_matrices=False).Vh[:, :MAX_AXES].mT
            axes = axes / (root @ axes).norm(dim=1, keepdim=True)
            self.axes = F.pad(axes, (0, 0, 0, sum(self.layout.classes)))

    def norm(self, differences: Tensor, complete: Tensor | None = None) -> Tensor:
        """Three norms in one: each keeps the score proper, and each sees what the others miss.

        They are the outputs' Euclidean norm; the same after whitening, for fine dependence; and
        the columns one by one, for the marginals. Whitening would magnify a missing value, so it
        counts only for the rows that are `complete`, if those are marked.
        """
        width = differences.shape[-1]
        if width == 1:
            return differences[..., 0].abs() * (2 + self.whitener.abs() / 2)
        white = (differences.flatten(1, 2) @ self.whitener).view_as(differences)
        white = white if complete is None else white * complete[..., None, None]
        joint = torch.add(differences.norm(dim=-1), white.norm(dim=-1), alpha=0.5)
        lengths = joint / width**0.5 + differences.abs().sum(-1) / width
        if self.axes is None:
            return lengths
        along = (differences.flatten(1, 2) @ self.axes).abs().mean(-1).view_as(lengths)
        return torch.add(lengths, along, alpha=self.axis_weight)

    def own_rows(self, draws: Tensor, real: Tensor, complete: Tensor | None = None) -> Tensor:
        return own_row_term(draws, real, partial(self.norm, complete=complete))

    def forward(
        self,
        draws: Tensor,
        real: Tensor,
        labels: Tensor,
        vicinity: Vicinity,
        complete: Tensor | None = None,
    ) -> Tensor:
        weights = _scaled(vicinity, self.factor).pair_weights(labels[:, :PAIRED_ROWS])
        pairs = pair_term(draws[:, :PAIRED_ROWS, 0], real[:, :PAIRED_ROWS], weights)
        return (
            self.own_rows(draws, real, complete).mean(1)
            + self.pair_weight * pairs / real.shape[-1] ** 0.5
        )

    def choose_bandwidth(
        self, draws: Tensor, real: Tensor, labels: Tensor, vicinity: Vicinity
    ) -> None:
        """Take the bandwidth at which held-out rows expose the draws most plainly.

        The true law minimises the pair term at any bandwidth, so this is a question of power alone.
        """
        drawn, real, labels = (
            each[:, :MAX_CHOOSING_ROWS] for each in (draws[:, :, 0], real, labels)
        )
        weights = [_scaled(vicinity, factor).pair_weights(labels) for factor in BANDWIDTH_FACTORS]
        chosen = pair_power(drawn, real, torch.stack(weights)).argmax(0)
        self.factor[:, 0, 0] = real.new_tensor(BANDWIDTH_FACTORS)[chosen]


def _scaled(vicinity: Vicinity, factor: Tensor | float) -> Vicinity:
    return type(vicinity)(vicinity.space, vicinity.bandwidth * factor)
