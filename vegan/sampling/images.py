"""Drawn images, and the three ways to write them."""

import math
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
from PIL import Image
from torch import Tensor

from vegan.columns.codecs import ImageCodec, Images
from vegan.errors import InputError
from vegan.io.files import replacing
from vegan.io.tables import write_table

MAX_GRID_IMAGES = 4096


def check_image_path(path: Path, count: int) -> None:
    kind = path.suffix.lower()
    if kind == ".png" and count > MAX_GRID_IMAGES:
        raise InputError(f"{path}: a grid holds {MAX_GRID_IMAGES:,} images at most, not {count:,}")
    if kind in (".csv", ".parquet", ".jpg", ".jpeg", ".npy"):
        raise InputError(f"{path}: images are written to a folder, a .png grid or an .npz file")
    if kind not in (".png", ".npz") and path.exists() and (path.is_file() or any(path.iterdir())):
        raise InputError(f"{path}: is not an empty folder; choose another --out")


def write_images(
    parts: Iterator[Images], path: Path, n: int, count: int, folders_by: str | None
) -> None:
    """There are `n` draws for each condition and `count` in all. `folders_by` names subfolders."""
    with replacing(path) as scratch:
        if path.suffix.lower() == ".png":
            images = ImageCodec.join(parts).images
            square = math.ceil(math.sqrt(len(images)))
            grid(images, n if 1 < n <= 2 * square else square).save(scratch, "PNG")
        elif path.suffix.lower() == ".npz":
            _write_npz(parts, scratch, count)
        else:
            write_table(_write_files(parts, scratch, folders_by), scratch / "images.csv")


def grid(images: np.ndarray | Tensor, columns: int) -> Image.Image:
    """An NHWC array or an NCHW tensor of bytes, in rows with a thin grey line between them."""
    images = images.permute(0, 2, 3, 1).numpy() if isinstance(images, Tensor) else images
    padding = ((0, -len(images) % columns), (1, 1), (1, 1), (0, 0))
    cells = np.pad(images, padding, constant_values=128)
    _, height, width, channels = cells.shape
    rows = cells.reshape(-1, columns, height, width, channels).swapaxes(1, 2)
    return _picture(rows.reshape(-1, columns * width, channels))


def _write_npz(parts: Iterator[Images], path: Path, count: int) -> None:
    """What `np.savez` writes, with the images a part at a time."""
    given: list[pd.DataFrame] = []
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("images.npy", "w", force_zip64=True) as file:
            for images, conditions in parts:
                if not given:
                    header = np.lib.format.header_data_from_array_1_0(images)
                    header["shape"] = count, *images.shape[1:]
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(images.tobytes())
                given.append(conditions)
        for name, column in pd.concat(given).items():
            # A name may not be a path, which an unzipping program would follow.
            with archive.open(re.sub(r"[/\\]", "_", name) + ".npy", "w", force_zip64=True) as file:
                np.save(file, _plain_array(column))


def _write_files(
    parts: Iterator[Images], root: Path, folders_by: str | None
) -> Iterator[pd.DataFrame]:
    """Save each image, and yield the rows of a list that `ImageFolder` can read."""
    done = 0
    for images, conditions in parts:
        folders = [_safe(value) + "/" for value in conditions[folders_by]] if folders_by else None
        files = [f"{folders[i] if folders else ''}{done + i:06d}.png" for i in range(len(images))]
        for file, image in zip(files, images, strict=True):
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            _picture(image).save(root / file)
        done += len(images)
        yield pd.concat([pd.DataFrame({"file": files}), conditions], axis=1)


def _safe(name: object) -> str:
    """A folder name that cannot lead out of its parent."""
    text = "".join(letter if letter.isalnum() else quote(letter, safe=" ") for letter in str(name))
    return text.replace(".", "%2E")


def _picture(pixels: np.ndarray) -> Image.Image:
    return Image.fromarray(pixels[..., 0] if pixels.shape[-1] == 1 else pixels)


def _plain_array(column: pd.Series) -> np.ndarray:
    """Text as a Unicode array, which opens without pickle."""
    values = column.to_numpy()
    return values.astype(str) if values.dtype == object else values
