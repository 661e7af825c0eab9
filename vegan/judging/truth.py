"""Scores against a known law."""

from torchmetrics import Metric

from vegan.data.laws import Cube, Law
from vegan.maths.seeds import stream
from vegan.metrics import NormError, SlicedWasserstein2, Spread, Wasserstein2
from vegan.sampling.sampler import Sampler

LABELS = 16
ALONE: dict = {"sync_on_compute": False}  # one process of several may be scoring
SLICED_DRAWS, TRANSPORT_DRAWS = 1000, 200


def truth_draws(rows: int) -> int:
    """Enough that a perfect sampler's error falls with the rows, and flattens no curve."""
    return max(20_000, 2 * rows)


def score_against_truth(
    sampler: Sampler, law: Law, draws: int, thorough: bool = True
) -> dict[str, float]:
    """In the law's own units, as means over evenly likely labels.

    Args:
        thorough: Add the exact W2, and under `floor_` names what a perfect sampler scores.
    """
    rng, scale = stream("truth"), law.schema.table.numbers[0].scale
    metrics: dict[str, tuple[Metric, int]] = {
        "spread": (Spread(**ALONE), draws),
        "sliced_w2": (SlicedWasserstein2(**ALONE), SLICED_DRAWS),
    }
    if isinstance(law, Cube):
        metrics["L"] = NormError(**ALONE), draws
    if thorough:
        metrics["w2"] = Wasserstein2(**ALONE), TRANSPORT_DRAWS
        metrics |= {f"floor_{name}": (metric.clone(), n) for name, (metric, n) in metrics.items()}
    for place, label in enumerate(law.grid(LABELS).split(1)):
        origin = law.corner(label) if isinstance(law, Cube) else 0
        drawn = (sampler.draw(label, draws, place) - origin) * scale
        truth, perfect = ((law.outputs(label, draws, rng) - origin) * scale for _ in range(2))
        for name, (metric, n) in metrics.items():
            metric.update((perfect if name.startswith("floor_") else drawn)[:, :n], truth[:, :n])
    return {name: metric.compute().item() for name, (metric, _) in metrics.items()}
