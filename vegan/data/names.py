"""Column names as a config holds them."""

from collections.abc import Mapping, Sequence

Names = str | Sequence[str | int] | None
Codes = str | int | float | Sequence[str | int | float] | None
Periods = Mapping[str | int, float] | None


def as_names(names: Names | Codes) -> list[str]:
    """
    >>> as_names(["temp", 2020]), as_names("temp"), as_names(None)
    (['temp', '2020'], ['temp'], [])
    """
    listed = [names] if isinstance(names, str | int | float) else names or []
    return list(dict.fromkeys(str(name) for name in listed))


def as_periods(periods: Periods) -> dict[str, float]:
    return {str(name): period for name, period in (periods or {}).items()}
