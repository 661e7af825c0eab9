"""Draws at held-out labels, from a table's model and two simple baselines, and their scores."""

import math
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor

from vegan.columns.schema import Schema
from vegan.data import Batch, PreparedData, Rows
from vegan.maths.linear import ridge
from vegan.maths.scores import energy_score, nearest, novelty
from vegan.maths.seeds import stream
from vegan.metrics import CRPS, IntervalCoverage, SpreadSkill
from vegan.sampling.sampler import Sampler

DRAWS = 100
MAX_DRAWN_VALUES = 30_000_000
MAX_REFERENCE_ROWS = 50_000


@dataclass(frozen=True)
class HeldOut:
    """Test rows, and (rows, draws, width) draws for them in the form that users get.

    Attributes:
        draws: By method: "model", "linear" (ridge regression plus resampled residuals) and
            "unconditional" (training rows at random, whatever the labels).
        nearness: For each real row and for one draw at its labels, the distance to the nearest
            training row.
        observed: Which of the real outputs are there. The others are 0, as they are in the draws.
        description: Which rows these are, in words.
    """

    schema: Schema
    real: Rows
    draws: dict[str, Tensor]
    nearness: dict[str, Tensor]
    observed: Tensor
    description: str


def draw_held_out(sampler: Sampler, data: PreparedData, batch: Batch) -> HeldOut:
    schema, rng = sampler.schema, stream(data.seed, "judging")
    n = max(20, min(DRAWS, MAX_DRAWN_VALUES // batch.outputs.numel()))
    if batch.members > 1:
        parts = [sampler.generator.draw(batch.labels, 10, rng) for _ in range(n // 10)]
        model, seen = torch.cat(parts, 1), data.labelled_rows()
    else:
        model = sampler.draw(batch.labels, n)
        used = torch.cat(data.labelled_rows()).unique()
        seen = [used[torch.randperm(len(used), generator=rng)]]
    model, n = schema.codec.snap(model), model.shape[1]

    linear, unconditional, near_real, near_drawn = [], [], [], []
    blocks = (batch.by_member(each) for each in (batch.labels, batch.outputs, batch.masked(model)))
    for rows, labels, real, drawn in zip(seen, *blocks, strict=True):
        train = data.source.rows[rows[:MAX_REFERENCE_ROWS]].imputed(schema.layout)
        picks = torch.randint(len(train), (len(labels), n), generator=rng)
        linear.append(_linear_draws(schema, train, labels, picks))
        unconditional.append(train.outputs[picks])
        near_real.append(nearest(real, train.outputs)[0])
        near_drawn.append(nearest(drawn[:, 0], train.outputs)[0])
    draws = {"model": model, "linear": torch.cat(linear), "unconditional": torch.cat(unconditional)}
    return HeldOut(
        schema,
        Rows(batch.labels, batch.outputs),
        {method: batch.masked(each) for method, each in draws.items()},
        {"real": torch.cat(near_real), "drawn": torch.cat(near_drawn)},
        batch.masked(torch.ones_like(batch.outputs)).bool(),
        f"{describe_rows(data, len(batch.labels), batch.members)} {data.source.left_out}".strip(),
    )


def _linear_draws(schema: Schema, train: Rows, labels: Tensor, picks: Tensor) -> Tensor:
    features = schema.layout.labels.features
    slope, intercept, residuals = ridge(features(train.labels).double(), train.outputs.double())
    means = features(labels).double() @ slope + intercept
    draws = means.float()[:, None] + residuals.float()[picks]
    # A residual makes no sense for a category, so it is drawn from the fitted shares.
    numbers, classes = schema.layout.numbers, list(schema.layout.classes)
    shares = means[:, numbers:].clamp(min=1e-6).float()[:, None]
    if classes:
        waits = torch.empty_like(draws[..., numbers:]).exponential_(generator=stream("shares"))
        draws[..., numbers:] = shares / waits
    return schema.codec.snap(draws)


def describe_rows(data: PreparedData, count: int, members: int = 1) -> str:
    source = data.source
    if source.test is not None:
        name = Path(source.test_name).name
        return f"Scored on {count:,} of the {len(source.test):,} rows of {name}."
    rows = f"{count:,} of the {len(source.rows):,} rows of {Path(source.name).name}"
    how = "at random" if source.groups is None else "as whole groups"
    if members == 1:
        how = "as the latest" if source.groups and source.groups.kind == "latest" else how
        return (
            f"Scored on {rows}, set aside {how}: no network trained on them or was chosen by them."
        )
    return (
        f"Scored on {rows}, held out {how}. The model is {members} networks, and each row "
        "was drawn by the one that neither trained on it nor was chosen by it. The saved model "
        "mixes them all, which tends to score a little better and to widen intervals."
    )


@dataclass
class TableScores:
    """
    Attributes:
        correlations: Between the outputs that are numbers, real and drawn, once the part that the
            labels explain is taken out.
    """

    metrics: dict[str, float]
    correlations: tuple[Tensor, Tensor] | None


def score_table(held: HeldOut) -> TableScores:
    """Scores are in standard deviations of each output. Baselines' names carry a prefix."""
    real, numbers = held.real.outputs, held.schema.layout.numbers
    scored = held.observed & (real != real[0]).any(0)
    scored[:, numbers:] = False
    metrics: dict[str, float] = {"rows": len(real)}
    energies = {}
    for method, draws in held.draws.items():
        prefix = "" if method == "model" else f"{method}_"
        pairs = zip(draws.split(256), real.split(256), strict=True)
        energies[method] = torch.cat([energy_score(*pair) for pair in pairs])
        metrics[f"{prefix}energy"] = energies[method].mean().item()
        metrics[f"{prefix}spread_skill"] = SpreadSkill()(draws, real).item()
        if scored.any():
            pair = draws.mT[scored][..., None], real[scored][:, None]
            metrics[f"{prefix}crps"] = CRPS()(*pair).item()
            metrics[f"{prefix}coverage90"] = IntervalCoverage()(*pair).item()
    for baseline in ("linear", "unconditional"):
        gains = (energies[baseline] - energies["model"]) / energies[baseline].mean()
        metrics[f"gain_over_{baseline}"] = gains.mean().item()
        error = gains.std().item() / math.sqrt(len(gains)) if len(gains) > 1 else math.inf
        metrics[f"gain_over_{baseline}_error"] = error

    if (ratio := novelty(held.nearness["drawn"], held.nearness["real"])) is not None:
        metrics["novelty"] = ratio
    correlations = None
    if numbers > 1 and len(real) > 2:
        draws = held.draws["model"][..., :numbers]
        means = draws.mean(1)
        residuals = real[:, :numbers] - means, (draws[:, :10] - means[:, None]).flatten(0, 1)
        correlations = (
            residuals[0].T.corrcoef().nan_to_num(),
            residuals[1].T.corrcoef().nan_to_num(),
        )
        gaps = (correlations[0] - correlations[1]).fill_diagonal_(0).abs()
        metrics["correlation_gap"] = gaps.sum().item() / (numbers * (numbers - 1))
    return TableScores(metrics, correlations)
