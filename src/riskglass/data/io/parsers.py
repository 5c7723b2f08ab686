"""The calls into calamine and ReadStat. They run through `parse_apart`, so this file imports little."""

import io
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

from riskglass.data.io import limits
from riskglass.errors import DataError

_SHEET_REMEDY = "Delete any stray cell far from the table, or save the sheet as CSV."
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"

Span = tuple[tuple[int, int], tuple[int, int]]  # ((top, left), (bottom, right))


class Sheet(NamedTuple):
    """Blank cells are None."""

    rows: list[list[Any]]
    merged: list[Span]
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
    spans = _open_document_spans(path) if is_open_document else {}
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
        merged = spans.get(about.name, []) if is_open_document else sheet.merged_cell_ranges or []
        sheets[about.name] = Sheet(rows, merged, about.visible != calamine.SheetVisibleEnum.Visible)
    return sheets


def _open_document_spans(path: Path) -> dict[str, list[Span]]:
    """The cells of each sheet that are merged over rows, which calamine does not give for this format."""
    from xml.etree.ElementTree import iterparse

    with zipfile.ZipFile(path) as archive:
        content = archive.read("content.xml")
    if b"number-rows-spanned" not in content:
        return {}
    by_sheet: dict[str, list[Span]] = {}
    spans: list[Span] = []
    top = 0
    for _, element in iterparse(io.BytesIO(content)):
        if element.tag == _TABLE + "table":
            by_sheet[element.get(_TABLE + "name", "")], spans, top = spans, [], 0
        elif element.tag == _TABLE + "table-row":
            left = 0
            for cell in element:
                if (height := _times(cell, "rows-spanned")) > 1:
                    spans.append(((top, left), (top + height - 1, left + _times(cell, "columns-spanned") - 1)))
                left += _times(cell, "columns-repeated")
            top += _times(element, "rows-repeated")
            element.clear()
    return by_sheet


def _times(element: Any, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))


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
