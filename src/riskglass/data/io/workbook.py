"""Excel and OpenDocument workbooks."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from riskglass.data.io.cells import Cells, column_of, hours_findings, spell_cell, with_hours
from riskglass.data.io.header import HEAD_ROWS, Header, find_header
from riskglass.data.io.isolation import parse_apart
from riskglass.data.io.parsers import parse_workbook
from riskglass.data.io.sheet_xml import Sheet
from riskglass.data.io.stray_rows import without_stray_rows
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import count, find_name, join, listing, quote
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy
from riskglass.questions import Answer, Question


def read_workbook(path: Path, settings: ReadSettings, wanted: Collection[str]) -> Cells:
    sheets = parse_apart(parse_workbook, path)
    if not sheets:
        raise DataError("The workbook is empty. It needs a row of column names and a row for each patient.")
    name, questions = _choose_sheet(sheets, settings, wanted)
    sheet = sheets[name]
    header = _header(sheet, settings, wanted)
    findings = [*header.findings, *_fill_merged_cells(sheet, header.end)]
    if len(sheets) > 1:
        others = listing(other for other in sheets if other != name)
        advice = Advice("To read another, give ", Remedy("data.sheet"), ".")
        findings.insert(0, Finding("sheet", "note", f"Read the sheet {quote(name)}, and not {others}." + advice))
    body = sheet.rows[header.end :]
    columns, durations = [], []
    for place in range(len(sheet.rows[0])):
        values = [row[place] for row in body]
        if hours := with_hours(values):
            values = hours
            durations.append(header.name_at(place))
        columns.append(column_of("", values))
    cells = replace(header.over(columns), findings=(*findings, *hours_findings(durations)), sheet=name)
    cells = without_stray_rows(replace(cells, questions=questions + cells.questions), settings.last_row, wanted)
    return cells.noting(*_hidden_cells(sheet, header, cells))


def _hidden_cells(sheet: Sheet, header: Header, cells: Cells) -> list[Finding]:
    """A filter that was left on is no word on who is in the study, so what is hidden is read like the rest."""
    n_rows = int(np.isin(cells.row_numbers - 1, sheet.hidden_rows).sum())
    names = [name for name in map(header.name_at, sheet.hidden_columns) if name in cells.names]
    hidden = [count(n_rows, "row")] if n_rows else []
    if names:
        hidden.append(f"{count(len(names), 'column')} ({listing(names)})")
    message = (
        f"The sheet has hidden cells: {join(hidden)}. They were read like the others. "
        "If they are no part of the study, delete them from a copy of the workbook."
    )
    return [Finding("hidden-cells", "warning", message)] if hidden else []


def _header(sheet: Sheet, settings: ReadSettings, wanted: Collection[str]) -> Header:
    head = sheet.rows[: HEAD_ROWS + (settings.header or 0)]
    return find_header([[spell_cell(cell) for cell in row] for row in head], settings, wanted)


def _choose_sheet(
    sheets: dict[str, Sheet], settings: ReadSettings, wanted: Collection[str]
) -> tuple[str, tuple[Question, ...]]:
    """The one sheet that has the most wanted columns. Until some are wanted, the largest, with a question."""
    if settings.sheet is not None:
        return find_name(settings.sheet, sheets, noun="sheet", key="sheet"), ()
    if len(sheets) == 1:
        return next(iter(sheets)), ()
    headers = {name: _table_header(sheet, settings, wanted) for name, sheet in sheets.items()}
    merits = {name: (headers[name].matches(wanted), not sheet.is_hidden) for name, sheet in sheets.items()}
    best = [name for name, merit in merits.items() if merit == max(merits.values())]
    best.sort(key=lambda name: len(sheets[name].rows) * len(set(headers[name].names)), reverse=True)
    if len(best) > 1 and merits[best[0]][0]:
        raise DataError.asking(_which_sheet(best, sheets, "have the columns that are needed"))
    tables = [name for name in best if headers[name].is_present]
    return best[0], (_which_sheet(tables, sheets, "hold a table"),) if len(tables) > 1 else ()


def _which_sheet(names: list[str], sheets: dict[str, Sheet], what: str) -> Question:
    answers = (
        Answer.of(f"{quote(name)}, with {count(len(sheets[name].rows), 'row')}", Remedy("data.sheet", name))
        for name in names
    )
    evidence = f"The sheets {listing(name for name in sheets if name in names)} each {what}."
    return Question("which-sheet", evidence, "Which holds the patients?", tuple(answers))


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
