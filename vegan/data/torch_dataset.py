"""A user's own `torch.utils.data.Dataset`."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import torch
from PIL import Image
from torch import Tensor
from torch.utils.data import Dataset

from vegan.columns.schema import Schema
from vegan.data.options import Names, Periods, as_names, as_periods
from vegan.data.source import Rows, Source
from vegan.data.vicinal import VicinalDataModule
from vegan.errors import InputError, blame
from vegan.io.images import read_images


class TorchDataset(VicinalDataModule):
    """A dataset whose items are (output, label). Each is read once, so transforms run once.

    An output is a PIL image, a (channels, height, width) tensor of bytes or of floats in [0, 1],
    or a table's row. A row or a label is one value, a vector, or a mapping of names to values.
    The names are otherwise `output` and `label`, numbered in a vector. A label of an integer type
    is a class, and a label that is None or NaN is unknown. Unlike `Table`, it looks for neither
    IDs nor relations, so every output is learned and no draw is made again.

    Args:
        dataset: It has a length, and is indexed from 0.
        periods: Labels that wrap, with their periods.
        categories: Other columns of numbers to treat as categories.
        size: For images, the side in pixels, from 16 to 128. By default their own, up to 64.
        valid_dataset: Items that choose the best state, in place of some held out.
        test_dataset: Items for testing alone, in place of some held out.
    """

    def __init__(
        self,
        dataset: Dataset,
        periods: Periods = None,
        categories: Names = None,
        size: int | None = None,
        valid_dataset: Dataset | None = None,
        test_dataset: Dataset | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.dataset: Any = dataset() if isinstance(dataset, type) else dataset
        self.held = valid_dataset, test_dataset
        self.periods, self.categories, self.size = as_periods(periods), as_names(categories), size

    def load(self, schema: Schema | None) -> Source:
        name = type(self.dataset).__name__
        with blame(name):
            if not (hasattr(self.dataset, "__len__") and len(self.dataset)):
                raise InputError("needs a length above 0")
            if not isinstance(first := self.dataset[0], tuple | list) or len(first) != 2:
                raise InputError("an item must be a pair, (output, label)")
            is_image = isinstance(first[0], Image.Image) or np.ndim(first[0]) > 1
            if schema and bool(schema.image) != is_image:
                raise InputError("the model was trained on another kind of output")
            schema, rows = (self._images if is_image else self._table)(schema)
        valid, test = (
            None if each is None else TorchDataset(each).load(schema).rows for each in self.held
        )
        return Source(schema, rows, test, name=name, valid=valid)

    def _images(self, schema: Schema | None) -> tuple[Schema, Rows]:
        given: list[Any] = [None] * len(self.dataset)

        def picture(place: int) -> Image.Image:
            output, given[place] = self.dataset[place]
            return output if isinstance(output, Image.Image) else _as_picture(output)

        channels, side = schema.image[:2] if schema and schema.image else (None, self.size)
        images = read_images(range(len(given)), side, channels, picture)
        labels = _as_frame(given, "label")
        columns = schema or self._infer(labels, labels.iloc[:, :0])
        schema = Schema(columns.labels, image=list(images.shape[1:]))
        return schema, Rows(schema.encode_some_labels(labels), images)

    def _table(self, schema: Schema | None) -> tuple[Schema, Rows]:
        items = [self.dataset[place] for place in range(len(self.dataset))]
        outputs = _as_frame([output for output, _ in items], "output")
        labels = _as_frame([label for _, label in items], "label")
        schema = schema or self._infer(labels, outputs)
        encoded = schema.table.encode(pd.concat([labels, outputs], axis=1))
        return schema, Rows(schema.encode_some_labels(labels), encoded)

    def _infer(self, labels: pd.DataFrame, outputs: pd.DataFrame) -> Schema:
        if shared := set(labels) & set(outputs):
            raise InputError(f"{shared.pop()!r} names both a label and an output")
        whole = [name for name in labels if pd.api.types.infer_dtype(labels[name]) == "integer"]
        categories = self.categories + [name for name in whole if name not in self.periods]
        frame = pd.concat([labels, outputs], axis=1).infer_objects()
        names = list(labels), list(outputs)
        schema = Schema.infer(frame, *names, categories, self.periods, self.class_labels, ids=())
        return schema.fitted_on(frame, relate=False)


def _as_frame(items: list[Any], name: str) -> pd.DataFrame:
    def plain(value: Any) -> Any:
        return value.tolist() if isinstance(value, Tensor | np.ndarray | np.generic) else value

    def record(item: Any) -> dict[str, Any]:
        if isinstance(item := plain(item), Mapping):
            return {str(key): plain(value) for key, value in item.items()}
        if isinstance(item, list | tuple):
            return {f"{name}{place}": plain(value) for place, value in enumerate(item)}
        return {} if item is None else {name: item}

    frame = pd.DataFrame(map(record, items), dtype=object)
    if frame.empty:
        raise InputError(f"no item has a {name}")
    return frame if name == "label" else frame.infer_objects()


def _as_picture(output: Any) -> Image.Image:
    pixels = torch.as_tensor(output)
    pixels = pixels[None] if pixels.ndim == 2 else pixels
    if pixels.ndim != 3 or len(pixels) not in (1, 3):
        raise InputError(f"an image has 1 or 3 channels first, unlike {tuple(pixels.shape)}")
    if pixels.dtype != torch.uint8:
        if not (pixels.min() >= 0 and pixels.max() <= 1):
            raise InputError("an image holds bytes, or floats in [0, 1]; leave out any Normalize")
        pixels = (255 * pixels).round().byte()
    return Image.fromarray(pixels.permute(1, 2, 0).squeeze(2).numpy())
