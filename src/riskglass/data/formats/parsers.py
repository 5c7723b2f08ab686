"""The calls into calamine and ReadStat. They run through `parse_apart`, so this file imports little."""

import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from riskglass.data import limits
from riskglass.errors import DataError

_SHEET_REMEDY = "Delete any stray cell far from the table, or save the sheet as CSV."


class Sheet(NamedTuple):
    """Blank cells are None. A merged range is ((top, left), (bottom, right))."""

    rows: list[list[Any]]
    merged: list[tuple[tuple[int, int], tuple[int, int]]]
    is_hidden: bool


def parse_workbook(path: Path) -> dict[str, Sheet]:
    import python_calamine as calamine

    is_open_document = False
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            is_open_document = "content.xml" in archive.namelist()
        limits.check_limit(unpacked, limits.UNPACKED_BYTES, "bytes when unpacked", "Save the sheet as CSV.")
    try:
        with path.open("rb") as stream:
            book = calamine.CalamineWorkbook.from_filelike(stream)
    except calamine.PasswordError:
        raise DataError("The workbook is protected by a password. Save a copy without one.") from None
    sheets, n_cells = {}, 0
    for about in book.sheets_metadata:
        if about.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=not is_open_document)
        if sheet.end is None:
            continue
        limits.check_limit(sheet.end[1] + 1, limits.COLUMNS, "columns")
        n_cells += (sheet.end[0] + 1) * (sheet.end[1] + 1)
        limits.check_limit(n_cells, limits.SHEET_CELLS, "cells in its sheets", _SHEET_REMEDY)
        rows = [
            [cell.value if type(cell) is calamine.CellError else cell for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        ]
        merged = [] if is_open_document else sheet.merged_cell_ranges or []
        sheets[about.name] = Sheet(rows, merged, about.visible != calamine.SheetVisibleEnum.Visible)
    return sheets


def parse_statistics_file(
    path: Path, format_name: str, encoding: str | None, catalog: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns, with the declared missing values still in them, and ReadStat's metadata."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{format_name}")
    options: dict[str, Any] = {"output_format": "dict"}
    if format_name != "por":
        options["encoding"] = encoding
    if format_name in ("sav", "dta", "sas7bdat"):
        options["user_missing"] = True
    about = read(path, metadataonly=True, **options)[1]
    limits.check_shape(about.number_rows or 0, about.number_columns)
    # Not every format states its rows.
    most_rows = min(limits.ROWS, limits.CELLS // max(about.number_columns, 1))
    columns, about = read(path, row_limit=0 if about.number_rows else most_rows + 1, **options)
    limits.check_shape(about.number_rows or 0, about.number_columns)
    if catalog:
        formats = pyreadstat.read_sas7bcat(catalog, encoding=encoding, output_format="dict")[1].value_labels
        about.variable_value_labels = {name: formats.get(used, {}) for name, used in about.variable_to_label.items()}
    return columns, vars(about)
