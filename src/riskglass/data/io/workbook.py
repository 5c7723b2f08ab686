"""Excel and OpenDocument workbooks."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from riskglass.data.io.cells import Cells, column_of, spell_cell
from riskglass.data.io.header import HEAD_ROWS, Header, find_header
from riskglass.data.io.isolation import parse_apart
from riskglass.data.io.parsers import Sheet, parse_workbook
from riskglass.data.io.stray_rows import without_stray_rows
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import find_name, listing, quote
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy


def read_workbook(path: Path, settings: ReadSettings, wanted: Collection[str]) -> Cells:
    sheets = parse_apart(parse_workbook, path)
    if not sheets:
        raise DataError("The workbook is empty. It needs a row of column names and a row for each patient.")
    name = _choose_sheet(sheets, settings, wanted)
    sheet = sheets[name]
    header = _header(sheet, settings, wanted)
    findings = [*header.findings, *_fill_merged_cells(sheet, header.end)]
    if len(sheets) > 1:
        others = listing(other for other in sheets if other != name)
        advice = Advice("To read another, give ", Remedy("data.sheet"), ".")
        findings.insert(0, Finding("sheet", "note", f"Read the sheet {quote(name)}, and not {others}." + advice))
    body = sheet.rows[header.end :]
    columns = [column_of("", [row[place] for row in body]) for place in range(len(sheet.rows[0]))]
    cells = replace(header.over(columns), findings=tuple(findings), sheet=name)
    return without_stray_rows(cells, settings.last_row)


def _header(sheet: Sheet, settings: ReadSettings, wanted: Collection[str]) -> Header:
    head = sheet.rows[: HEAD_ROWS + (settings.header or 0)]
    return find_header([[spell_cell(cell) for cell in row] for row in head], settings, wanted)


def _choose_sheet(sheets: dict[str, Sheet], settings: ReadSettings, wanted: Collection[str]) -> str:
    """The one sheet that has the most wanted columns. With none wanted or none found, the largest."""
    if settings.sheet is not None:
        return find_name(settings.sheet, sheets, noun="sheet", key="sheet")
    if len(sheets) == 1:
        return next(iter(sheets))
    headers = {name: _table_header(sheet, settings, wanted) for name, sheet in sheets.items()}
    merits = {name: (headers[name].matches(wanted), not sheet.is_hidden) for name, sheet in sheets.items()}
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    if len(best) > 1 and merits[best[0]][0]:
        raise DataError(
            f"The sheets {listing(best)} each have the columns that are needed."
            + Advice("Say which to read, as in ", Remedy("data.sheet", best[-1]), "."),
            setting="sheet",
        )
    return max(best, key=lambda name: len(sheets[name].rows) * len(set(headers[name].names)))


def _table_header(sheet: Sheet, settings: ReadSettings, wanted: Collection[str]) -> Header:
    """The header, or an empty one for a cover note, which may mention a name but has next to no rows or names."""
    with suppress(DataError):  # the settings may describe another sheet
        header = _header(sheet, settings, wanted)
        if len(sheet.rows) > header.end and sum(map(bool, header.names)) > 1:
            return header
    return Header([""], [], 0)


def _fill_merged_cells(sheet: Sheet, first_row: int) -> list[Finding]:
    """A cell merged downwards, such as a patient's code beside their visits, belongs to every row that it spans."""
    spans = [
        (top, bottom, left)
        for (top, left), (bottom, right) in sheet.merged
        if first_row <= top < min(bottom, len(sheet.rows)) and left == right < len(sheet.rows[0])
    ]
    for top, bottom, left in spans:
        for row in sheet.rows[top + 1 : bottom + 1]:
            row[left] = sheet.rows[top][left]
    message = "Cells that are merged over several rows were read as belonging to each of them."
    return [Finding("merged-cells", "note", message)] if spans else []
