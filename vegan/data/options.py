"""Options that data modules share: column names as a config holds them, and how files are read."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from vegan.columns.times import DateOrder
from vegan.data.vicinal import VicinalDataModule
from vegan.io.tables import Form

Names = str | Sequence[str | int] | None
Codes = str | int | float | Sequence[str | int | float] | None
Periods = Mapping[str | int, float] | None


class FileDataModule(VicinalDataModule):
    """A data module that reads a table or a list. These options settle what a file leaves open.

    Args:
        date_order: How dates such as 01/02/2024 are written, if no row settles it.
        decimal: The decimal mark, if no cell settles it. The other mark may then group thousands.
        encoding: A text file's code page, such as cp1251.
        sheet: A workbook's sheet, if several may hold the table.
    """

    def __init__(
        self,
        date_order: DateOrder = None,
        decimal: Literal["point", "comma"] | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        **options: Any,
    ) -> None:
        super().__init__(**options)
        self.date_order, self.form = date_order, Form(encoding, decimal, sheet)


def as_names(names: Names | Codes) -> list[str]:
    """
    >>> as_names(["temp", 2020]), as_names("temp"), as_names(None)
    (['temp', '2020'], ['temp'], [])
    """
    listed = [names] if isinstance(names, str | int | float) else names or []
    return list(dict.fromkeys(str(name) for name in listed))


def as_periods(periods: Periods) -> dict[str, float]:
    return {str(name): period for name, period in (periods or {}).items()}
