"""Particles that follow given cells: along a chain, or through any other generator's draws."""

import math
from dataclasses import dataclass, field

import torch
from torch import Tensor

from vegan.columns.categories import Category
from vegan.columns.codecs import TableCodec
from vegan.columns.numbers import Number
from vegan.columns.relations import Solver, Values, taken
from vegan.maths.conditioning import (
    condition_mixture,
    effective_count,
    systematic_resample,
)
from vegan.nets.chain import ChainGenerator
from vegan.nets.chain.walk import Held, Walk
from vegan.nets.generator import Generator

PER_CHI_SQUARE = 6  # particles that a row needs, for each unit of its weights' χ²
LEAST_EFFECTIVE = 3  # particles, for a generator whose law is unknown
THINNING = 16  # past the last given cell, particles only serve to meet the relations
SOLVED_WIDTH = 0.01  # of a column's scale: the interval whose mass gives a density
IMPOSSIBLE = -60.0


@dataclass
class Swarm:
    """`count` particles for each row, in consecutive places.

    Attributes:
        values: Each particle's given, solved and drawn cells. NaN is not known yet.
        needed: For each row, how many particles its weights call for.
        rarity: For each row, one over the chance of its rarest given value.
        slopes: Those of `Solver.solve`, for the columns that it has filled.
    """

    values: dict[str, Tensor]
    count: int
    needed: Tensor
    rarity: Tensor
    solver: Solver
    rng: torch.Generator
    slopes: dict[str, Tensor] = field(default_factory=dict)

    def learn(self, name: str, drawn: Tensor) -> None:
        """Take a column's drawn cells where it has no others, and solve what follows."""
        known = self.values.get(name, drawn)
        self.values[name] = known.where(~known.isnan(), drawn)
        if name in self.solver.names:
            for solved, slope in self.solver.solve(self.values).items():
                self.slopes[solved] = self.slopes.get(solved, 0) + slope

    def resample(self, log_weights: Tensor, count: int | None = None) -> Tensor:
        """Keep `count` particles of each row by their weights, and return their old places."""
        weights = log_weights.view(-1, self.count).softmax(1)
        self.needed += PER_CHI_SQUARE * (self.count / effective_count(weights) - 1).float()
        return self.keep(systematic_resample(weights, count or self.count, self.rng))

    def keep(self, particles: Tensor) -> Tensor:
        """`particles` is (rows, count), and counts from 0 in each row."""
        places = (particles + self.count * torch.arange(len(particles))[:, None]).flatten()
        self.values, self.slopes = taken(self.values, places), taken(self.slopes, places)
        self.count = particles.shape[1]
        return places

    def is_given(self, name: str) -> bool:
        return name in self.values and not self.values[name].isnan().all()


def follow_chain(
    swarm: Swarm, chain: ChainGenerator, codec: TableCodec, labels: Tensor, thin: bool
) -> Tensor:
    """A particle filter: a blank cell is drawn, and a given one weighs the particles.

    The rows are dealt to the members in equal blocks. It returns each particle's outputs.
    """
    walk, order = Walk(chain, labels), chain.wiring.order
    names = [column.name for column in codec.learned]
    last = [c for c in order if swarm.is_given(names[c]) or names[c] in swarm.solver.names][-1:]
    if thin and not last:
        walk.keep(_thinned(swarm))
    for place in order:
        column = codec.learned[place]
        uniform, luck = torch.rand(2, len(walk.labels), generator=swarm.rng).unflatten(
            1, (chain.members, -1)
        )
        held, correction = _held(swarm, column, chain.members)
        likelihood = walk.step(place, uniform, luck, held).flatten()
        if column.name in swarm.solver.names:
            swarm.learn(column.name, column.from_slice(walk.drawn[place].flatten(1).T))
        if held and swarm.count > 1:
            chance = _chance(chain, place, held, likelihood).view(-1, swarm.count).mean(1)
            swarm.rarity = swarm.rarity.maximum(1 / chance)
            walk.keep(swarm.resample((likelihood + correction).nan_to_num(neginf=IMPOSSIBLE)))
        if thin and place in last:
            walk.keep(_thinned(swarm))
    return walk.outputs()


def _thinned(swarm: Swarm) -> Tensor:
    return swarm.resample(torch.zeros(len(swarm.needed), swarm.count), -(-swarm.count // THINNING))


def _held(swarm: Swarm, column: Number | Category, members: int) -> tuple[Held | None, Tensor]:
    """A solved number differs between particles, so its interval's mass is made a density."""
    correction = torch.zeros(())
    if not swarm.is_given(column.name):
        return None, correction
    low = value = high = swarm.values[column.name]
    if isinstance(column, Number):
        low, high = value - column.spacing / 2, value + column.spacing / 2
        if (slope := swarm.slopes.get(column.name)) is not None:
            coordinate = column.coordinate(value)
            low = low.minimum(column.value(coordinate - SOLVED_WIDTH / 2))
            high = high.maximum(column.value(coordinate + SOLVED_WIDTH / 2))
            # On a grid the cell has a mass, which no change of variables stretches.
            correction = (slope * (not column.spacing) - (high - low).log()).nan_to_num()
            correction = correction + IMPOSSIBLE * ~column.within_limits(value)
    parts = (column.coordinate(each).float().view(members, -1) for each in (value, low, high))
    return Held(*parts), correction.float()


def _chance(chain: ChainGenerator, place: int, held: Held, likelihood: Tensor) -> Tensor:
    """Of a category's value, or of a number as far out in its column's tail."""
    if place >= chain.layout.numbers:
        return likelihood.exp()
    low, high = chain.drawn.cells(held.value.nan_to_num()[None], slice(place, place + 1))
    tails = torch.special.ndtr(high.minimum(-low))[0]
    return tails.masked_fill(held.value.isnan(), math.inf).flatten()


def follow_draws(swarm: Swarm, generator: Generator, codec: TableCodec, labels: Tensor) -> Tensor:
    """For a generator whose law is unknown. It leaves one particle a row, and gives its outputs."""
    noise = torch.randn(len(labels), generator.latent, generator=swarm.rng)
    outputs = generator(noise, labels)
    numbers = {c.name: c for c in (*codec.numbers, *codec.drawn.values()) if isinstance(c, Number)}
    drawn = {name: swarm.values[name] for name in codec.label_names if name in swarm.values}
    draws, alike = codec.complete(outputs, drawn)[0], labels.unflatten(0, (-1, swarm.count))
    # A particle's centre tells what its labels alone do. Equal labels share the draws' mean.
    centres = (
        {}
        if (alike == alike[:, :1]).all()
        else codec.complete(generator(0 * noise, labels), drawn)[0]
    )
    given_names = [name for name in codec.drawn if swarm.is_given(name)]
    misses = [draws[name].isnan() & ~swarm.values[name].isnan() for name in given_names]
    misses += [(draws[k] - swarm.values[k]).abs() > 0 for k in given_names if k not in numbers]
    # A relation may blank a number, which the other particles of its row still need.
    raw = codec.learned_values(outputs)
    draws = {k: each.where(~each.isnan(), raw.get(k, each)) for k, each in draws.items()}
    log_prior = IMPOSSIBLE * sum(misses, torch.zeros(len(labels))).view(-1, swarm.count)
    if not numbers:
        return outputs[swarm.resample(log_prior, 1)]

    def coordinates(values: Values) -> Tensor:
        blank = torch.full((len(labels),), math.nan).double()
        columns = [column.coordinate(values.get(name, blank)) for name, column in numbers.items()]
        return torch.stack(columns, 1).unflatten(0, (-1, swarm.count))

    given = coordinates(swarm.values)
    given = given[:, 0].where(given[:, 0] == given[:, -1], math.nan)  # not what drawn labels solved
    result = condition_mixture(
        coordinates(centres).nan_to_num(),
        coordinates(draws).nan_to_num(),
        given,
        log_prior,
        swarm.rng,
    )
    swarm.needed += swarm.count * LEAST_EFFECTIVE / result.effective.float()
    outputs = outputs[swarm.keep(result.particle[:, None])]
    outputs[:, : len(codec.numbers)] = result.values[:, : len(codec.numbers)]
    for column in sorted(codec.numbers, key=lambda column: column.distinct):
        if column.name in swarm.solver.names:
            swarm.learn(column.name, column.from_slice(outputs[:, codec.slices[column.name]]))
    return outputs
