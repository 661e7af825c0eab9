"""The figures of a table's `metrics.json`."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from vegan.judging.held_out import HeldOut
from vegan.maths.scores import energy_score
from vegan.metrics import CRPS, IntervalCoverage, SpreadSkill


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

    if (usual := held.nearness["real"].median()) > 0:
        metrics["novelty"] = (held.nearness["drawn"].median() / usual).item()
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
