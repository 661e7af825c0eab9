"""A trained model, as `vegan.fit` and `vegan.load` return it."""

import dataclasses
import logging
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Self

import pandas as pd
import torch
from torch import Tensor, nn

from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.io import model_file
from vegan.maths.seeds import stream
from vegan.nets.catalogue import NetworkConfig
from vegan.nets.generator import Generator
from vegan.sampling import statistics, summary
from vegan.sampling.answer import Answer, passes
from vegan.sampling.conditions import Conditions
from vegan.sampling.export import export_onnx
from vegan.sampling.filling import Filling
from vegan.sampling.paths import path_noise
from vegan.sampling.question import Given, Question
from vegan.sampling.rejection import Rejection, Rejector, VicinalRejector
from vegan.sampling.request import Request
from vegan.sampling.timeline import Timeline
from vegan.sampling.where import Where

log = logging.getLogger(__name__)


@dataclasses.dataclass(repr=False)
class Sampler:
    """A generator with its columns.

    Attributes:
        training: Metadata of the run that made it, such as the step at which it was best.
        rejector, critic: A stored critic, and its config.
        acceptance: The share of draws that passed, in the last request with rejection or `where`.
        label_model: A model of the labels alone, for drawing any that a condition leaves open.
        timeline: With a date among the labels, how the errors grow and persist.
    """

    schema: Schema
    generator: Generator
    generator_config: NetworkConfig
    training: dict[str, Any] = dataclasses.field(default_factory=dict)
    rejector: Rejector | VicinalRejector | None = None
    critic: NetworkConfig | None = None
    acceptance: float | None = None
    label_model: "Sampler | None" = None
    timeline: Timeline | None = None
    _said_independent: bool = dataclasses.field(default=False, init=False)

    def sample(
        self,
        conditions: Conditions = None,
        n: int = 1,
        seed: int = 0,
        rejection: float | None = None,
        *,
        rows: int | None = None,
        given: Given = None,
        where: str | None = None,
        paths: bool = False,
        blanks: bool | None = None,
    ) -> Any:
        """n draws for each condition, in order, or else so many whole `rows`.

        A table's are a DataFrame: the conditions' columns, then the others. Images are `Images`.

        Args:
            conditions: A DataFrame, or a mapping of columns to values. A label that is absent or
                blank is drawn. By default, every class.
            rejection: Reject draws by GOLD, shifted to this quantile. Higher is stricter.
            rows: Draw the labels too, in their real mix.
            given: The outputs among the conditions to hold fixed, or "all". By default a mapping's
                are, and a DataFrame's are only carried through.
            where: An expression for `DataFrame.eval`. Rows that fail it are drawn again.
            paths: Make the n draws n scenarios through time, numbered in a column `path`.
            blanks: Leave cells blank as often as the table does. By default only `rows` do; other
                draws are blank only where real rows like them always are.
        """
        options: dict[str, Any] = {"given": given, "where": where, "paths": paths, "blanks": blanks}
        parts = self.sample_parts(conditions, n, seed, rejection, rows=rows, **options)
        return self.schema.codec.join(parts)

    def sample_parts(
        self,
        conditions: Conditions = None,
        n: int = 1,
        seed: int = 0,
        rejection: float | None = None,
        *,
        rows: int | None = None,
        given: Given = None,
        where: str | None = None,
        paths: bool = False,
        blanks: bool | None = None,
    ) -> Iterator[Any]:
        """What `sample` returns, a part at a time, in flat memory."""
        if rows is None:
            question = Question.read(self.schema, conditions, given)
        elif conditions is not None or n != 1 or given or paths:
            raise InputError(
                "rows draws every column, so it takes no conditions, n, given or paths"
            )
        elif rows < 1:
            raise InputError(f"rows must be at least 1, not {rows}")
        else:
            question, n = Question.whole_rows(self.schema), rows
        blanks = rows is not None if blanks is None else blanks
        answer = self._answer(question, n, rejection, where, blanks)
        if paths and (where or rejection is not None):
            raise InputError(
                "a path cannot have some of its rows drawn again by where or rejection"
            )
        if paths:
            parts = self.schema, self.generator, self.timeline, question.values
            answer.paths = path_noise(*parts, n, stream(int(seed), "paths"))
        else:
            self._say_independent(question)
        yield from answer.parts(int(seed))
        self._finish(answer)

    def quantiles(
        self,
        conditions: Conditions,
        levels: Sequence[float],
        n: int = 1000,
        seed: int = 0,
        rejection: float | None = None,
        *,
        given: Given = None,
        where: str | None = None,
    ) -> pd.DataFrame:
        """A row for each condition and level, with each number's quantile among n draws."""
        question = Question.read(self.schema, conditions, given)
        answer = self._answer(question, n, rejection, where, blanks=False)
        table = statistics.quantiles(answer, levels, int(seed))
        self._finish(answer)
        return table

    def means(self, conditions: Conditions, n: int = 128, *, given: Given = None) -> pd.DataFrame:
        """Each number's mean at each condition.

        Conditions that give every label and no output share one evenly spread noise, so that their
        means depend on their labels alone.
        """
        question = Question.read(self.schema, conditions, given, warn=False)
        return statistics.means(self._answer(question, n, None, None, blanks=False))

    def score(self, frame: pd.DataFrame, train: pd.DataFrame | None = None) -> dict[str, Any]:
        """The figures of `metrics.json`, on rows that the model did not learn from.

        Args:
            train: The rows that it did learn from, which a model does not keep. Without them the
                baselines learn from halves of `frame`, and privacy is not measured.
        """
        from vegan.judging.tables import score_frame

        return score_frame(self, frame, train)

    def draw(
        self, labels: Tensor, n: int, seed: object = 0, rejection: float | None = None
    ) -> Tensor:
        """(conditions, n, *shape) encoded outputs for encoded labels. Images are bytes."""
        request, codec = self.request(rejection), self.schema.codec
        parts = [
            codec.stored(request.draw(labels[rows], None, count, seed, "draws", place, start))
            for place, rows, start, count in passes(
                torch.arange(len(labels)), n, codec.draws_per_pass
            )
        ]
        self.acceptance = request.rejection.rate if request.rejection else None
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
            "timeline": self.timeline and dataclasses.asdict(self.timeline),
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
            if description["timeline"]:
                model.timeline = Timeline(**description["timeline"])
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

    def request(self, level: float | None = None, blanks: bool | None = None) -> Request:
        """Where `blanks` is None, the draws have none at all."""
        generator = self.generator if blanks is None else self.generator.leaving_blanks(blanks)
        request = Request(self.schema, generator, timeline=self.timeline)
        if level is None:
            return request
        if self.rejector is None:
            raise InputError(
                "rejection needs a stored critic; add one with "
                "vegan fit --config RUN/config.yaml --ckpt_path last --model.rejection true"
            )
        if not 0 <= level < 1:
            raise InputError(f"rejection is a quantile, from 0 up to but not 1, unlike {level}")
        request.rejection = Rejection(self.schema, generator, self.rejector, level)
        return request

    def _answer(
        self, question: Question, n: int, level: float | None, where: str | None, blanks: bool
    ) -> Answer:
        if n < 1:
            raise InputError(f"n must be at least 1, not {n}")
        if where and self.schema.image:
            raise InputError("where is for tables; give an image's labels as conditions")
        labels = Filling(self.label_model.request()) if self.label_model else None
        filling = Filling(self.request(level, blanks), labels)
        return Answer(question, filling, n, Where(where, question) if where else None)

    def _finish(self, answer: Answer) -> None:
        request = answer.filling.request
        request.report()
        answer.question.report()
        rates = [each.rate for each in (request.rejection, answer.where) if each]
        self.acceptance = math.prod(rates) if rates else None

    def _say_independent(self, question: Question) -> None:
        if self.timeline and len(question.frame) > 1 and not self._said_independent:
            self._said_independent = True
            log.warning(
                "Each row is drawn by itself, so totals over time will vary too little. "
                "For scenarios through time, add --paths (paths=True)."
            )

    def __repr__(self) -> str:
        return summary.as_text(self._title, self.schema)

    def _repr_html_(self) -> str:
        return summary.as_html(self._title, self.schema)

    @property
    def _title(self) -> str:
        members, rows = self.generator.members, self.training.get("rows")
        words = [f"{self.training.get('model', 'A model')} with {self.generator_config.name}"]
        words += [f"{members} members"] * (members > 1) + [f"fitted on {rows or 0:,} rows"] * bool(
            rows
        )
        return ", ".join(words)


def _model_path(path: str | Path) -> Path:
    return Path(path, model_file.FILE_NAME) if Path(path).is_dir() else Path(path)
