"""A model as one ONNX graph, from noise and labels to outputs in their own units."""

import json
import logging
import math
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from vegan.columns.kinds import Number
from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.files import replacing
from vegan.maths.pixels import as_bytes
from vegan.nets.generator import Generator


class Served(nn.Module):
    """The generator between its columns' scalings.

    It takes (rows, `noise_width`) standard normal noise, whose last column picks the member of an
    ensemble, and (rows, labels) float64 labels. It gives uint8 NHWC images, or a table's
    (rows, columns) float64 values. A category is its place in the schema's list of values.
    """

    def __init__(self, generator: Generator, schema: Schema) -> None:
        super().__init__()
        self.generator, self.schema = generator, schema
        self.noise_width = self.generator.latent + 1
        self.numbers, self.classes = self.schema.numbers, list(self.schema.layout.classes)
        drawn = [*self.numbers, *self.schema.categories]
        self.order = [drawn.index(column) for column in self.schema.outputs]
        shares = torch.arange(1, self.generator.members) / self.generator.members
        self.thresholds = torch.special.ndtri(shares)

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        pairs = zip(self.schema.labels, labels.unbind(1), strict=True)
        encoded = torch.stack([column.coordinate(values) for column, values in pairs], 1).float()
        if (members := self.generator.members) == 1:
            outputs = self.generator(noise[:, :-1], encoded)
        else:
            every = self.generator(noise[:, :-1].repeat(members, 1), encoded.repeat(members, 1))
            member = (noise[:, -1:] > self.thresholds).sum(1)
            rows = noise.shape[0]
            outputs = every.index_select(0, member * rows + torch.arange(rows))
        return as_bytes(outputs).permute(0, 2, 3, 1) if self.schema.image else self._decode(outputs)

    def _decode(self, outputs: Tensor) -> Tensor:
        """As `Schema.decode_outputs` does."""
        numbers, *one_hots = outputs.split([len(self.numbers), *self.classes], 1)
        values = numbers.double() * self._each("scale") + self._each("center")
        layout = self.schema.layout
        values = values.where(numbers > torch.tensor(layout.floor), self._each("floor"))
        values = values.where(numbers < torch.tensor(layout.ceiling), self._each("ceiling"))
        values = values.round().where(self._each("whole") > 0, values)
        places = [one_hot.argmax(1, keepdim=True).double() for one_hot in one_hots]
        return torch.cat([values, *places], 1)[:, self.order]

    def _each(self, field: str) -> Tensor:
        def value(column: Number) -> float:
            return math.nan if (found := getattr(column, field)) is None else float(found)

        return torch.tensor([value(column) for column in self.numbers], dtype=torch.float64)


def export_onnx(generator: Generator, schema: Schema, path: Path) -> None:
    """The schema goes into the file's metadata, as JSON under the key `vegan`."""
    served = Served(generator, schema).eval()
    example = torch.zeros(3, served.noise_width), torch.zeros(3, len(schema.labels)).double()
    rows = {0: torch.export.Dim("rows")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            served, example, output_names=["outputs"], dynamic_shapes=(rows, rows), verbose=False
        )
    assert program is not None
    if program.model.graph.inputs[0].shape[0] == len(example[0]):  # type: ignore[index]
        raise InputError("the generator fixes the number of rows; write x.shape[0] for len(x)")
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, which hold local paths
    program.model.metadata_props["vegan"] = json.dumps(schema.to_plain())
    with replacing(path) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString())
