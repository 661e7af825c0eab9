"""Widening a generator whose intervals are too narrow on its held-out rows."""

import math

import torch

from vegan.columns.schema import Schema
from vegan.data import Batch
from vegan.maths.scores import rank_levels
from vegan.nets.generator import Generator

LEVEL, DRAWS, MAX_VALUES = 0.9, 20, 10_000
STEP, MAX_STEPS = 1.15, 10
# Mixing the members adds spread, so one alone may cover less; and few rows prove little.
ENOUGH, STANDARD_ERRORS = 0.87, 1.5


def calibrate(generator: Generator, schema: Schema, held: Batch) -> None:
    """Widen each member while its 90% intervals plainly cover too few of its held-out rows.

    A network fits its training rows more closely than new ones, so it learns too little spread.
    """
    numbers = schema.layout.numbers
    if not (numbers and generator.widen(held.outputs.new_ones(held.members))):
        return
    rows = max(100, MAX_VALUES // schema.layout.size)
    labels, real = (held.by_member(each)[:, :rows] for each in (held.labels, held.outputs))
    counted = held.by_member(held.masked(torch.ones_like(held.outputs)))[:, :rows, :numbers]
    least = ENOUGH - STANDARD_ERRORS * math.sqrt(LEVEL * (1 - LEVEL) / labels.shape[1])
    narrow = real.new_ones(held.members).bool()
    for _ in range(MAX_STEPS):
        draws = schema.codec.snap(generator.draw(labels.flatten(0, 1), DRAWS))
        levels = rank_levels(draws, real.flatten(0, 1))[:, :numbers]
        inside = held.by_member((levels - 0.5).abs() <= LEVEL / 2)
        covered = (inside * counted).sum((1, 2)) / counted.sum((1, 2))
        narrow &= covered < least
        if not narrow.any():
            break
        generator.widen(STEP ** narrow.float())
