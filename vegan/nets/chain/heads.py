"""The layers of the links, and the heads that turn their hidden vectors into laws."""

import torch
from torch import Tensor, nn

from vegan.maths.binned_mixture import BinnedMixture
from vegan.nets.chain.scores import EVERY

# Four logistics that together are close to a standard normal.
LOG_WEIGHTS, LOCATIONS, RATE = (-1.15, 0.0, 0.0, -1.15), (-1.31, -0.42, 0.42, 1.31), 2.7
COMPONENTS, MAX_LOG = len(LOCATIONS), 9.0
NEVER = -1e4  # the logit of a place that only pads a head


class Links(nn.Module):
    """One linear layer for each member of each of these columns, on (links, inputs, rows).

    Attributes:
        links: Each layer's place among all the generator's links.
    """

    links: Tensor

    def __init__(
        self, columns: list[int], members: int, inputs: int, outputs: int, gain: float = 0.0
    ) -> None:
        super().__init__()
        self.columns, self.members = columns, members
        links = [column * members + member for column in columns for member in range(members)]
        self.register_buffer("links", torch.tensor(links, dtype=torch.long), persistent=False)
        self.weight = nn.Parameter(torch.randn(len(links), outputs, inputs) * gain / inputs**0.5)
        self.bias = nn.Parameter(torch.zeros(len(links), outputs, 1))

    def own(self, column: int | None) -> slice:
        """Where the members' layers of one column lie, or else all the layers."""
        if column is None:
            return EVERY
        place = self.columns.index(column)
        return slice(place * self.members, (place + 1) * self.members)

    def forward(self, inputs: Tensor, column: int | None = None) -> Tensor:
        if column is None:
            return torch.baddbmm(self.bias, self.weight, inputs)
        own = self.own(column)
        return torch.baddbmm(self.bias[own], self.weight[own, :, : inputs.shape[1]], inputs)


class NumberHead(Links):
    """A binned mixture on the normal scores, in units of what a ridge fit leaves unexplained."""

    spread: Tensor
    start: Tensor

    def __init__(self, columns: list[int], members: int, width: int, bins: int) -> None:
        super().__init__(columns, members, width, 3 * COMPONENTS + bins)
        self.register_buffer("spread", torch.ones(len(self.links), 1, 1))
        start = torch.tensor([*LOG_WEIGHTS, *LOCATIONS, *[0.0] * (COMPONENTS + bins)])
        self.register_buffer("start", start[:, None], persistent=False)

    def law(
        self, hidden: Tensor, means: Tensor, edges: Tensor, column: int | None = None
    ) -> BinnedMixture:
        """`means` is (links, rows), from the ridge fits."""
        outputs, spread = self(hidden, column).float() + self.start, self.spread[self.own(column)]
        sizes = [COMPONENTS] * 3 + [outputs.shape[1] - 3 * COMPONENTS]
        weights, locations, rates, factors = outputs.split(sizes, 1)
        return BinnedMixture(
            weights.softmax(1),
            torch.addcmul(means[:, None], spread, locations),
            rates.clamp(-MAX_LOG, MAX_LOG).exp() * (RATE / spread),
            factors.clamp(-MAX_LOG, MAX_LOG).exp(),
            edges.flatten(0, 1),
        )


class CategoryHead(Links):
    """Softmaxes for categories of similar sizes, which start at the values' shares.

    Args:
        rows: For each column, where its one-hot vector lies among the features.
    """

    prior: Tensor
    rows: Tensor

    def __init__(self, rows: dict[int, range], members: int, width: int) -> None:
        size = max(map(len, rows.values()))
        super().__init__(list(rows), members, width, size)
        padded = torch.tensor([[*each, *[0] * (size - len(each))] for each in rows.values()])
        self.register_buffer("rows", padded, persistent=False)
        self.register_buffer("prior", torch.zeros(len(self.links), size, 1))
        self.start_at(torch.zeros(int(padded.max()) + 1, members, 1))

    def start_at(self, counts: Tensor) -> None:
        """`counts` is the features summed over the rows."""
        padding = (self.rows == 0).repeat_interleave(self.members, 0)[..., None]
        self.prior.copy_((self._one_hots(counts) + 0.5).log().masked_fill(padding, NEVER))

    def log_probability(self, hidden: Tensor, features: Tensor) -> Tensor:
        """0 where a value is missing."""
        logits = self(hidden.index_select(0, self.links)).float() + self.prior
        return (logits.log_softmax(1) * self._one_hots(features)).sum(1)

    def shares(self, hidden: Tensor, column: int, size: int) -> Tensor:
        """(members, size, rows) probabilities."""
        return (self(hidden, column).float() + self.prior[self.own(column)])[:, :size].softmax(1)

    def _one_hots(self, features: Tensor) -> Tensor:
        return features[self.rows].transpose(1, 2).flatten(0, 1)
