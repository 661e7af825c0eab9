"""A column of numbers, with its grid, its limits and its frequent values."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from vegan.columns.cells import MISSING, NUMBER, first_row, refuse_missing
from vegan.columns.support import Support
from vegan.errors import InputError
from vegan.maths.knots import count_below

MAX_MAGNITUDE = 1e150  # its square is still a float
# A standard deviation of this many typical deviations marks heavy tails; a normal law has 1.5.
HEAVY, POWER = 10, 5


@dataclass(frozen=True)
class Number:
    """A real or whole number, standardised.

    Attributes:
        low, high: The range seen in training, rounded outwards unless its ends are frequent.
        floor, ceiling: Limits that no draw passes, if any.
        decimals: How many every value has, if there is such a number.
        step, offset: Every value is `offset` plus a multiple of `step`, in the last decimal.
        median, unit: For a heavy-tailed column, where and on what scale its tails are pulled in.
        fine: Whether the grid is finer than a float32 coordinate can tell.
        heaps: Rising multiples of `step` to which people round, each with the share of the rare
            values that were rounded that far or further.
        frequent: The frequent values that would not otherwise come back exactly.
        distinct: How many different values there were.
        spike: The largest share of a value that is far more common than its neighbours.
        missing: Whether some rows lack a value.
    """

    name: str
    dtype: str
    center: float
    scale: float
    low: float
    high: float
    floor: float | None = None
    ceiling: float | None = None
    decimals: int | None = None
    step: int = 1
    offset: int = 0
    median: float = 0.0
    unit: float | None = None
    fine: bool = False
    heaps: list[list[float]] = field(default_factory=list)
    frequent: list[float] = field(default_factory=list)
    distinct: int = 2**31
    spike: float = 0.0
    missing: bool = False
    width: ClassVar[int] = 1

    @classmethod
    def fit(cls, name: str, column: pd.Series, **fields: Any) -> Self:
        values = read_numbers(column)
        support = Support(values, single=str(column.dtype).lower().startswith("float32"))
        whole = pd.api.types.infer_dtype(column) == "integer"
        dtype = str(column.dtype) if column.dtype != "object" else "Int64" if whole else "float64"
        dtype = str(column.dtype.subtype) if isinstance(column.dtype, pd.SparseDtype) else dtype
        fields = support.fields() | {"dtype": dtype} | fields
        return cls(name, center=0, scale=1, **fields)._scaled(values, support)

    def refitted(self, values: np.ndarray, rows: np.ndarray, trending: bool) -> Self:
        """With the scaler and the limits of the masked `rows`. The others can only loosen a limit.

        Args:
            trending: Whether it follows a label, so that where it stops short is no limit.
        """
        present = ~np.isnan(values)
        own = values[present & rows]
        if not trending and len(own) in (0, present.sum()):
            return self
        own = own if len(own) else values[present]
        every, some = (
            Support(each, "float32" in self.dtype.lower()) for each in (values[present], own)
        )
        limits: dict[str, Any] = every.limits(trending)
        for (name, limit), looser in zip(some.limits(trending).items(), (min, max), strict=True):
            both: list = [limit, limits[name]]
            limits[name] = None if None in both else looser(both)
        return replace(self, **limits)._scaled(own, every)

    def _scaled(self, values: np.ndarray, support: Support) -> Self:
        median, unit = _tails(values)
        tamed = power_transform((values - median) / unit, 1 / POWER) if unit else values
        scale = float(tamed.std()) if np.ptp(values) else abs(float(values[0])) or 1.0
        scaler: dict[str, Any] = {"center": float(tamed.mean()), "median": median, "unit": unit}
        fine = support.step / 10 ** (support.decimals or 0) < 1e-6 * scale
        number = replace(self, scale=scale, fine=fine, frequent=[], **scaler)
        frequent = torch.from_numpy(support.frequent)
        back = number.from_slice(number.coordinate(frequent).float()[:, None])
        return replace(number, frequent=frequent[back != frequent].tolist())

    @property
    def spacing(self) -> float:
        """The distance between neighbouring values of the grid, or 0 if there is none."""
        return 0.0 if self.decimals is None else self.step / 10**self.decimals

    def read(self, column: pd.Series) -> np.ndarray:
        return read_numbers(column)

    def coordinate(self, value: Any) -> Any:
        if self.unit is not None:
            value = power_transform((value - self.median) / self.unit, 1 / POWER)
        return (value - self.center) / self.scale

    def value(self, coordinate: Any) -> Any:
        tamed = coordinate * self.scale + self.center
        if self.unit is None:
            return tamed
        return power_transform(tamed, POWER) * self.unit + self.median

    def decode(self, coordinates: np.ndarray) -> Any:
        return self.typed(self.from_slice(torch.from_numpy(coordinates)[:, None]).numpy())

    def to_slice(self, coordinates: Tensor) -> Tensor:
        return coordinates[:, None]

    def from_slice(self, part: Tensor) -> Tensor:
        coordinates = part[:, 0]
        values = self.value(coordinates.double())
        values = self._heaped(values, coordinates) if self.heaps else self.rounded(values)
        # Compared as encoded, so that a frequent value or a limit comes back exactly.
        if self.frequent:
            known = self.coordinate(exact := precise(self.frequent)).float()
            places = count_below(known, coordinates).clamp(max=len(self.frequent) - 1)
            values = torch.where(known[places] == coordinates, exact[places], values)
        for limit, passed in ((self.floor, torch.le), (self.ceiling, torch.ge)):
            if limit is not None:
                beyond = passed(coordinates, self.coordinate(precise(limit)).float())
                values = torch.where(
                    beyond | passed(values, precise(limit)), precise(limit), values
                )
        return values

    def _heaped(self, values: Tensor, coordinates: Tensor) -> Tensor:
        """A value on the grid stays. What rounding takes from any other decides how round it is."""
        result = nearest = self.rounded(values)
        luck = 2 * (values - nearest).abs() / self.spacing
        free = (self.coordinate(nearest).float() != coordinates) | self.fine
        for steps, share in self.heaps:
            scale, size = precise([10 ** (self.decimals or 0), steps * self.step])
            rounder = (values * scale / size).round() * size / scale + 0.0
            result = torch.where(free & (luck < share), rounder, result)
        return result

    def rounded(self, values: Tensor) -> Tensor:
        if self.decimals is None:
            return values
        scale, step, offset = precise([10**self.decimals, self.step, self.offset])
        # Adding the offset also turns −0 into 0.
        return (((values * scale - offset) / step).round() * step + offset) / scale

    def within_limits(self, values: Tensor) -> Tensor:
        floor = -math.inf if self.floor is None else self.floor
        ceiling = math.inf if self.ceiling is None else self.ceiling
        return ~((values < precise(floor)) | (values > precise(ceiling)))

    def typed(self, values: np.ndarray) -> Any:
        dtype = pd.api.types.pandas_dtype(self.dtype)
        if pd.api.types.is_integer_dtype(dtype):
            limits = np.iinfo(getattr(dtype, "numpy_dtype", dtype))
            values = values.round().clip(limits.min, np.nextafter(float(limits.max + 1), 0) // 1)
        return pd.Series(values).astype(dtype).array


def precise(numbers: Any) -> Tensor:
    """The ONNX exporter would round a plain float to float32."""
    return torch.as_tensor(numbers, dtype=torch.float64)


def holds_whole_numbers(column: pd.Series) -> bool:
    real = pd.api.types.is_any_real_numeric_dtype(column)
    return real and bool((column.to_numpy(np.float64) == column.to_numpy(np.float64).round()).all())


def power_transform(x: Any, power: float) -> Any:
    """sign(x)·((1 + |x|)^power − 1), for numbers, arrays or tensors. 1/power undoes it.

    >>> power_transform(-3, 0.5), power_transform(-1, 2)
    (-1.0, -3)
    """
    return ((x > 0) * 2 - 1) * ((1 + abs(x)) ** power - 1)


def _tails(values: np.ndarray) -> tuple[float, float | None]:
    """Standardised as it is, a heavy-tailed column would have all its usual values at one point."""
    median = float(np.median(values))
    deviations = np.abs(values[values != median] - median)
    unit = float(np.median(deviations)) if len(deviations) else math.inf
    if values.std() <= HEAVY * unit:
        return 0.0, None
    digits = 2 - math.floor(math.log10(unit))  # the median itself may be a rare value
    return round(median, digits), round(unit, digits)


def read_numbers(column: pd.Series) -> np.ndarray:
    if not pd.api.types.is_numeric_dtype(column):
        text = column.astype("str")
        text = text.mask(text.str.lower().isin(MISSING))
        odd = text[text.notna() & ~text.str.fullmatch(NUMBER)]
        if len(odd):
            raise InputError(f"{first_row(odd)} has the text {odd.iloc[0]!r}, not a number")
        column = text.astype("float64")
    refuse_missing(column)
    values = column.to_numpy(np.float64)
    if (huge := np.abs(values) > MAX_MAGNITUDE).any():
        raise InputError(f"{first_row(column[huge])} is infinite, or beyond {MAX_MAGNITUDE:g}")
    return values
