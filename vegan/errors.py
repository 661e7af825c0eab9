"""The errors that a user can act on, and the wording they share."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """Bad data or options. The commands print it as one line, without a traceback."""


@contextmanager
def blame(source: object) -> Iterator[None]:
    """Put the name of a file or a column before any `InputError` raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def suggest(name: object, known: Iterable[object]) -> str:
    """The nearest known name, or else the first few.

    >>> suggest("tmep", ["temp", "load"])
    "did you mean 'temp'?"
    """
    names = {str(each).casefold(): each for each in known}
    if nearest := difflib.get_close_matches(str(name).casefold(), names, n=1):
        return f"did you mean {names[nearest[0]]!r}?"
    shown = ", ".join(repr(each) for each in list(names.values())[:8])
    return f"choose from {shown}" + (", ..." if len(names) > 8 else "")
