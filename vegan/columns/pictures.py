"""Image files to square arrays of bytes."""

import statistics
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import IO

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from vegan.errors import InputError

EXTENSIONS = {
    ".png",
    ".jpg",
    ".jpeg",
    ".jfif",
    ".bmp",
    ".gif",
    ".webp",
    ".tif",
    ".tiff",
    ".pgm",
    ".ppm",
}
SIDES = range(16, 129)
LARGEST_DEFAULT_SIDE = 64

Picture = Path | IO[bytes]


def choose_side(asked: int | None, native: int) -> int:
    if asked is not None and asked not in SIDES:
        raise InputError(f"--data.size lies between {SIDES[0]} and {SIDES[-1]}, unlike {asked}")
    return asked or max(SIDES[0], min(native, LARGEST_DEFAULT_SIDE))


def read_pictures(files: Sequence[Picture], side: int | None, channels: int | None) -> Tensor:
    """(files, channels, side, side). By default the side is the usual one, and grey stays grey."""
    some = files[:: max(1, len(files) // 25)]
    side = choose_side(side, side or statistics.median_low(min(_open(file).size) for file in some))
    pixels = np.empty((len(files), side, side, 3), np.uint8)

    def read(start: int) -> None:
        for place in range(start, min(start + 64, len(files))):
            image = _open(files[place], side)
            pixels[place] = np.asarray(ImageOps.fit(image, (side, side), Image.Resampling.BICUBIC))

    with ThreadPoolExecutor(torch.get_num_threads()) as pool:
        list(pool.map(read, range(0, len(files), 64)))
    if channels == 1 or (channels is None and (pixels == pixels[..., :1]).all()):
        grey = Image.fromarray(pixels.reshape(-1, side, 3)).convert("L")
        pixels = np.array(grey).reshape(-1, side, side, 1)
    return torch.from_numpy(pixels).permute(0, 3, 1, 2).contiguous()


def _open(file: Picture, side: int | None = None) -> Image.Image:
    """Upright RGB, with anything transparent laid on white."""
    try:
        with Image.open(file) as opened:
            # JPEG can decode at a fraction of its size, which is far quicker.
            opened.draft(None, (2 * side, 2 * side) if side else None)
            image = ImageOps.exif_transpose(opened)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = (
            "no such file"
            if isinstance(error, FileNotFoundError)
            else f"unreadable image ({error})"
        )
        raise InputError(f"{file}: {cause}") from None
    if image.mode.startswith("I"):  # Pillow would clip 16 bits, not scale them
        image = Image.fromarray((np.asarray(image) / 257).round().clip(0, 255).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return image.convert("RGB")
