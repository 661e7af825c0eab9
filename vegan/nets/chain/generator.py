"""The chain: p(y | x) = Π_k p(y_k | x, y_1 … y_(k−1))."""

import copy
from collections.abc import Collection
from dataclasses import replace
from itertools import groupby
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from vegan.maths.linear import ridge
from vegan.nets.chain.heads import COMPONENTS, CategoryHead, Links, NumberHead
from vegan.nets.chain.rotation import Rotation
from vegan.nets.chain.scores import NormalScores, centres_of, residuals_of
from vegan.nets.chain.trend import Trend
from vegan.nets.chain.walk import Walk
from vegan.nets.chain.wiring import Wiring
from vegan.nets.generator import Generator
from vegan.nets.layout import Layout

SPARE_WINDOW, MAX_RIDGE_ROWS, MAX_RANKING_ROWS = 64, 8000, 2000
LEAST_SPREAD = 1e-3
# The prior, in nats: for the length of each feature's weights, and for each squared weight.
FEATURE_COST, HIDDEN_COST, HEAD_COST, BIN_COST = 8.0, 0.5, 15.0, 5.0


class Encoded(NamedTuple):
    """Real rows as the links read them, with their numbers' cells and ridge fits."""

    features: Tensor
    low: Tensor
    high: Tensor
    means: Tensor


class ChainGenerator(Generator):
    """Draws each column given the labels and the columns before it, from one noise coordinate.

    Every link's law is known, so all of them train at once on real rows, by `log_probabilities`.
    The draws have no gradient.

    Args:
        width: The hidden width of a link.
        window: The most features that a link reads. It takes those that correlate best with it.
        bins: How many bins of a number have their own factors.
        steps: How many step features describe a number to later links.
        knots: The room for each number's marginal law. A fifth as many values can be frequent.
        rotated: Draw the principal components of smooth numbers, in place of the columns.
    """

    adversarial, learns_blanks = False, True
    window: Tensor
    slopes: Tensor
    intercepts: Tensor
    blank_prior: Tensor

    def __init__(
        self,
        layout: Layout,
        members: int = 1,
        width: int = 64,
        window: int = 384,
        bins: int = 24,
        steps: int = 10,
        knots: int = 1024,
        rotated: bool = False,
    ) -> None:
        wiring = Wiring(replace(layout, distinct=()) if rotated else layout, 2 + steps)
        numbers = layout.numbers
        columns = list(range(len(wiring.order)))
        super().__init__(layout, len(columns) * (1 + any(wiring.missing)), members)
        self.wiring, self.parts, self.blanks = wiring, len(columns) * members, "never"
        widest = max((*layout.classes, *layout.labels.classes))
        window = max(window, widest + min(window, SPARE_WINDOW))
        self.reads = [min(window, sum(map(len, wiring.groups(c)))) for c in columns]
        window = max(self.reads)

        self.given = NormalScores(layout.labels.smooth_width, members, knots, steps, steps)
        self.drawn = NormalScores(numbers, members, knots, bins, steps)
        self.trend = Trend(layout, members)
        self.rotation = Rotation(layout, members) if rotated else None
        self.first = Links(columns, members, window, width, gain=1.0)
        self.second = Links(columns, members, width, width, gain=1.0)
        self.third = Links(columns, members, width, width, gain=1.0)
        self.blank = Links(columns, members, width, 1) if any(wiring.missing) else None
        self.number = NumberHead(columns[:numbers], members, width, bins) if numbers else None
        self.categories: Any = nn.ModuleList(
            CategoryHead({c: wiring.blocks[c] for c in similar}, members, width)
            for similar in _by_size(dict(enumerate(layout.classes, numbers)))
        )
        self.register_buffer("window", torch.zeros(self.parts, window, dtype=torch.long))
        self.register_buffer("slopes", torch.zeros(numbers * members, window))
        self.register_buffer("intercepts", torch.zeros(numbers * members, 1))
        self.register_buffer("blank_prior", torch.zeros(self.parts, 1))

    def hidden_matrices(self) -> list[Tensor]:
        return [self.first.weight, self.second.weight, self.third.weight]

    @torch.no_grad()
    def take(self, other: Self, chosen: Tensor) -> None:
        for ours, theirs in zip(self.modules(), other.modules(), strict=True):
            if isinstance(ours, Links) and isinstance(theirs, Links):
                mask = chosen[ours.links, None, None]
                ours.weight.copy_(torch.where(mask, theirs.weight, ours.weight))
                ours.bias.copy_(torch.where(mask, theirs.bias, ours.bias))

    def leaving_blanks(self, everywhere: bool) -> Self:
        view = copy.copy(self)
        view.blanks = "everywhere" if everywhere else "certain"
        return view

    # Before training

    @torch.no_grad()
    def start(self, labels: list[Tensor], outputs: list[Tensor]) -> None:
        space, numbers = self.layout.labels, self.layout.numbers
        for member, (given, seen) in enumerate(zip(labels, outputs, strict=True)):
            self.given.fit(member, space.features(given)[:, : space.smooth_width])
            self.trend.fit(member, given, seen[:, :numbers])
            drawn = self.rotation.fit(member, seen) if self.rotation else seen[:, :numbers]
            self.drawn.fit(member, drawn)
        rows = min(MAX_RIDGE_ROWS, *map(len, labels))
        sample = (torch.cat([each[:rows] for each in both]) for both in (outputs, labels))
        features = self._encode(*sample).features
        for head in self.categories:
            head.start_at(features.sum(-1, keepdim=True))
        blank = features[self.wiring.blanks.start :].flatten(0, 1)
        self.blank_prior.copy_(blank.mean(-1, keepdim=True).logit(1e-6))
        for link in range(self.parts):
            column, member = divmod(link, self.members)
            own = features[:, member]
            read = self._most_related(column, own[:, :MAX_RANKING_ROWS])
            self.window[link] = F.pad(read, (0, self.window.shape[1] - len(read))) * self.members
            self.window[link] += member
            self.first.weight[link] *= (self.window.shape[1] / max(len(read), 16)) ** 0.5
            if column < numbers and (present := blank[link] == 0).sum() > 2:
                self._fit_ridge(link, read, own, present)

    def _most_related(self, column: int, features: Tensor) -> Tensor:
        """A feature counts by its own correlation with the column, and by its parent's best."""
        wiring = self.wiring
        readable = torch.tensor(wiring.readable(column))
        if len(readable) == self.reads[column]:
            return readable
        inputs, targets = (
            F.normalize(each - each.mean(1, keepdim=True), dim=1, eps=1e-3)
            for each in (features[readable], features[wiring.features[column]])
        )
        own = (inputs @ targets.T).abs().amax(1)
        sizes = torch.tensor([len(group) for group in wiring.groups(column)])
        best = torch.segment_reduce(own, "max", lengths=sizes).repeat_interleave(sizes)
        residual = torch.isin(readable, torch.tensor(wiring.residuals))  # not yet known
        return readable[(torch.where(residual, best, own) + best).topk(self.reads[column]).indices]

    def _fit_ridge(self, link: int, read: Tensor, features: Tensor, present: Tensor) -> None:
        assert self.number is not None
        wiring = self.wiring
        plain = [row not in wiring.steps and row not in wiring.residuals for row in read.tolist()]
        places = torch.tensor(plain).nonzero()[:, 0]
        scores = features[wiring.blocks[link // self.members].start, present, None].double()
        slopes, intercept, residuals = ridge(features[read[places]].T[present].double(), scores)
        self.slopes[link, places], self.intercepts[link] = slopes[:, 0].float(), intercept
        # A frequent value's score stands for a whole cell, whose own variance is left too.
        within = (1 - scores.var(correction=0) - 0.05).clamp(min=0)
        spread = (residuals.square().mean() + within).sqrt()
        self.number.spread[link] = spread.clamp(LEAST_SPREAD, 1)

    # Training

    def log_probabilities(self, outputs: Tensor, labels: Tensor) -> Tensor:
        """(links, rows) of each cell given those before it. A missing value is NaN."""
        features, low, high, means = self._encode(outputs, labels)
        inputs = features.flatten(0, 1).index_select(0, self.window.flatten())
        inputs = inputs.unflatten(0, self.window.shape)
        hidden = self.hidden(inputs)
        blank = features[self.wiring.blanks.start :].flatten(0, 1)
        total = torch.zeros_like(blank)
        if self.number:
            law = self.number.law(hidden[: len(means)], means, self.drawn.edges)
            present = 1 - blank[: len(means)]
            total = total.index_add(0, self.number.links, present * law.log_probability(low, high))
        for head in self.categories:
            total = total.index_add(0, head.links, head.log_probability(hidden, features))
        if self.blank:
            logits = self.blank(hidden)[:, 0].float() + self.blank_prior
            total = total - F.binary_cross_entropy_with_logits(logits, blank, reduction="none")
        return total

    def penalty(self) -> Tensor:
        """−log of the weights' prior. Its group lasso lets a link drop useless features."""
        heads = [each for each in (self.number, self.blank, *self.categories) if each]
        bins = self.number.bias[:, 3 * COMPONENTS :].square().sum() if self.number else 0
        return (
            FEATURE_COST * (self.first.weight.square().sum(1) + 1e-8).sqrt().sum()
            + HIDDEN_COST * (self.second.weight.square().sum() + self.third.weight.square().sum())
            + HEAD_COST * sum(each.weight.square().sum() for each in heads)
            + BIN_COST * bins
        )

    @torch.no_grad()
    def _encode(self, outputs: Tensor, labels: Tensor) -> Encoded:
        wiring, count = self.wiring, self.layout.numbers
        outputs = self.rotation(outputs) if self.rotation else outputs
        outputs = outputs.T.unflatten(1, (self.members, -1))
        missing, outputs = outputs.isnan(), outputs.nan_to_num()
        low, high = self.drawn.cells(outputs[:count])
        centres, present = centres_of(low, high), ~missing[:count]
        numbers = self.drawn.features(outputs[:count], centres) * present[:, None]
        starts = [block.start - wiring.blocks[count].start for block in wiring.blocks[count:]]
        blanks = [missing[:count], *(missing[count + start, None] for start in starts)]
        parts = numbers.flatten(0, 1), outputs[count:], torch.zeros_like(low), *blanks
        features = torch.cat([self.label_features(labels), *parts])
        if not self.number:
            return Encoded(features, low, high, low)
        window = self.window[: len(self.slopes)]
        means = F.embedding_bag(
            window, features.flatten(0, 1), mode="sum", per_sample_weights=self.slopes
        ).add_(self.intercepts)
        residuals = residuals_of(centres.flatten(0, 1), means, self.number.spread)
        features[wiring.residuals.start : wiring.residuals.stop] = residuals.view_as(low) * present
        return Encoded(features, low.flatten(0, 1), high.flatten(0, 1), means)

    def label_features(self, labels: Tensor) -> Tensor:
        space = self.layout.labels
        given = space.features(labels).T.unflatten(1, (self.members, -1))
        parts = [torch.zeros_like(given[:1]), given[space.smooth_width :]]
        if space.smooth_width:
            numbers = given[: space.smooth_width]
            centres = centres_of(*self.given.cells(numbers))
            parts.insert(1, self.given.features(numbers, centres).flatten(0, 1))
        return torch.cat(parts)

    def hidden(self, inputs: Tensor, column: int | None = None) -> Tensor:
        hidden = F.silu(self.first(inputs, column))
        hidden = hidden + F.silu(self.second(hidden, column))
        return (hidden + F.silu(self.third(hidden, column))) / 2

    # Drawing

    @torch.no_grad()
    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        uniform = torch.special.ndtr(noise.T.unflatten(1, (self.members, -1)).contiguous())
        walk, columns = Walk(self, labels), len(self.wiring.order)
        for column in self.wiring.order:
            walk.step(column, uniform[column], uniform[column - columns])
        return walk.outputs()

    def draw_mixed(self, labels: Tensor, n: int = 1, rng: torch.Generator | None = None) -> Tensor:
        """The members take turns along all the draws, so that none is made in vain."""
        count, device = len(labels) * n, labels.device
        noise = torch.randn(count, self.latent, generator=rng, device=device)
        first = torch.randint(self.members, (), generator=rng, device=device)
        members = (torch.arange(count, device=device) + first) % self.members
        return self.dealt(noise, labels.repeat_interleave(n, 0), members).unflatten(0, (-1, n))

    def noise_from(self, columns: Collection[int]) -> Tensor:
        places = torch.tensor(self.wiring.order).argsort()
        if self.rotation or not columns:
            return super().noise_from(columns)
        return (places >= places[list(columns)].max()).repeat(self.latent // len(places))


def _by_size(sizes: dict[int, int]) -> list[list[int]]:
    """Categories share a head with others that are within eight times their size."""

    def rank(column: int) -> int:
        return max(1, (sizes[column].bit_length() - 1) // 3 + (sizes[column] > 16))

    return [list(similar) for _, similar in groupby(sorted(sizes, key=rank), rank)]
