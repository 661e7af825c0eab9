"""Which values a column of numbers can take: its grid, its limits and its spikes."""

import math
from typing import Any

import numpy as np

from vegan.maths.knots import FREQUENT

MAX_DECIMALS, MAX_FREQUENT = 9, 256
# A pattern counts once chance would give it less than once in e^SURE columns.
SURE = 7
HEAPS = 5, 10, 50, 100, 500, 1000, 5000, 10_000, 100_000
# Shares and percentages that come this near to their natural ceiling stay below it.
CEILINGS = {1.0: 0.9, 100.0: 97.0}


class Support:
    """
    Args:
        single: Whether the values were float32, which holds decimals less exactly.
    """

    def __init__(self, sample: np.ndarray, single: bool = False) -> None:
        self.values, self.counts = np.unique(sample, return_counts=True)
        self.decimals = _decimals(self.values, 2e-7 if single else 1e-14)
        self.step, self.offset = self._grid()

    def fields(self) -> dict[str, Any]:
        """Those of a `Number`."""
        common = np.sort(np.argsort(-self.counts, kind="stable")[:MAX_FREQUENT])
        frequent = self.values[common][self.counts[common] >= FREQUENT]
        if self.decimals is not None:
            frequent = frequent[
                frequent != (frequent * 10**self.decimals).round() / 10**self.decimals
            ]
        low, floor = self._lower_end(self.values, self.counts, self.offset)
        high, ceiling = self._lower_end(-self.values[::-1], self.counts[::-1], -self.offset)
        ceiling = self._natural_ceiling() if ceiling is None else -ceiling + 0.0
        return {
            "low": low,
            "high": -high + 0.0,
            "floor": floor,
            "ceiling": ceiling,
            "decimals": self.decimals,
            "step": self.step,
            "offset": self.offset,
            "heaps": self._heaps(),
            "frequent": frequent.tolist(),
            "distinct": len(self.values),
            "spiky": self._has_spike(),
        }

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

    def _lower_end(
        self, values: np.ndarray, counts: np.ndarray, offset: int
    ) -> tuple[float, float | None]:
        """The end of the range, and the limit. A column keeps its sign, and 0 only if it has it."""
        low = least = float(values[0])
        if counts[0] < FREQUENT and len(values) > 1:
            digits = 1 - math.floor(math.log10(values[-1] - least))
            low = math.floor(least * 10.0**digits) / 10.0**digits
        if _is_limit(counts):
            return low, least
        if least <= 0:
            return low, 0.0 if least == 0 else None
        if self.decimals is None:
            return low, 10.0 ** math.floor(math.log10(least) - 1)
        return low, (offset % self.step or self.step) / 10**self.decimals

    def _natural_ceiling(self) -> float | None:
        high = self.values[-1]
        near = [top for top, start in CEILINGS.items() if start <= high <= top]
        return near[0] if near and self.values[0] >= 0 and not self.offset else None

    def _has_spike(self) -> bool:
        if len(self.counts) == 1:
            return False
        padded = np.pad(self.counts, 1, mode="reflect")
        around = (padded[:-2] + padded[2:]) / 2
        least = max(FREQUENT, 0.02 * self.counts.sum())
        return bool((self.counts > np.maximum(least, 3 * around + 4 * around**0.5)).any())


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


def _is_limit(counts: np.ndarray) -> bool:
    """Whether rows pile up at an extreme, as at five stars, or stop short there, as days do at 31.

    `counts` starts from that extreme.
    """
    if len(counts) <= 2 or counts[0] < FREQUENT:
        return len(counts) <= 2
    share = counts[0] / counts.sum()
    piled = share >= 0.05 or (share >= 0.01 and counts[0] > 2 * counts[1])
    return bool(piled or 2.5 * counts[0] >= (counts**2).sum() / counts.sum())
