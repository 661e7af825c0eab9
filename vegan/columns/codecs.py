"""A model's outputs between tensors and the form that users get: one codec for each kind."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from vegan.columns.kinds import Category, Number, encode_column
from vegan.maths.label_space import LabelSpace
from vegan.maths.pixels import as_bytes
from vegan.nets.layout import Layout

# Draws pass through the network in parts that stay in the processor's cache.
ROWS_PER_PASS, PIXELS_PER_PASS = 4096, 2**17


class Images(NamedTuple):
    """uint8 NHWC `images`, and a row of `conditions` for each."""

    images: np.ndarray
    conditions: pd.DataFrame


class Codec(ABC):
    """
    Attributes:
        noun: What the draws are called in messages.
        names: The names that the draws take beside the conditions' columns.
    """

    noun: str
    names: list[str]
    draws_per_pass: int

    @abstractmethod
    def layout(self, labels: LabelSpace) -> Layout: ...

    @abstractmethod
    def values(self, outputs: Tensor) -> Tensor:
        """A generator's outputs in their own units, by operations that ONNX has."""

    @abstractmethod
    def present(self, given: pd.DataFrame, outputs: Tensor) -> Any:
        """What `sample` returns for these conditions and draws."""

    @abstractmethod
    def join(self, parts: Iterable[Any]) -> Any:
        """Several results of `present` as one."""

    def as_items(self, outputs: Tensor) -> Tensor:
        """A generator's outputs as a `Dataset` would hold them."""
        return self.values(outputs)

    def stored(self, outputs: Tensor) -> Tensor:
        """A generator's outputs in the form in which training rows are kept."""
        return outputs

    def snap(self, outputs: Tensor) -> Tensor:
        """A generator's outputs, moved to the nearest that a user could get."""
        return outputs


class ImageCodec(Codec):
    noun = "images"

    def __init__(self, shape: Sequence[int]) -> None:
        self.shape, self.names = tuple(shape), ["file", "images"]
        self.draws_per_pass = PIXELS_PER_PASS // math.prod(shape[1:])

    def layout(self, labels: LabelSpace) -> Layout:
        return Layout(labels, self.shape)

    def values(self, outputs: Tensor) -> Tensor:
        return as_bytes(outputs).permute(0, 2, 3, 1)

    def present(self, given: pd.DataFrame, outputs: Tensor) -> Images:
        return Images(self.values(outputs).contiguous().numpy(), given)

    @staticmethod
    def join(parts: Iterable[Images]) -> Images:
        images, conditions = zip(*parts, strict=True)
        return Images(np.concatenate(images), pd.concat(conditions, ignore_index=True))

    def as_items(self, outputs: Tensor) -> Tensor:
        return (outputs + 1) / 2

    def stored(self, outputs: Tensor) -> Tensor:
        return as_bytes(outputs)


class TableCodec(Codec):
    """The numbers come first, then each category as a one-hot vector. A missing value is NaN.

    Attributes:
        slices: Where each column lies in an encoded row, by name.
    """

    noun, draws_per_pass = "rows", ROWS_PER_PASS

    def __init__(self, columns: Sequence[Number | Category]) -> None:
        self.columns, self.names = columns, [column.name for column in columns]
        self.numbers = [column for column in columns if isinstance(column, Number)]
        self.categories = [column for column in columns if isinstance(column, Category)]
        self.order: list[Number | Category] = [*self.numbers, *self.categories]
        ends = zip(self.order, accumulate(column.width for column in self.order), strict=True)
        self.slices = {column.name: slice(end - column.width, end) for column, end in ends}

    def layout(self, labels: LabelSpace) -> Layout:
        def encoded(field: str, absent: float) -> tuple[float, ...]:
            values = [(c, getattr(c, field)) for c in self.numbers]
            return tuple(absent if value is None else c.coordinate(value) for c, value in values)

        return Layout(
            labels,
            (sum(column.width for column in self.columns),),
            tuple(column.width for column in self.categories),
            floor=encoded("floor", -math.inf),
            ceiling=encoded("ceiling", math.inf),
            low=encoded("low", 0),
            high=encoded("high", 0),
        )

    def encode(self, frame: pd.DataFrame) -> Tensor:
        return torch.cat([c.to_slice(encode_column(c, frame, True)) for c in self.order], 1)

    def decode(self, outputs: Tensor) -> pd.DataFrame:
        """(rows, width) outputs under their own names, units and types."""
        columns = zip(self.columns, self._values(outputs), strict=True)
        return pd.DataFrame({c.name: c.typed(each.numpy()) for c, each in columns}, copy=False)

    def values(self, outputs: Tensor) -> Tensor:
        return torch.stack(self._values(outputs), 1)

    def present(self, given: pd.DataFrame, outputs: Tensor) -> pd.DataFrame:
        return pd.concat([given, self.decode(outputs)], axis=1)

    def join(self, parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(parts, ignore_index=True)

    def snap(self, outputs: Tensor) -> Tensor:
        rows = self.decode(outputs.flatten(0, -2).float().cpu())
        return self.encode(rows).view(outputs.shape).to(outputs.device)

    def _values(self, outputs: Tensor) -> list[Tensor]:
        return [c.from_slice(outputs[:, self.slices[c.name]]) for c in self.columns]
