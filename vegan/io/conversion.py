"""Turning a set's images into squares of 8-bit colour, so that what they show survives."""

import statistics
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from PIL import Image, ImageOps, ImageStat

BIT_DEPTHS = 8, 12, 16
MAX_CROPPED_ASPECT, NEARLY_WHITE = 2, 240


class Glimpse(NamedTuple):
    """What one image says of its set.

    Attributes:
        peak: Its largest value, if it has more than 8 bits.
        vanishes: Whether it has transparent parts, and would be all but white on white.
    """

    size: tuple[int, int]
    peak: int
    vanishes: bool

    @classmethod
    def of(cls, image: Image.Image) -> Self:
        peak = int(np.asarray(image).max()) if image.mode.startswith("I") else 0
        shown = Conversion().rgb(image) if image.has_transparency_data else None
        return cls(image.size, peak, shown is not None and np.asarray(shown).min() >= NEARLY_WHITE)


@dataclass(frozen=True)
class Conversion:
    """One for a whole set, so that its images stay comparable."""

    peak: int = 2**16 - 1
    background: str = "white"
    padded: bool = False

    @classmethod
    def suiting(cls, some: list[Glimpse]) -> Self:
        """Cameras put 12 bits in 16, icons are white, and a crop loses most of a long strip."""
        peak = max(each.peak for each in some)
        bits = next((bits for bits in BIT_DEPTHS if 0 < peak < 2**bits), 16)
        vanishing = 2 * sum(each.vanishes for each in some) > len(some)
        aspect = statistics.median(max(each.size) / min(each.size) for each in some)
        return cls(2**bits - 1, "black" if vanishing else "white", aspect > MAX_CROPPED_ASPECT)

    def square(self, image: Image.Image, side: int) -> Image.Image:
        image, resampling = self.rgb(image), Image.Resampling.BICUBIC
        if not self.padded:
            return ImageOps.fit(image, (side, side), resampling)
        return ImageOps.pad(image, (side, side), resampling, tuple(ImageStat.Stat(image).median))

    def rgb(self, image: Image.Image) -> Image.Image:
        if image.mode.startswith("I") or image.mode == "F":  # Pillow would clip, and not scale
            shares = np.asarray(image) / (1 if image.mode == "F" else self.peak)
            image = Image.fromarray((255 * shares.clip(0, 1)).round().astype(np.uint8))
        if image.has_transparency_data:
            ground = Image.new("RGBA", image.size, self.background)
            image = Image.alpha_composite(ground, image.convert("RGBA"))
        return image.convert("RGB")
