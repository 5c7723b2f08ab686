"""The calls into calamine and ReadStat. They run through `parse_apart`, so this file imports little."""

import re
import zipfile
from pathlib import Path
from typing import Any

from riskglass.data.io import limits
from riskglass.data.io.sheet_xml import Sheet, complete_excel_sheets, complete_open_document_sheets
from riskglass.errors import DataError

_SHEET_REMEDY = "Delete any stray cell far from the table, or save the sheet as CSV."
_CALAMINE_LIMIT = re.compile(r"Cell limit exceeded \((\d+) cells")
# The name of an encrypted xlsx's one stream, or an xls's FILEPASS record, which follows the record that opens the book.
_ENCRYPTED = re.compile(
    "EncryptedPackage".encode("utf-16-le") + rb"|\x09\x08\x10\x00\x00\x06\x05\x00.{12}(\x86\x00{3})?\x2f\x00", re.DOTALL
)
_MANIFEST = "META-INF/manifest.xml"


def parse_workbook(path: Path) -> dict[str, Sheet]:
    if not _starts_as_zip(path):
        _refuse_password(bool(_ENCRYPTED.search(path.read_bytes())))
        return _sheets(path, has_merged_cells=True)
    with zipfile.ZipFile(path) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
        limits.check_limit(unpacked, limits.UNPACKED_BYTES, "bytes when unpacked", "Save the sheet as CSV.")
        members = archive.namelist()
        _refuse_password(_MANIFEST in members and b"encryption-data" in archive.read(_MANIFEST))
        is_open_document = "content.xml" in members
        sheets = _sheets(path, has_merged_cells=not is_open_document)
        complete = complete_open_document_sheets if is_open_document else complete_excel_sheets
        complete(archive, sheets)
    return sheets


def _starts_as_zip(path: Path) -> bool:
    """`zipfile.is_zipfile` would also say so of an xls file that holds its theme as a zip."""
    with path.open("rb") as stream:
        return stream.read(2) == b"PK"


def _refuse_password(is_encrypted: bool) -> None:
    """calamine tells of a password only if it is told the format by the file's suffix."""
    if is_encrypted:
        raise DataError("The workbook is protected by a password. Save a copy without one.")


def _sheets(path: Path, has_merged_cells: bool) -> dict[str, Sheet]:
    import python_calamine as calamine

    with path.open("rb") as stream:
        book = calamine.CalamineWorkbook.from_filelike(stream)
    sheets, n_cells = {}, 0
    for about in book.sheets_metadata:
        if about.typ != calamine.SheetTypeEnum.WorkSheet:
            continue
        try:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=has_merged_cells)
        except calamine.CalamineError as error:
            if match := _CALAMINE_LIMIT.search(str(error)):  # its own limit is higher than ours
                _check_cells(n_cells + int(match[1]))
            raise
        if sheet.end is None:
            continue
        limits.check_limit(sheet.end[1] + 1, limits.COLUMNS, "columns")
        n_cells += (sheet.end[0] + 1) * (sheet.end[1] + 1)
        _check_cells(n_cells)
        rows = [
            [cell.value if type(cell) is calamine.CellError else cell for cell in row]
            for row in sheet.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
        ]
        merged = sheet.merged_cell_ranges if has_merged_cells else None
        sheets[about.name] = Sheet(rows, list(merged or ()), about.visible != calamine.SheetVisibleEnum.Visible)
    return sheets


def _check_cells(n_cells: int) -> None:
    limits.check_limit(n_cells, limits.SHEET_CELLS, "cells in its sheets", _SHEET_REMEDY)


def parse_statistics_file(
    path: Path, format_name: str, encoding: str | None, catalog: str | None
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The columns, with dates as numbers and the declared missing values still in them, and ReadStat's metadata."""
    import pyreadstat

    read = getattr(pyreadstat, f"read_{format_name}")
    options: dict[str, Any] = {"output_format": "dict", "disable_datetime_conversion": True}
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
