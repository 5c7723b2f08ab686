"""The largest table that is read. Each limit is checked before the memory that it guards is taken."""

from riskglass.errors import DataError

FILE_BYTES = 2_000_000_000
UNPACKED_BYTES = 1_000_000_000  # of a workbook or a Parquet file
ROWS = 5_000_000
COLUMNS = 20_000
CELLS = 200_000_000
SHEET_CELLS = 20_000_000  # a workbook's cells pass through Python objects
LINE_BYTES = 4_000_000
LEVELS = 1_000
CLASSES = 50


def check_limit(found: int, limit: int, what: str, remedy: str = "Keep only the rows and columns needed.") -> None:
    if found > limit:
        raise DataError(f"The table is too large: it has {found:,} {what}, and the limit is {limit:,}. {remedy}")


def check_shape(rows: int, columns: int) -> None:
    check_limit(columns, COLUMNS, "columns")
    check_limit(rows, ROWS, "rows")
    check_limit(rows * columns, CELLS, "cells")
