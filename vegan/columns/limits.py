"""Sizes past which a table is refused, before the work of reading or training starts."""

from vegan.errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_CELLS = 50_000_000, 5000, 1_000_000_000
MAX_FILE_BYTES = 16 * 2**30
MAX_CATEGORIES = 1000


def check_size(rows: int = 0, columns: int = 0, file_bytes: int = 0) -> None:
    sizes = {
        "bytes": (file_bytes, MAX_FILE_BYTES),
        "rows": (rows, MAX_ROWS),
        "columns": (columns, MAX_COLUMNS),
        "cells": (rows * columns, MAX_CELLS),
    }
    for unit, (size, limit) in sizes.items():
        if size > limit:
            raise InputError(f"has {size:,} {unit}, and the limit is {limit:,}; use a part of it")
