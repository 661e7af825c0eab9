"""A model as one ONNX graph, from noise and labels to outputs in their own units."""

import json
import logging
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from vegan.columns.schema import Schema
from vegan.errors import InputError
from vegan.io.files import replacing
from vegan.nets.generator import Generator

# A graph cannot loop until a row meets every relation, so it keeps the first of a few that does.
TRIES = 4


class Served(nn.Module):
    """The generator between its columns' scalings.

    It takes (rows, `noise_width`) standard normal noise, whose last column picks the member of an
    ensemble, and (rows, labels) float64 labels. It gives uint8 NHWC images, or a table's
    (rows, columns) float64 values. A category is its place in the schema's list of values,
    and a time is in seconds from 1970.
    """

    def __init__(self, generator: Generator, schema: Schema) -> None:
        super().__init__()
        self.generator, self.schema = generator.leaving_blanks(everywhere=False), schema
        self.tries = TRIES if schema.relations else 1
        self.noise_width = self.tries * self.generator.latent + 1
        self.labels = [_precise(column) for column in schema.labels]
        self.codec = replace(schema, outputs=[_precise(column) for column in schema.outputs]).codec
        shares = torch.arange(1, self.generator.members) / self.generator.members
        self.thresholds = torch.special.ndtri(shares)

    def forward(self, noise: Tensor, labels: Tensor) -> Tensor:
        rows = torch.arange(noise.shape[0])
        members = (noise[:, -1:] > self.thresholds).sum(1).repeat(self.tries)
        noise = torch.cat(noise[:, :-1].chunk(self.tries, 1))
        labels = torch.cat([labels] * self.tries)
        given = {name: labels[:, place] for place, name in enumerate(self.schema.label_names)}
        columns = [column.coordinate(given[column.name]) for column in self.labels]
        encoded = torch.stack(columns or [0 * members], 1).float()
        outputs = self.generator.by_members(noise, encoded, members)
        values = self.codec.values(outputs, given)
        if self.tries == 1:
            return values
        first = self.codec.faults(outputs, given).view(self.tries, -1).argmin(0)
        return values.index_select(0, first * rows.shape[0] + rows)


def _precise(column: Any) -> Any:
    """With its floats as float64 tensors, since the exporter rounds plain ones to float32."""
    floats = {name: value for name, value in vars(column).items() if isinstance(value, float)}
    return replace(column, **{k: torch.tensor(v, dtype=torch.float64) for k, v in floats.items()})


def export_onnx(generator: Generator, schema: Schema, path: Path) -> None:
    """The schema goes into the file's metadata, as JSON under the key `vegan`."""
    from onnxscript import optimizer

    served = Served(generator, schema).eval()
    example = torch.zeros(3, served.noise_width), torch.zeros(3, len(schema.label_names)).double()
    rows = {0: torch.export.Dim("rows")}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            served,
            example,
            output_names=["outputs"],
            dynamic_shapes=(rows, rows),
            optimize=False,  # its rewriting takes time as the square of a chain's length
            verbose=False,
        )
    assert program is not None
    if program.model.graph.inputs[0].shape[0] == len(example[0]):  # type: ignore[index]
        raise InputError("the generator fixes the number of rows; write x.shape[0] for len(x)")
    optimizer.fold_constants(program.model, onnx_shape_inference=True)
    optimizer.remove_unused_nodes(program.model)
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, which hold local paths
    program.model.metadata_props["vegan"] = json.dumps(schema.to_plain())
    with replacing(path) as scratch:
        scratch.write_bytes(program.model_proto.SerializeToString())
