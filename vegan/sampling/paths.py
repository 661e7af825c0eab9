"""Scenarios through time: a Gaussian copula on the generator's noise."""

import torch

from vegan.columns.relations import Values
from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.nets.generator import Generator
from vegan.sampling.request import Noise
from vegan.sampling.timeline import Timeline, markov_noise, moments, series_of


def path_noise(
    schema: Schema,
    generator: Generator,
    timeline: Timeline | None,
    labels: Values,
    n: int,
    rng: torch.Generator,
) -> Noise:
    """For n paths through the conditions, in the order of the draws. A path keeps its member."""
    if schema.image or not schema.date:
        raise InputError("paths need a table's model with a date among its labels")
    if timeline is None:
        raise InputError(
            "the model has not measured how its errors persist; add that with "
            "vegan fit --config RUN/config.yaml --ckpt_path last"
        )
    times = moments(schema, labels)
    for name, values in (("its time", times), *((k, labels[k]) for k in timeline.series)):
        if values.isnan().any():
            row = int(values.isnan().int().argmax()) + 1
            raise InputError(f"data row {row} must give {name}, which places it on a path")
    series = series_of(timeline.series, labels, len(times))
    own = timeline.persistent_noise(times, series, n, rng).flatten(0, 1)
    # A random walk W(h), over √h, is stationary in log h with a correlation of exp(−τ/2).
    log_horizons = (labels[schema.date.name] - schema.date.end).clamp(min=1).log()
    shape = torch.Size((n, 2, generator.latent))
    drift = markov_noise(log_horizons, series, 0.5, shape, rng).flatten(0, 1)
    return Noise(own, torch.arange(len(own)) % n % generator.members, drift)
