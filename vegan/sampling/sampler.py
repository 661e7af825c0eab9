"""A trained model, as `vegan.fit` and `vegan.load` return it."""

import dataclasses
import logging
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.maths.seeds import stream
from vegan.nets.catalogue import Blueprint
from vegan.nets.generator import Generator
from vegan.sampling import model_file
from vegan.sampling.conditions import Conditions, as_frame, carried, warn_outside

# Draws pass through the network in parts that stay in the processor's cache,
# and are decoded in larger ones, because that has a cost for each column.
DRAWS_PER_PASS = 4096
VALUES_PER_PART = 4_000_000

log = logging.getLogger(__name__)


@dataclasses.dataclass
class Sampler:
    """A generator with its columns.

    Attributes:
        training: Plain facts of the run that made it, such as the step at which it was best.
    """

    schema: Schema
    generator: Generator
    blueprint: Blueprint
    training: dict[str, Any] = dataclasses.field(default_factory=dict)

    def sample(self, conditions: Conditions = None, n: int = 1, seed: int = 0) -> pd.DataFrame:
        """n draws for each condition, in order: the conditions' columns, then the outputs."""
        return pd.concat(self.sample_parts(conditions, n, seed), ignore_index=True)

    def sample_parts(
        self, conditions: Conditions = None, n: int = 1, seed: int = 0
    ) -> Iterator[pd.DataFrame]:
        """The rows of `sample`, a part at a time, in flat memory."""
        frame, labels = self.encode(conditions)
        frame = carried(frame, [column.name for column in self.schema.outputs])
        done = 0
        for outputs in _gathered(self.draw_parts(labels, n, seed)):
            given = frame.take(np.arange(done, done + len(outputs)) // n).reset_index(drop=True)
            done += len(outputs)
            yield pd.concat([given, self.schema.decode_outputs(outputs)], axis=1)

    def quantiles(
        self, conditions: Conditions, levels: Sequence[float], n: int = 1000, seed: int = 0
    ) -> pd.DataFrame:
        """A row for each condition and level, with each number's quantile among n draws."""
        if not levels or not all(0 < level < 1 for level in levels):
            raise InputError(f"quantiles lie between 0 and 1, unlike {list(levels)}")
        if not self.schema.numbers:
            raise InputError("quantiles need an output that is a number; sample draws instead")
        if skipped := [column.name for column in self.schema.categories]:
            log.warning("Categories have no quantiles, so %s is left out.", ", ".join(skipped))
        frame, labels = self.encode(conditions)
        ranks = torch.tensor([max(0, int(np.ceil(level * n)) - 1) for level in levels])
        bands = [
            self.draw(part, n, (seed, place)).sort(1).values[:, ranks].flatten(0, 1)
            for place, part in enumerate(labels.split(max(1, DRAWS_PER_PASS // max(n, 1))))
        ]
        names = [column.name for column in self.schema.numbers]
        drawn = self.schema.decode_outputs(torch.cat(bands))[names]
        level = "quantile" if "quantile" not in names else "quantile_level"
        drawn.insert(0, level, np.tile(levels, len(frame)))
        given = carried(frame, list(drawn.columns)).loc[frame.index.repeat(len(levels))]
        return pd.concat([given.reset_index(drop=True), drawn], axis=1)

    def encode(self, conditions: Conditions) -> tuple[pd.DataFrame, Tensor]:
        frame = as_frame(conditions, self.schema)
        labels = self.schema.encode_labels(frame)
        warn_outside(labels, self.schema)
        return frame, labels

    def draw(self, labels: Tensor, n: int, seed: object = 0) -> Tensor:
        """(conditions, n, *shape) encoded outputs for encoded labels."""
        return torch.cat(list(self.draw_parts(labels, n, seed))).unflatten(0, (len(labels), n))

    @torch.no_grad()
    def draw_parts(self, labels: Tensor, n: int, seed: object = 0) -> Iterator[Tensor]:
        if n < 1:
            raise InputError(f"n must be at least 1, not {n}")
        rng = stream(seed, "draws")
        for part in labels.split(max(1, DRAWS_PER_PASS // n)):
            for start in range(0, n, DRAWS_PER_PASS):
                outputs = self.generator.draw_mixed(part, min(DRAWS_PER_PASS, n - start), rng)
                if not outputs.sum().isfinite():
                    raise InputError("the draws are not finite; is a condition far out of range?")
                yield outputs.flatten(0, 1)

    def save(self, path: str | Path) -> None:
        """Write one file that is enough to sample from."""
        description = {
            "schema": self.schema.to_plain(),
            "generator": dataclasses.asdict(self.blueprint),
            "training": self.training,
        }
        model_file.write(_model_path(path), description, {"generator": self.generator})

    @classmethod
    def load(cls, path: str | Path, generator: type[nn.Module] | None = None) -> Self:
        """Open a model file, or a run's folder. A user's own generator class must be given."""
        path = _model_path(path)
        with model_file.opening(path):
            description, tensors = model_file.read(path)
            schema = Schema.from_plain(description["schema"])
            blueprint = Blueprint(**description["generator"])
            network = model_file.restore("generator", blueprint, schema.layout, tensors, generator)
        return cls(schema, network, blueprint, description["training"])


def _model_path(path: str | Path) -> Path:
    return Path(path, model_file.FILE_NAME) if Path(path).is_dir() else Path(path)


def _gathered(parts: Iterator[Tensor]) -> Iterator[Tensor]:
    held, values = [], 0
    for part in parts:
        held.append(part)
        values += part.numel()
        if values >= VALUES_PER_PART:
            yield torch.cat(held)
            held, values = [], 0
    if held:
        yield torch.cat(held)
