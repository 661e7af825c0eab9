"""The two default generators for tables, and which of them suits a table."""

import math
from dataclasses import replace
from typing import Any

from vegan.data import Rows
from vegan.maths.curvature import curved_dependence
from vegan.models.recipe import Recipe
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.layout import Layout

FEW_VALUES, FEW_COLUMNS, MANY_COLUMNS = 20, 24, 40
# The joint generator's cost grows as the square of the outputs, and the chain's in proportion.
MAX_JOINT_COLUMNS = 300
CURVED, MAX_CURVED_COLUMNS, LEAST_CURVED_ROWS = 0.05, 128, 300
SMALL_CELLS, LARGE_SPIKE = 100_000, 0.1


def needs_chain(layout: Layout) -> bool:
    """Whether the columns' kinds alone rule out one smooth law of all the outputs."""
    unlabelled = layout.numbers <= FEW_COLUMNS and not layout.has_labels
    return _is_mixed(layout) or unlabelled or layout.numbers > MAX_JOINT_COLUMNS


def is_curved(layout: Layout, rows: Rows) -> bool:
    """Many smooth columns each add too little for a link to learn, unless they can be rotated."""
    most = MAX_CURVED_COLUMNS if _is_free(layout) else FEW_COLUMNS
    if not 2 <= layout.numbers <= most or len(rows) < LEAST_CURVED_ROWS:
        return False
    return curved_dependence(layout.labels.features(rows.labels), rows.outputs) > CURVED


def chain_recipe(layout: Layout, rows: int) -> Recipe:
    """A small table needs several members, and has time for them. A wide one gets thin links."""
    columns = layout.numbers + len(layout.classes)
    small = rows * columns <= SMALL_CELLS and columns <= MANY_COLUMNS
    args: dict[str, Any] = {"members": 4, "width": 32} if small else {"knots": 2048}
    if columns > MAX_JOINT_COLUMNS:
        args = {"width": 8, "window": 16, "bins": 2, "steps": 1, "knots": 128}
    elif columns > MANY_COLUMNS:
        args = {"width": 32, "window": 96, "bins": 12, "steps": 4}
    if free := _is_free(layout) and columns <= MAX_CURVED_COLUMNS:
        args |= {"rotated": True, "window": 48, "bins": 1, "steps": 1, "knots": 40}
    length = (
        300 if columns > MAX_JOINT_COLUMNS else 800 if small or columns > MANY_COLUMNS else 1000
    )
    steps = round(length * _growth(rows, least=0.25))
    critic = NetworkConfig("LogScoreCritic", {"prior_weight": 0.4} if free else {})
    return replace(
        _recipe(NetworkConfig("ChainGenerator", args), critic, steps),
        batch_size=128 if small or columns > MANY_COLUMNS else 256,
        lr=1e-2,
        weight_decay=0.0,  # the critic's penalty takes its place
        muon=6.0,
        tolerance=0.3,
    )


def joint_recipe(layout: Layout, rows: int) -> Recipe:
    generator = NetworkConfig("EnsembleGenerator", {"members": 4})
    critic = NetworkConfig("ExactCritic", {"draws": 4 if layout.size <= 32 else 2})
    return _recipe(generator, critic, round(1000 * _growth(rows, least=1)))


def _is_mixed(layout: Layout) -> bool:
    if layout.classes or any(layout.missing):
        return True
    if layout.numbers > FEW_COLUMNS:  # the joint generator's gain outweighs a small spike
        return layout.spike >= LARGE_SPIKE
    return bool(layout.spike) or min(layout.distinct, default=math.inf) <= FEW_VALUES


def _is_free(layout: Layout) -> bool:
    """Whether the columns are smooth and mostly without limits, which a rotation would blur."""
    limited = sum(map(math.isfinite, layout.floor + layout.ceiling))
    return not _is_mixed(layout) and 4 * limited <= layout.numbers > 1


def _growth(rows: int, least: float) -> float:
    return min(max(rows / 4000, least), 250) ** 0.35


def _recipe(generator: NetworkConfig, critic: NetworkConfig, steps: int) -> Recipe:
    return Recipe(
        generator,
        critic,
        steps=steps,
        batch_size=128,
        lr=6e-3,
        critic_lr=6e-3,  # for any network that a subclass puts on the critic's side
        weight_decay=0.02,
        muon=4.0,
        warmup=0.02,
        decay=0.65,
        averaging=0.25,
        keep_best=True,
        patience=int(0.3 * steps),
    )
