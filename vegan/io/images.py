"""Image files to square arrays of bytes."""

import statistics
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor
from tqdm import tqdm

from vegan.errors import InputError
from vegan.io.conversion import Conversion, Glimpse

EXTENSIONS = set(".png .jpg .jpeg .jfif .bmp .gif .webp .avif .tif .tiff .pgm .ppm".split())  # noqa: SIM905
SIDES = range(16, 129)
LARGEST_DEFAULT_SIDE = 64
MAX_PIXELS = 150_000_000
# More bytes than this are kept in a temporary file, which the system pages in and out.
MAX_HELD_BYTES = 2**29
PART, PARTS_AHEAD, GLIMPSES = 64, 32, 25


def choose_side(asked: int | None, native: int) -> int:
    if asked is not None and asked not in SIDES:
        raise InputError(f"--data.size lies between {SIDES[0]} and {SIDES[-1]}, unlike {asked}")
    return asked or max(SIDES[0], min(native, LARGEST_DEFAULT_SIDE))


def read_images(
    files: Sequence[Any],
    side: int | None,
    channels: int | None,
    fetch: Callable[[Any], Image.Image] | None = None,
) -> Tensor:
    """(files, channels, side, side). By default the side is the usual one, and grey stays grey.

    `fetch` takes the place of opening a file. It is called from one thread.
    """

    def opened(file: Any, side: int | None = None) -> Image.Image:
        return fetch(file) if fetch else _open(file, side)

    some = [Glimpse.of(opened(file, side)) for file in files[:: max(1, len(files) // GLIMPSES)]]
    side = choose_side(side, side or statistics.median_low(min(each.size) for each in some))
    conversion = Conversion.suiting(some)

    def read(start: int) -> np.ndarray:
        square = (
            conversion.square(opened(file, side), side) for file in files[start : start + PART]
        )
        part = np.stack(
            [np.asarray(each.convert("L" if channels == 1 else "RGB")) for each in square]
        )
        part = part.reshape(len(part), side, side, -1).transpose(0, 3, 1, 2)
        return part[:, :1] if channels is None and (part == part[:, :1]).all() else part

    pixels = _space((len(files), channels or 1, side, side))
    starts = range(0, len(files), PART)
    bar = tqdm(desc="Reading", total=len(files), unit=" images", delay=5)
    with bar, ThreadPoolExecutor(1 if fetch else torch.get_num_threads()) as pool:
        try:
            # Left to itself, the pool would read everything into memory while the disk is slow.
            turns = (starts[at : at + PARTS_AHEAD] for at in range(0, len(starts), PARTS_AHEAD))
            parts = (part for turn in turns for part in pool.map(read, turn))
            for start, part in zip(starts, parts, strict=True):
                bar.update(len(part))
                if part.shape[1] > pixels.shape[1]:  # the first colour image
                    pixels, grey = _space((len(files), *part.shape[1:])), pixels
                    pixels[:start] = grey[:start]
                pixels[start : start + PART] = part
        finally:
            pool.shutdown(cancel_futures=True)
    return torch.from_numpy(pixels)


def _space(shape: tuple[int, ...]) -> np.ndarray:
    if (size := int(np.prod(shape))) <= MAX_HELD_BYTES:
        return np.empty(shape, np.uint8)
    with tempfile.TemporaryFile() as file:
        # Written out, so that a full disk is an error now, and not a crash in the middle of a page.
        file.writelines(bytes(2**20) for _ in range(0, size, 2**20))
        file.flush()
        return np.memmap(file, np.uint8, "r+", shape=shape)


def _open(file: Path | IO[bytes], side: int | None) -> Image.Image:
    try:
        with Image.open(file) as opened:
            # JPEG can decode at a fraction of its size, which is far quicker.
            opened.draft(None, (2 * side, 2 * side) if side else None)
            if opened.width * opened.height > MAX_PIXELS:
                raise ValueError(f"over {MAX_PIXELS:,} pixels")
            if opened.mode == "F" and not (np.abs(np.asarray(opened) - 0.5) <= 0.5).all():
                raise ValueError("its floats lie outside 0 to 1")
            return ImageOps.exif_transpose(opened)
    except FileNotFoundError:
        raise InputError(f"{file}: no such file") from None
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{file}: unreadable image ({error})") from None
