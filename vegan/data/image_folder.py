"""A user's images."""

import os
from pathlib import Path
from typing import Any, Literal

import pandas as pd
import torch

from vegan.columns.kinds import find_column
from vegan.columns.schema import Schema
from vegan.data.options import FileDataModule, Names, Periods, as_names, as_periods
from vegan.data.source import Rows, Source, refuse_overlap
from vegan.errors import InputError, blame
from vegan.io.images import EXTENSIONS, read_images
from vegan.io.tables import read_table

LEAST_CONTRAST = 3


class ImageFolder(FileDataModule):
    """Class folders, or a list of files with their labels. Images are made square.

    Args:
        path: A folder of class folders, where a file outside any is unlabelled. Or a table with a
            `file` column, where a blank label means unlabelled.
        labels: A list's label columns, if not all but `file`.
        periods: Labels that wrap, with their periods.
        categories: Labels to treat as categories although they hold numbers.
        size: The side in pixels, from 16 to 128. By default the images' own, up to 64.
        channels: 1 for grey or 3 for colour. By default, grey if every image is.
        test_path: Another folder or list, for `vegan test` alone.
        more_labels: Lists that `vegan query` wrote and you filled in.
    """

    def __init__(
        self,
        path: Path,
        labels: Names = None,
        periods: Periods = None,
        categories: Names = None,
        size: int | None = None,
        channels: Literal[1, 3] | None = None,
        test_path: Path | None = None,
        more_labels: list[Path] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.path, self.test_path, self.more_labels = Path(path), test_path, more_labels or []
        self.labels, self.categories = as_names(labels), as_names(categories)
        self.periods, self.size, self.channels = as_periods(periods), size, channels

    def load(self, schema: Schema | None) -> Source:
        if schema and not schema.image:
            raise InputError("the model was trained on a table, not on images")
        listed = self._list(self.path, schema)
        self.files: list[Path] = list(listed.pop("file"))
        with blame(self.path):
            filled = [name for name in listed if listed[name].notna().any()]
            names = [find_column(name, listed.columns) for name in self.labels] or filled
            if not names or listed[names].dropna().empty:
                raise InputError("no image has a label; put some in class folders, or in the list")
        revealed = torch.zeros(len(listed), dtype=torch.bool)
        for more in self.more_labels:
            rows = self._add_labels(listed, names, Path(more), schema)
            revealed[rows] = True
        with blame(self.path):
            categories = [find_column(name, names) for name in self.categories]
            categories = names if self.path.is_dir() else categories
            periods = {find_column(name, names): each for name, each in self.periods.items()}
            columns = schema or Schema.infer(
                listed, names, (), categories, periods, self.class_labels, self.date_order
            )
            columns.check_labels(names)
            columns.check_kinds(self.periods, self.categories)
            labels = columns.encode_some_labels(listed)
        channels, side = schema.image[:2] if schema and schema.image else (self.channels, self.size)
        if (self.channels or channels, self.size or side) != (channels, side):
            raise InputError(
                f"the model draws {channels}×{side}×{side}, which options cannot change"
            )
        images = read_images(self.files, side, channels)
        if schema is None and int(images.max()) - int(images.min()) < LEAST_CONTRAST:
            raise InputError(
                f"{self.path}: every image reads as one flat shade, {int(images.max())} of 255"
            )
        schema = Schema(columns.labels, image=list(images.shape[1:]))
        test = self._test_rows(Path(self.test_path), schema) if self.test_path else None
        if test:
            with blame(self.test_path):
                refuse_overlap(Rows(labels, images), test)
        return Source(
            schema,
            Rows(labels, images),
            test,
            revealed=revealed,
            name=str(self.path),
            test_name=str(self.test_path),
            label_table=schema.label_columns(listed),
        )

    def _list(self, path: Path, schema: Schema | None) -> pd.DataFrame:
        """A row for each image: its absolute `file`, and its labels."""
        if path.is_dir():
            return _list_folder(path)
        text = ["file", *(schema.text_names if schema else ())]
        listed = read_table(path, ["file", *self.labels], text, self.categories, self.form)
        with blame(path):
            files = listed.pop(find_column("file", listed.columns))
            if files.isna().any():
                raise InputError(f"column 'file': data row {files.isna().idxmax() + 1} is blank")
        return listed.assign(file=[_listed_file(path, name) for name in files])

    def _add_labels(
        self, listed: pd.DataFrame, names: list[str], path: Path, schema: Schema | None
    ) -> list[int]:
        """Write the labels at `path` into `listed`, and return the rows that they are for."""
        text = [name for name in names if pd.api.types.is_string_dtype(listed[name])]
        more = read_table(path, ["file", *names], ["file", *text])
        places = {file.resolve(): place for place, file in enumerate(self.files)}
        with blame(path):
            more = more[[find_column(name, more.columns) for name in ("file", *names)]].dropna()
            if more.empty:
                raise InputError(f"no label is filled in; write one under {names[0]!r}")
            if schema:
                schema.encode_labels(more)  # names this file, should it hold an unseen class
            files = [_listed_file(path, name).resolve() for name in more.iloc[:, 0]]
            if strays := [file for file in files if file not in places]:
                raise InputError(f"{strays[0]} is not one of the images of {self.path}")
        rows = [places[file] for file in files]
        for name, (_, values) in zip(names, more.iloc[:, 1:].items(), strict=True):
            column = listed[name].astype(object)
            column.iloc[rows] = values.to_numpy()
            listed[name] = column.infer_objects()
        return rows

    def _test_rows(self, path: Path, schema: Schema) -> Rows:
        listed = self._list(path, schema)
        with blame(path):
            labels = schema.encode_some_labels(listed)
        channels, side, _ = schema.layout.shape
        return Rows(labels, read_images(list(listed.file), side, channels))


def _list_folder(root: Path) -> pd.DataFrame:
    rows = []
    for folder, folders, names in os.walk(root, followlinks=True):
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        label = next(iter(Path(folder).relative_to(root).parts), None)
        for name in sorted(names):
            if Path(name).suffix.lower() in EXTENSIONS and not name.startswith("."):
                rows.append((_absolute(Path(folder, name)), label))
    if not rows:
        raise InputError(f"{root}: holds no images ({', '.join(sorted(EXTENSIONS))})")
    return pd.DataFrame(rows, columns=["file", "label"])


def _listed_file(path: Path, name: str) -> Path:
    return _absolute(path.parent / name.replace("\\", "/"))


def _absolute(path: Path) -> Path:
    """Without following links, which would cost a system call a part."""
    return Path(os.path.normpath(path.absolute()))
