"""Rows on their way along the chain, a column at a time."""

import math
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional as F

from vegan.maths.binned_mixture import choose
from vegan.maths.devices import without_autocast
from vegan.nets.chain.scores import centres_of, residuals_of

if TYPE_CHECKING:
    from vegan.nets.chain.generator import ChainGenerator

CERTAIN = 0.99  # the chance of a blank from which rows like this one count as always blank


class Held(NamedTuple):
    """A column's given cells, as (members, rows) tensors. NaN marks a cell that is to be drawn.

    Attributes:
        value: A number's coordinate, or a category's index.
        low, high: The interval of coordinates that a number stands for.
    """

    value: Tensor
    low: Tensor
    high: Tensor


class Walk:
    """Call `step` for each column of the chain's order, and then `outputs`.

    Attributes:
        drawn: For each column so far, its (width, members, rows) part of the outputs.
    """

    def __init__(self, chain: "ChainGenerator", labels: Tensor) -> None:
        self.chain, self.labels = chain, labels
        given = chain.label_features(labels)
        self.features = F.pad(given, (0, 0, 0, 0, 0, chain.wiring.size - given.shape[0]))
        self.drawn: dict[int, Tensor] = {}

    def step(self, column: int, uniform: Tensor, luck: Tensor, held: Held | None = None) -> Tensor:
        """Draw a column from `uniform`, and whether it is blank from `luck`.

        It returns the log-probability of each `held` cell, which is kept in place of a draw.
        """
        chain, wiring, features = self.chain, self.chain.wiring, self.features
        window = chain.window[chain.first.own(column), : chain.reads[column]]
        inputs = features.flatten(0, 1).index_select(0, window.flatten()).unflatten(0, window.shape)
        hidden, block = chain.hidden(inputs, column), wiring.blocks[column]
        if number := column < chain.layout.numbers:
            values, own, likelihood = self._number(column, inputs, hidden, uniform, held)
        else:
            values, own, likelihood = self._category(column, hidden, uniform, held)
        if chain.blank and wiring.missing[column] and (held or chain.blanks != "never"):
            logits = chain.blank(hidden, column)[:, 0] + chain.blank_prior[chain.blank.own(column)]
            least = {"everywhere": luck, "certain": CERTAIN, "never": 1.0}[chain.blanks]
            blank = logits.sigmoid() > least
            if held:
                blank, likelihood = blank & held.value.isnan(), likelihood + F.logsigmoid(-logits)
            values, own = values.masked_fill(blank, math.nan), own * ~blank
            features[wiring.blanks[column]] = blank.float()
        if number:
            features[wiring.residuals[column]], own = own[-1], own[:-1]
        features[block.start : block.stop], self.drawn[column] = own, values
        return likelihood.masked_fill(held.value.isnan(), 0) if held else likelihood

    def keep(self, rows: Tensor) -> None:
        """Go on with these rows, counted through all the members. Each stays with its member."""

        def kept(tensor: Tensor) -> Tensor:
            return tensor.flatten(1).index_select(1, rows).unflatten(1, (self.chain.members, -1))

        self.labels, self.features = self.labels[rows], kept(self.features)
        self.drawn = {column: kept(values) for column, values in self.drawn.items()}

    def outputs(self) -> Tensor:
        chain = self.chain
        outputs = torch.cat([self.drawn[column] for column in sorted(self.drawn)]).flatten(1).T
        return chain.trend(chain.rotation.undo(outputs) if chain.rotation else outputs, self.labels)

    def _number(
        self, column: int, inputs: Tensor, hidden: Tensor, uniform: Tensor, held: Held | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Its values; their features, with the residuals last; and the held cells' likelihood."""
        chain, head, marginals = self.chain, self.chain.number, self.chain.drawn
        assert head is not None
        own, only = head.own(column), slice(column, column + 1)
        slopes = chain.slopes[own, None, : inputs.shape[1]]
        with without_autocast(inputs.device):
            means = (slopes @ inputs)[:, 0] + chain.intercepts[own]
        law = head.law(hidden, means, marginals.edges[only], column)
        values, likelihood = marginals.numbers(law.draw(uniform)[None], only), uniform
        if held:
            shift = chain.trend.shift(self.labels)[:, column].view_as(uniform)
            value, low, high = ((each - shift).nan_to_num()[None] for each in held)
            values = torch.where(held.value.isnan(), values, value)
            low, high = marginals.cells(low, only)[0], marginals.cells(high, only)[1]
            likelihood = law.log_probability(low[0], high[0])
        centres = centres_of(*marginals.cells(values, only))
        residuals = residuals_of(centres[0], means, head.spread[own])
        features = marginals.features(values, centres, only)[0]
        return values, torch.cat([features, residuals[None]]), likelihood

    def _category(
        self, column: int, hidden: Tensor, uniform: Tensor, held: Held | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        head = next(head for head in self.chain.categories if column in head.columns)
        size = len(self.chain.wiring.blocks[column])
        shares = head.shares(hidden, column, size)
        places, likelihood = choose(shares, uniform)[0], uniform
        if held:
            places = torch.where(held.value.isnan(), places, held.value.nan_to_num().long())
            likelihood = shares.gather(1, places[:, None])[:, 0].log()
        one_hots = (torch.arange(size, device=hidden.device)[:, None, None] == places).float()
        return one_hots, one_hots, likelihood
