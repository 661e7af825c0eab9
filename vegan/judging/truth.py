"""Scores against a known law."""

from vegan.data.laws import Cube, Law
from vegan.maths.seeds import stream
from vegan.metrics import NormError, SlicedWasserstein2, Spread, Wasserstein2
from vegan.sampling.sampler import Sampler

LABELS = 16
SLICED_DRAWS, TRANSPORT_DRAWS = 2000, 500


def score_against_truth(sampler: Sampler, law: Law, draws: int = 20_000) -> dict[str, float]:
    """In the law's own units. Names that start with `floor_` are what a perfect sampler scores."""
    labels, rng = law.grid(LABELS), stream("truth")
    scale = law.schema.numbers[0].scale
    metrics = {
        "spread": (Spread(), draws),
        "sliced_w2": (SlicedWasserstein2(), SLICED_DRAWS),
        "w2": (Wasserstein2(), TRANSPORT_DRAWS),
    }
    if isinstance(law, Cube):
        metrics["L"] = NormError(), draws
    floors = {name: metric.clone() for name, (metric, _) in metrics.items()}
    for place, label in enumerate(labels.split(1)):
        origin = law.corner(label) if isinstance(law, Cube) else 0
        drawn, perfect, truth = (
            (outputs - origin) * scale
            for outputs in (
                sampler.draw(label, draws, place),
                law.outputs(label, draws, rng),
                law.outputs(label, draws, rng),
            )
        )
        for name, (metric, n) in metrics.items():
            metric.update(drawn[:, :n], truth[:, :n])
            floors[name].update(perfect[:, :n], truth[:, :n])
    scores = {name: metric.compute().item() for name, (metric, _) in metrics.items()}
    return scores | {f"floor_{name}": metric.compute().item() for name, metric in floors.items()}
