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

from vegan.columns.codecs import ROWS_PER_PASS
from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.io import model_file
from vegan.maths.seeds import stream
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.generator import Generator
from vegan.sampling.conditions import Conditions, as_frame, carried, warn_outside
from vegan.sampling.export import export_onnx
from vegan.sampling.rejection import Rejection, Rejector, VicinalRejector

# Draws are decoded in large parts, because that has a cost for each column.
VALUES_PER_PART = 4_000_000

log = logging.getLogger(__name__)


@dataclasses.dataclass
class Sampler:
    """A generator with its columns.

    Attributes:
        training: Metadata of the run that made it, such as the step at which it was best.
        rejector, critic: A stored critic, and its config.
        acceptance: The share of draws that passed, in the last request with rejection.
    """

    schema: Schema
    generator: Generator
    generator_config: NetworkConfig
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    rejector: Rejector | VicinalRejector | None = None
    critic: NetworkConfig | None = None
    acceptance: float | None = None

    def sample(
        self,
        conditions: Conditions = None,
        n: int = 1,
        seed: int = 0,
        rejection: float | None = None,
    ) -> Any:
        """n draws for each condition, in order.

        A table's are a DataFrame: the conditions' columns, then the outputs. Images are `Images`.

        Args:
            conditions: A DataFrame, or a mapping of labels to values. By default, every class.
            rejection: Reject draws by GOLD, shifted to this quantile. Higher is stricter.
        """
        return self.schema.codec.join(self.sample_parts(conditions, n, seed, rejection))

    def sample_parts(
        self,
        conditions: Conditions = None,
        n: int = 1,
        seed: int = 0,
        rejection: float | None = None,
    ) -> Iterator[Any]:
        """What `sample` returns, a part at a time, in flat memory."""
        frame, labels = self.encode(conditions)
        frame, done = carried(frame, self.schema.codec.names), 0
        for outputs in _gathered(self.draw_parts(labels, n, int(seed), rejection)):
            given = frame.take(np.arange(done, done + len(outputs)) // n).reset_index(drop=True)
            done += len(outputs)
            yield self.schema.codec.present(given, outputs)

    def quantiles(
        self,
        conditions: Conditions,
        levels: Sequence[float],
        n: int = 1000,
        seed: int = 0,
        rejection: float | None = None,
    ) -> pd.DataFrame:
        """A row for each condition and level, with each number's quantile among n draws."""
        if not len(levels) or not all(0 < level < 1 for level in levels):
            raise InputError(f"quantiles lie between 0 and 1, unlike {list(levels)}")
        if not self.schema.table.numbers:
            raise InputError("quantiles need an output that is a number; sample draws instead")
        if skipped := [column.name for column in self.schema.table.categories]:
            log.warning("Categories have no quantiles, so %s is left out.", ", ".join(skipped))
        frame, labels = self.encode(conditions)
        ranks = torch.tensor([max(0, int(np.ceil(level * n)) - 1) for level in levels])
        bands = [
            self.draw(part, n, (int(seed), place), rejection).sort(1).values[:, ranks].flatten(0, 1)
            for place, part in enumerate(labels.split(max(1, ROWS_PER_PASS // max(n, 1))))
        ]
        names = [column.name for column in self.schema.table.numbers]
        drawn = self.schema.table.decode(torch.cat(bands))[names]
        level = "quantile" if "quantile" not in names else "quantile_level"
        drawn.insert(0, level, np.tile(levels, len(frame)))
        given = carried(frame, list(drawn.columns)).loc[frame.index.repeat(len(levels))]
        return pd.concat([given.reset_index(drop=True), drawn], axis=1)

    def encode(self, conditions: Conditions) -> tuple[pd.DataFrame, Tensor]:
        frame = as_frame(conditions, self.schema)
        labels = self.schema.encode_labels(frame)
        warn_outside(labels, self.schema)
        return frame, labels

    def draw(
        self, labels: Tensor, n: int, seed: object = 0, rejection: float | None = None
    ) -> Tensor:
        """(conditions, n, *shape) encoded outputs for encoded labels. Images are bytes."""
        parts = self.draw_parts(labels, n, seed, rejection)
        return torch.cat([self.schema.codec.stored(part) for part in parts]).unflatten(
            0, (len(labels), n)
        )

    def draw_classes(self, n: int, seed: object = 0, rejection: float | None = None) -> Tensor:
        classes = torch.arange(self.schema.layout.labels.classes[0]).float()
        return self.draw(classes[:, None], n, seed, rejection)

    @torch.no_grad()
    def draw_parts(
        self, labels: Tensor, n: int, seed: object = 0, rejection: float | None = None
    ) -> Iterator[Tensor]:
        if n < 1:
            raise InputError(f"n must be at least 1, not {n}")
        request = None if rejection is None else self._rejection(rejection)
        draw = request.draw if request else self.generator.draw_mixed
        size = self.schema.codec.draws_per_pass
        for place, part in enumerate(labels.split(max(1, size // n))):
            for start in range(0, n, size):
                outputs = draw(part, min(size, n - start), stream(seed, "draws", place, start))
                if not outputs.sum().isfinite():
                    raise InputError("the draws are not finite; is a condition far out of range?")
                yield outputs.flatten(0, 1)
        self.acceptance = request.rate if request else None

    def save(self, path: str | Path) -> None:
        """Write one file that is enough to sample from."""
        description = {
            "schema": self.schema.to_plain(),
            "generator": dataclasses.asdict(self.generator_config),
            "critic": self.critic and dataclasses.asdict(self.critic),
            "training": self.training,
        }
        networks: dict[str, nn.Module] = {"generator": self.generator}
        networks |= {"rejector": self.rejector} if self.rejector else {}
        model_file.write(_model_path(path), description, networks)

    def export(self, path: str | Path) -> None:
        """Write the generator, with its scaling, as ONNX."""
        export_onnx(self.generator, self.schema, Path(path))

    @classmethod
    def load(
        cls,
        path: str | Path,
        generator: type[nn.Module] | str | None = None,
        critic: type[nn.Module] | str | None = None,
    ) -> Self:
        """Open a model file, or a run's folder. A user's own network classes must be given."""
        path = _model_path(path)
        with model_file.opening(path):
            description, tensors = model_file.read(path)
            schema = Schema.from_plain(description["schema"])
            config = NetworkConfig(**description["generator"])
            network = model_file.build("generator", config, schema.layout, generator, tensors)
            model_file.fill("generator", network, tensors)
            model = cls(schema, network, config, description["training"])
            if description["critic"]:
                model.critic = NetworkConfig(**description["critic"])
                network = model_file.build("critic", model.critic, schema.layout, critic, tensors)
                space, anchors = schema.layout.labels, tensors.get("rejector.anchors")
                if anchors is None:
                    model.rejector = Rejector(network, space.classes[0])
                else:
                    count = anchors.numel() // len(space.classes)
                    model.rejector = VicinalRejector(network, space, count)
                model_file.fill("rejector", model.rejector, tensors)
        return model

    def _rejection(self, level: float) -> Rejection:
        if self.rejector is None:
            raise InputError(
                "rejection needs a stored critic; add one with "
                "vegan fit --config RUN/config.yaml --ckpt_path last --model.rejection true"
            )
        if not 0 <= level < 1:
            raise InputError(f"rejection is a quantile, from 0 up to but not 1, unlike {level}")
        return Rejection(self.schema, self.generator, self.rejector, level)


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
