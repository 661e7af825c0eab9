"""Which values a column of numbers can take: its grid, its limits and its spikes."""

import math
from typing import Any

import numpy as np

from vegan.maths.knots import FREQUENT

MAX_DECIMALS, MAX_FREQUENT = 9, 512
# A pattern counts once chance would give it less than once in e^SURE columns.
SURE = 7
HEAPS = [multiple * 10**power for power in range(9) for multiple in (5, 10)]
SCALE_POINTS = 12  # a column with no more values is a rating scale, whose ends are limits


class Support:
    """
    Args:
        single: Whether the values were float32, which holds decimals less exactly.
    """

    def __init__(self, sample: np.ndarray, single: bool = False) -> None:
        self.values, self.counts = np.unique(sample, return_counts=True)
        self.decimals = _decimals(self.values, 2e-7 if single else 1e-14)
        self.step, self.offset = self._grid()

    @property
    def frequent(self) -> np.ndarray:
        common = np.sort(np.argsort(-self.counts, kind="stable")[:MAX_FREQUENT])
        return self.values[common][self.counts[common] >= FREQUENT]

    def fields(self) -> dict[str, Any]:
        """Those of a `Number`."""
        return self.limits() | {
            "low": _rounded_down(self.values, self.counts),
            "high": -_rounded_down(-self.values[::-1], self.counts[::-1]) + 0.0,
            "decimals": self.decimals,
            "step": self.step,
            "offset": self.offset,
            "heaps": self._heaps(),
            "distinct": len(self.values),
            "spike": self._spike(),
        }

    def limits(self, trending: bool = False) -> dict[str, float | None]:
        """A column that is `trending` with a label stops short only because the label does."""
        trending = trending and len(self.values) > SCALE_POINTS
        floor = self._floor(self.values, self.counts, self.offset, trending)
        top = self._floor(-self.values[::-1], self.counts[::-1], -self.offset, trending)
        ceiling = self._natural_ceiling(trending) if top is None else -top + 0.0
        return {"floor": floor, "ceiling": ceiling}

    def _grid(self) -> tuple[int, int]:
        """Multiples of 500, or prices that end in 99."""
        if self.decimals is None or len(self.values) == 1:
            return 1, 0
        whole = (self.values * 10**self.decimals).round().astype(np.int64)
        step = int(np.gcd.reduce(np.diff(whole)))
        sure = (len(whole) - 2) * math.log(step) > SURE or self.counts.min() >= FREQUENT
        if not sure:
            step = int(np.gcd.reduce(whole))
            step = step if (len(whole) - 1) * math.log(step) > SURE else 1
        return step, int(whole[0] % step)

    def _heaps(self) -> list[list[float]]:
        """Where a share s is rounded further, s + (1 − s)/ratio fall on the coarser grid."""
        if self.decimals is None or self.offset:
            return []
        rare = self.counts < FREQUENT
        steps = (
            (self.values[rare] * 10**self.decimals / self.step).round().repeat(self.counts[rare])
        )
        heaps: list[list[float]] = []
        finer, total = 1, len(steps)
        for multiple in HEAPS:
            on, ratio = steps % multiple == 0, multiple / finer
            chance = len(steps) / ratio
            wide = len(steps) and np.std(steps) > 2 * multiple
            if wide and on.sum() > chance + 4 * chance**0.5 + FREQUENT:
                rounded = (on.sum() - chance) / (1 - 1 / ratio)
                heaps.append(
                    [multiple, min(float(rounded / total), heaps[-1][1] if heaps else 1.0)]
                )
                steps, finer = steps[on], multiple
        return heaps

    def _floor(
        self, values: np.ndarray, counts: np.ndarray, offset: int, trending: bool
    ) -> float | None:
        """A column keeps its sign, and has 0 only if it had it."""
        least = float(values[0])
        if _is_limit(counts, trending):
            return least
        if least <= 0:
            return 0.0 if least == 0 else None
        if self.decimals is None:
            return 10.0 ** math.floor(math.log10(least) - 1)
        return (offset % self.step or self.step) / 10**self.decimals

    def _natural_ceiling(self, trending: bool) -> float | None:
        if self.values[0] < 0 or self.offset:
            return None
        high = self.values[-1]
        return 1.0 if 0.9 <= high <= 1 else 100.0 if 97 <= high <= 100 and not trending else None

    def _spike(self) -> float:
        if len(self.counts) == 1:
            return 0.0
        padded = np.pad(self.counts, 1, mode="reflect")
        around = (padded[:-2] + padded[2:]) / 2
        least = max(FREQUENT, 0.02 * self.counts.sum())
        spikes = self.counts > np.maximum(least, 3 * around + 4 * around**0.5)
        return float(self.counts[spikes].max(initial=0) / self.counts.sum())


def _decimals(values: np.ndarray, precision: float) -> int | None:
    def have(values: np.ndarray, decimals: int) -> bool:
        scaled = values * 10**decimals
        return bool((np.abs(scaled - scaled.round()) <= precision * np.abs(scaled)).all())

    largest = np.abs(values).max()
    if (values % 1 == 0).all():
        return 0 if largest < 2**63 else None
    for decimals in range(1, MAX_DECIMALS + 1):
        if largest * 10**decimals * precision > 0.1:  # any float would pass
            break
        if have(values[:100], decimals) and have(values, decimals):
            return decimals
    return None


def _rounded_down(values: np.ndarray, counts: np.ndarray) -> float:
    """The first value if it is frequent, and otherwise a round number below it."""
    if counts[0] >= FREQUENT or len(values) == 1:
        return float(values[0])
    scale = 10.0 ** (1 - math.floor(math.log10(values[-1] - values[0])))
    return math.floor(values[0] * scale) / scale


def _is_limit(counts: np.ndarray, trending: bool) -> bool:
    """Whether rows pile up at an extreme, as at five stars, or stop short there, as days do at 31.

    `counts` starts from that extreme.
    """
    if len(counts) <= 2 or counts[0] < FREQUENT:
        return len(counts) <= 2
    share = counts[0] / counts.sum()
    short = share >= 0.05 or 2.5 * counts[0] >= (counts**2).sum() / counts.sum()
    return bool((share >= 0.01 and counts[0] > 2 * counts[1]) or (short and not trending))
