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
from vegan.columns.kinds import Number
from vegan.columns.relations import Values
from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.io import model_file
from vegan.maths.seeds import derive
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.generator import Generator
from vegan.sampling.conditions import Conditions, as_frame, carried, warn_outside
from vegan.sampling.export import export_onnx
from vegan.sampling.rejection import Rejection, Rejector, VicinalRejector
from vegan.sampling.request import Request

# Draws are decoded in large parts, because that has a cost for each column.
VALUES_PER_PART, LABELS_PER_PART = 4_000_000, 2**18

log = logging.getLogger(__name__)


@dataclasses.dataclass
class Sampler:
    """A generator with its columns.

    Attributes:
        training: Metadata of the run that made it, such as the step at which it was best.
        rejector, critic: A stored critic, and its config.
        acceptance: The share of draws that passed, in the last request with rejection.
        label_model: A model of the labels alone, for drawing whole rows.
    """

    schema: Schema
    generator: Generator
    generator_config: NetworkConfig
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    rejector: Rejector | VicinalRejector | None = None
    critic: NetworkConfig | None = None
    acceptance: float | None = None
    label_model: "Sampler | None" = None

    def sample(
        self,
        conditions: Conditions = None,
        n: int = 1,
        seed: int = 0,
        rejection: float | None = None,
        *,
        rows: int | None = None,
        blanks: bool | None = None,
    ) -> Any:
        """n draws for each condition, in order, or else so many whole `rows`.

        A table's are a DataFrame: the conditions' columns, then the outputs. Images are `Images`.

        Args:
            conditions: A DataFrame, or a mapping of labels to values. By default, every class.
            rejection: Reject draws by GOLD, shifted to this quantile. Higher is stricter.
            rows: Draw the labels too, in their real mix.
            blanks: Leave cells blank as often as the table does. By default only `rows` do; other
                draws are blank only where real rows like them always are.
        """
        parts = self.sample_parts(conditions, n, seed, rejection, rows=rows, blanks=blanks)
        return self.schema.codec.join(parts)

    def sample_parts(
        self,
        conditions: Conditions = None,
        n: int = 1,
        seed: int = 0,
        rejection: float | None = None,
        *,
        rows: int | None = None,
        blanks: bool | None = None,
    ) -> Iterator[Any]:
        """What `sample` returns, a part at a time, in flat memory."""
        if rows is not None and (conditions is not None or n != 1):
            raise InputError("rows draws the labels too, so it takes neither conditions nor n")
        request = self._request(rejection, rows is not None if blanks is None else blanks)
        frames = [conditions] if rows is None else self._drawn_conditions(rows, int(seed))
        codec, first = self.schema.codec, 0
        for place, frame in enumerate(frames):
            frame, labels, values = self._read(frame, warn=rows is None)
            frame, start = carried(frame, codec.names), first
            key = (int(seed), place) if place else int(seed)
            for outputs in _gathered(self._parts(request, labels, values, n, key)):
                asked = (torch.arange(len(outputs)) + first - start) // n
                given = frame.take(asked.numpy()).reset_index(drop=True)
                yield codec.present(given, outputs, _taken(values, asked), first)
                first += len(outputs)
        self._finish(request)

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
        numbers = [column for column in self.schema.outputs if isinstance(column, Number)]
        if not numbers:
            raise InputError("quantiles need an output that is a number; sample draws instead")
        if skipped := [column.name for column in self.schema.outputs if column not in numbers]:
            log.warning(
                "Only numbers and dates have quantiles, so %s is left out.", ", ".join(skipped)
            )
        (frame, labels, values), request = self._read(conditions), self._request(rejection, False)
        bands, size = [], max(1, ROWS_PER_PASS // max(n, 1))
        for place, asked in enumerate(torch.arange(len(labels)).split(size)):
            key = int(seed), place
            parts = self._parts(request, labels[asked], _taken(values, asked), n, key)
            exact = _taken(values, asked.repeat_interleave(n))
            drawn = self.schema.table.complete(torch.cat(list(parts)), exact)[0]
            draws = torch.stack([drawn[column.name] for column in numbers]).unflatten(1, (-1, n))
            bands.append(_quantiles(draws, levels).flatten(1))
        self._finish(request)
        columns = zip(numbers, torch.cat(bands, 1).numpy(), strict=True)
        table = pd.DataFrame({column.name: column.typed(each) for column, each in columns})
        level = "quantile" if "quantile" not in table else "quantile_level"
        table.insert(0, level, np.tile(levels, len(frame)))
        given = carried(frame, list(table.columns)).loc[frame.index.repeat(len(levels))]
        return pd.concat([given.reset_index(drop=True), table], axis=1)

    def draw(
        self, labels: Tensor, n: int, seed: object = 0, rejection: float | None = None
    ) -> Tensor:
        """(conditions, n, *shape) encoded outputs for encoded labels. Images are bytes."""
        request = self._request(rejection, None)
        parts = list(map(self.schema.codec.stored, self._parts(request, labels, None, n, seed)))
        self._finish(request)
        return torch.cat(parts).unflatten(0, (len(labels), n))

    def draw_classes(self, n: int, seed: object = 0, rejection: float | None = None) -> Tensor:
        classes = torch.arange(self.schema.layout.labels.classes[0]).float()
        return self.draw(classes[:, None], n, seed, rejection)

    def save(self, path: str | Path) -> None:
        """Write one file that is enough to sample from."""
        description = self._described() | {
            "critic": self.critic and dataclasses.asdict(self.critic),
            "training": self.training,
            "label_model": self.label_model and self.label_model._described(),
        }
        networks: dict[str, nn.Module] = {"generator": self.generator}
        networks |= {"rejector": self.rejector} if self.rejector else {}
        networks |= {"label_model": self.label_model.generator} if self.label_model else {}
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
            model = cls._opened("generator", description, tensors, generator)
            schema, model.training = model.schema, description["training"]
            if description["label_model"]:
                model.label_model = cls._opened("label_model", description["label_model"], tensors)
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

    @classmethod
    def _opened(
        cls, role: str, description: dict[str, Any], tensors: dict[str, Tensor], own: Any = None
    ) -> Self:
        schema = Schema.from_plain(description["schema"])
        config = NetworkConfig(**description["generator"])
        network = model_file.build(role, config, schema.layout, own, tensors)
        model_file.fill(role, network, tensors)
        return cls(schema, network, config)

    def _described(self) -> dict[str, Any]:
        generator = dataclasses.asdict(self.generator_config)
        return {"schema": self.schema.to_plain(), "generator": generator}

    def _read(
        self, conditions: Conditions, warn: bool = True
    ) -> tuple[pd.DataFrame, Tensor, Values]:
        """The conditions, with their encoded labels and their exact ones."""
        frame = as_frame(conditions, self.schema)
        values = self.schema.read_labels(frame)
        labels = self.schema.coordinates(values, len(frame))
        if warn:
            warn_outside(labels, self.schema)
        return frame, labels, values

    def _drawn_conditions(self, rows: int, seed: int) -> Iterator[pd.DataFrame]:
        if rows < 1:
            raise InputError(f"rows must be at least 1, not {rows}")
        if self.schema.labels and not self.label_model:
            raise InputError(
                "the model has not learned its labels' own mix; add that with "
                "vegan fit --config RUN/config.yaml --ckpt_path last"
            )
        for start in range(0, rows, LABELS_PER_PART):
            count, model = min(LABELS_PER_PART, rows - start), self.label_model
            none = pd.DataFrame(index=range(count))
            yield model.sample(None, count, derive(seed, "labels", start)) if model else none

    def _request(self, level: float | None, blanks: bool | None) -> Request:
        """Where `blanks` is None, the draws have none at all."""
        generator = self.generator if blanks is None else self.generator.leaving_blanks(blanks)
        if level is None:
            return Request(self.schema.codec, generator, None)
        if self.rejector is None:
            raise InputError(
                "rejection needs a stored critic; add one with "
                "vegan fit --config RUN/config.yaml --ckpt_path last --model.rejection true"
            )
        if not 0 <= level < 1:
            raise InputError(f"rejection is a quantile, from 0 up to but not 1, unlike {level}")
        rejection = Rejection(self.schema, generator, self.rejector, level)
        return Request(self.schema.codec, generator, rejection)

    @torch.no_grad()
    def _parts(
        self, request: Request, labels: Tensor, values: Values | None, n: int, seed: object
    ) -> Iterator[Tensor]:
        if n < 1:
            raise InputError(f"n must be at least 1, not {n}")
        size = self.schema.codec.draws_per_pass
        for place, asked in enumerate(torch.arange(len(labels)).split(max(1, size // n))):
            exact = None if values is None else _taken(values, asked)
            for start in range(0, n, size):
                count = min(size, n - start)
                yield request.draw(labels[asked], exact, count, seed, "draws", place, start)

    def _finish(self, request: Request) -> None:
        request.report()
        self.acceptance = request.rejection.rate if request.rejection else None


def _taken(values: Values, rows: Tensor) -> Values:
    return {name: each[rows] for name, each in values.items()}


def _quantiles(draws: Tensor, levels: Sequence[float]) -> Tensor:
    """Along the last dimension, of the draws that are not blank. NaN sorts last."""
    counts = (~draws.isnan()).sum(-1, keepdim=True)
    ranks = (counts * torch.tensor(levels, dtype=torch.float64)).ceil().long() - 1
    return draws.sort(-1).values.gather(-1, ranks.clamp(min=0))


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
