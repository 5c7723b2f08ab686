"""What calamine leaves out of an xlsx or ods sheet: number formats, hidden rows and columns, and ods's merged cells.

A sheet's XML is parsed only if a search of its bytes shows that it may have any of these, so most cost little.
"""

import datetime
import io
import posixpath
import re
from dataclasses import dataclass, field
from functools import cache
from itertools import product
from typing import Any
from xml.etree.ElementTree import Element, fromstring, iterparse
from xml.parsers import expat
from zipfile import ZipFile

from riskglass.data.io.number_formats import NumberFormat, Percentage, read_format

Span = tuple[tuple[int, int], tuple[int, int]]  # ((top, left), (bottom, right))

_BUILT_IN_FORMATS = {"9": "0%", "10": "0.00%"}  # ECMA-376, part 1, 18.8.30. No other is a percentage or a code.
_TRUE = ("1", "true")
_HIDDEN = re.compile(rb"""hidden=["'][1t]""")
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_OPEN_DOCUMENT_SIGNS = re.compile(rb'number-rows-spanned|:visibility=|"percentage"|:time-value=|:p>0\d')
_ISO_DURATION = re.compile(r"PT(\d+)H(\d+)M([\d.]+)S")
_PADDED = re.compile(r"0\d+")


@dataclass
class Sheet:
    """Blank cells are None. Rows and columns are counted from 0."""

    rows: list[list[Any]]
    merged: list[Span]
    is_hidden: bool
    hidden_rows: list[int] = field(default_factory=list)
    hidden_columns: list[int] = field(default_factory=list)


def complete_excel_sheets(archive: ZipFile, sheets: dict[str, Sheet]) -> None:
    book = _related(archive, "")["officeDocument"]
    if not book.endswith(".xml"):  # xlsb
        return
    parts = _related(archive, book)
    formats = _formats_by_style(fromstring(archive.read(parts["styles"]))) if "styles" in parts else {}
    for element in fromstring(archive.read(book)).iterfind("{*}sheets/{*}sheet"):
        if (name := element.attrib["name"]) in sheets:
            part = next(value for key, value in element.items() if key.endswith("}id"))
            content = archive.read(parts[part])
            styled = re.compile(rf""" s=["'](?:{"|".join(formats)})["']""".encode())
            is_styled = bool(formats) and ("0" in formats or styled.search(content))
            if is_styled or _HIDDEN.search(content):
                _SheetScanner(sheets[name], formats).scan(content)


def _related(archive: ZipFile, part: str) -> dict[str, str]:
    """The members that `part` refers to, under their ids and under their types. The package itself is the part ""."""
    folder, name = posixpath.split(part)
    members = {member.lower().replace("\\", "/"): member for member in archive.namelist()}
    related = {}
    for element in fromstring(archive.read(members[posixpath.join(folder, "_rels", f"{name}.rels").lower()])):
        path = posixpath.normpath(posixpath.join("/", folder, element.attrib["Target"])).lstrip("/")
        if member := members.get(path.lower()):
            related[element.attrib["Id"]] = related[posixpath.basename(element.attrib["Type"])] = member
    return related


def _formats_by_style(styles: Element) -> dict[str, NumberFormat]:
    """Only the styles whose format changes what a number means."""
    own = {each.get("numFmtId", ""): each.get("formatCode", "") for each in styles.iterfind("{*}numFmts/{*}numFmt")}
    formats = {number: read_format(code) for number, code in (_BUILT_IN_FORMATS | own).items()}
    used = (formats.get(style.get("numFmtId", "")) for style in styles.iterfind("{*}cellXfs/{*}xf"))
    return {str(place): number_format for place, number_format in enumerate(used) if number_format}


class _SheetScanner:
    """Goes through a sheet's elements. A row or a cell that does not say where it is follows the one before."""

    def __init__(self, sheet: Sheet, formats: dict[str, NumberFormat]) -> None:
        self.sheet, self.formats, self.width = sheet, formats, len(sheet.rows[0])
        self.row = self.column = -1

    def scan(self, content: bytes) -> None:
        parser = expat.ParserCreate()
        parser.StartElementHandler = self._start
        parser.Parse(content, True)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        tag = tag.rpartition(":")[2]
        if tag == "c":
            place = attributes.get("r")
            self.column = _column_number(place.rstrip("0123456789")) if place else self.column + 1
            if number_format := self.formats.get(attributes.get("s", "0")):
                self._apply(number_format)
        elif tag == "row":
            self.row, self.column = int(attributes["r"]) - 1 if "r" in attributes else self.row + 1, -1
            if attributes.get("hidden") in _TRUE:
                self.sheet.hidden_rows.append(self.row)
        elif tag == "col" and attributes.get("hidden") in _TRUE:
            self.sheet.hidden_columns += range(int(attributes["min"]) - 1, min(int(attributes["max"]), self.width))

    def _apply(self, number_format: NumberFormat) -> None:
        if self.row < len(self.sheet.rows) and self.column < self.width:
            cells = self.sheet.rows[self.row]
            if type(cells[self.column]) in (float, int):
                cells[self.column] = number_format.shown(cells[self.column])


@cache
def _column_number(letters: str) -> int:
    """A is 0, and AA is 26."""
    number = 0
    for letter in letters.upper():
        number = number * 26 + ord(letter) - ord("A") + 1
    return number - 1


def complete_open_document_sheets(archive: ZipFile, sheets: dict[str, Sheet]) -> None:
    content = archive.read("content.xml")
    if not _OPEN_DOCUMENT_SIGNS.search(content):
        return
    sheet, top, left = None, 0, 0
    for event, element in iterparse(io.BytesIO(content), ("start", "end")):
        is_hidden = element.get(_TABLE + "visibility", "visible") != "visible"
        if event == "start":
            if element.tag == _TABLE + "table":
                sheet, top, left = sheets.get(element.get(_TABLE + "name", "")), 0, 0
        elif sheet and element.tag == _TABLE + "table-column":
            columns = _repeated(element, "columns", left, len(sheet.rows[0]))
            if is_hidden:
                sheet.hidden_columns += columns
            left += len(columns)
        elif sheet and element.tag == _TABLE + "table-row":
            rows = _repeated(element, "rows", top, len(sheet.rows))
            if is_hidden:
                sheet.hidden_rows += rows
            _complete_row(sheet, element, rows)
            top += len(rows)
            element.clear()


def _complete_row(sheet: Sheet, element: Element, rows: range) -> None:
    top, left = rows.start, 0
    for cell in element:
        if (height := _times(cell, "rows-spanned")) > 1:
            sheet.merged.append(((top, left), (top + height - 1, left + _times(cell, "columns-spanned") - 1)))
        columns = _repeated(cell, "columns", left, len(sheet.rows[0]))
        if (shown := _shown(cell)) is not None:
            for row, column in product(rows, columns):
                sheet.rows[row][column] = shown
        left += len(columns)


def _shown(cell: Element) -> Percentage | datetime.timedelta | str | None:
    """None where calamine's value says all."""
    value_type = cell.get(_OFFICE + "value-type")
    if value_type == "percentage":
        return Percentage(float(cell.attrib[_OFFICE + "value"]))
    if value_type == "float" and _PADDED.fullmatch(text := "".join(cell.itertext()).strip()):
        return text if float(text) == float(cell.attrib[_OFFICE + "value"]) else None
    if value_type == "time" and (match := _ISO_DURATION.fullmatch(cell.get(_OFFICE + "time-value", ""))):
        duration = datetime.timedelta(hours=int(match[1]), minutes=int(match[2]), seconds=float(match[3]))
        return duration if duration.days else None
    return None


def _repeated(element: Element, what: str, start: int, end: int) -> range:
    """The rows or columns that an element stands for, as far as the table's `end`."""
    return range(start, min(start + _times(element, f"{what}-repeated"), end))


def _times(element: Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
