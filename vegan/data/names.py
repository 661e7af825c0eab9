"""Column names as users type them."""

from collections.abc import Mapping, Sequence

import yaml

from vegan.errors import InputError

Names = str | Sequence[str | int] | None
Periods = str | Mapping[str | int, float] | None


def as_names(names: Names) -> list[str]:
    """One name, a list, or a list in YAML, where every item stays text.

    >>> as_names("[temp, 2020, no]"), as_names("temp"), as_names(None)
    (['temp', '2020', 'no'], ['temp'], [])
    """
    if isinstance(names, str):
        names = (
            _parse(names, "[a, b]") if names.startswith("[") and names.endswith("]") else [names]
        )
    return list(dict.fromkeys(str(name) for name in names or ()))


def as_periods(periods: Periods) -> dict[str, float]:
    parsed = _parse(periods, "{hour: 24}") if isinstance(periods, str) else periods or {}
    try:
        return {str(name): float(period) for name, period in parsed.items()}
    except (AttributeError, TypeError, ValueError):
        raise InputError(f"periods are written like '{{hour: 24}}', not {periods!r}") from None


def _parse(text: str, example: str) -> dict:
    try:
        return yaml.load(text, yaml.BaseLoader)
    except yaml.YAMLError:
        raise InputError(f"cannot read {text!r} as {example}; put odd names in quotes") from None
