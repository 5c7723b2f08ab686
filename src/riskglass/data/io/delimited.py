"""CSV and other delimited text."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import filterfalse, islice
from pathlib import Path

import chardet
import numpy as np

from riskglass.data.io import limits
from riskglass.data.io.cells import Cells, KeepsText
from riskglass.data.io.header import HEAD_ROWS, Header, find_header
from riskglass.data.io.stray_rows import without_stray_rows
from riskglass.data.io.text_body import Body, TextFile, read_body
from riskglass.data.parsing.names import names_identifier
from riskglass.data.parsing.numbers import marks_of_texts
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import count
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Message, Remedy

_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp874", "cp932", "cp949", "gb18030"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1257)]  # given the Baltic page, chardet prefers it for Western text
_ENCODING_SAMPLE = 16_000_000
_TELLING_LINES, _CONTEXT_BYTES = 1_000, 40_000  # more say no more about the encoding
_CONTEXT_WORDS = 12  # more plain words outweigh one word of Polish, and fewer lose to `m³`
_SEPARATORS = "\t;,|"  # in order of preference: a comma may be a decimal mark
_FEWEST_SPACED_ROWS = 3  # fewer lines of prose may have as many words each by chance
_MARK_COLUMNS = 100  # enough to prove a decimal mark
_FEWEST_SHORT_ROWS = 3  # to be a program's habit, and not a slip


def read_delimited(
    path: Path, settings: ReadSettings, wanted: Collection[str], keeps_text: KeepsText | None = None
) -> Cells:
    n_lines = _count_lines(path)
    encoding = settings.encoding or _detect_encoding(path)
    try:
        io.TextIOWrapper(io.BytesIO(), encoding)
    except LookupError:
        raise DataError(
            Message("There is no such text encoding.", Advice("Correct ", Remedy("data.encoding", encoding), ".")),
            setting="encoding",
        ) from None
    try:
        text = TextFile(path, encoding)
        cells = _read(
            replace(text, separator=settings.separator or _find_separator(text)), n_lines, settings, wanted, keeps_text
        )
    except UnicodeError:
        advice = Advice("Save it as CSV UTF-8, or give, say, ", Remedy("data.encoding", "cp1252"), ".")
        raise DataError(f"The file is not all {encoding} text." + advice, setting="encoding") from None
    except csv.Error:
        raise _overlong_cell(text) from None
    if encoding.lower().startswith("utf"):
        return cells
    advice = Advice("If letters look wrong, give ", Remedy("data.encoding"), ".")
    return cells.noting(Finding("encoding", "note", f"The text was read as {encoding}." + advice))


def _overlong_cell(text: TextFile) -> DataError:
    longest = csv.field_size_limit()
    for number, line in enumerate(text.lines(), 1):
        if len(line) > longest:
            return DataError(f"Line {number} has a cell longer than the limit of {longest:,} characters. Shorten it.")
    return DataError("A cell runs on for many lines. Look for a quotation mark that is never closed.")


def read_records(path: Path) -> list[list[str]]:
    """Each record's fields, with no header looked for and no row left out."""
    _count_lines(path)
    try:
        text = TextFile(path, _detect_encoding(path))
        text = replace(text, separator=_find_separator(text))
        records = list(text.records())
    except (UnicodeError, csv.Error):
        raise DataError(f"Cannot read {path.name!r}. Save it as CSV UTF-8, and close every quotation mark.") from None
    _check_quotes(text, 0, max(map(len, records), default=0))
    return records


def _count_lines(path: Path) -> int:
    """At least as many as the file has records. A file with too many, or with an endless one, is refused here."""
    n_lines = n_carried = 0  # the bytes of a line that began in an earlier block
    with path.open("rb") as stream:
        while block := stream.read(limits.LINE_BYTES):
            first_end = min((end for end in map(block.find, (b"\n", b"\r")) if end >= 0), default=len(block))
            if n_carried + first_end >= limits.LINE_BYTES:
                raise DataError(f"The file has a line longer than the limit of {limits.LINE_BYTES:,} bytes.")
            n_carried = len(block) - 1 - max(block.rfind(b"\n"), block.rfind(b"\r"))
            n_lines += int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
            if b"\r" in block:
                n_lines += block.count(b"\r") - block.count(b"\r\n")
            limits.check_limit(n_lines - HEAD_ROWS, limits.ROWS, "rows or more")
    return n_lines


def _detect_encoding(path: Path) -> str:
    with path.open("rb") as stream:
        raw = stream.read(_ENCODING_SAMPLE) + stream.readline(limits.LINE_BYTES)
    encoding = chardet.detect(_telling_words(raw), max_bytes=_ENCODING_SAMPLE, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise DataError("The file is not a table in a format that can be read. Save it as CSV or as an Excel workbook.")
    return "utf-8" if encoding == "ascii" else encoding


def _telling_words(raw: bytes) -> bytes:
    """The words that are not ASCII, and a few that are. chardet weighs prose, and a table's digits would drown them."""
    if b"\0" in raw or raw.isascii():  # UTF-16, no text at all, or nothing to tell apart
        return raw
    lines = islice(filterfalse(bytes.isascii, raw.splitlines()), _TELLING_LINES)
    telling = filterfalse(bytes.isascii, re.split(rb"[\s,;]+", b" ".join(lines)))
    plain = dict.fromkeys(re.findall(rb"[A-Za-z]{2,}", raw[:_CONTEXT_BYTES]))
    mark = codecs.BOM_UTF8 if raw.startswith(codecs.BOM_UTF8) else b""
    return mark + b" ".join([*islice(plain, _CONTEXT_WORDS), *dict.fromkeys(telling), b""])


def _find_separator(text: TextFile) -> str:
    """The separator under which most lines have one number of fields."""
    lines = list(islice(text.lines(), HEAD_ROWS))
    if declared := re.match(r'"?sep=([\t;,|])', "".join(lines[:1]), re.IGNORECASE):
        return declared[1]
    if lines:  # before the line is split; names may hold commas, so the limit is generous
        limits.check_limit(lines[0].count(","), 2 * limits.COLUMNS, "columns or more")

    def even_rows(separator: str) -> int:
        if not any(separator in line or '"' in line for line in lines):
            return 0
        try:
            widths = Counter(len(row) for row in islice(replace(text, separator=separator).records(), HEAD_ROWS))
        except csv.Error:
            return 0
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    best = max(_SEPARATORS, key=even_rows)
    if even_rows(best):
        return best
    # Spaces are in prose too, so they count only if all lines but one agree.
    return " " if even_rows(" ") >= max(_FEWEST_SPACED_ROWS, len(lines) - 1) else ","


def _read(
    text: TextFile, n_lines: int, settings: ReadSettings, wanted: Collection[str], keeps_text: KeepsText | None
) -> Cells:
    reader = text.records()
    head, line_numbers = [], [0]
    for record in islice(reader, HEAD_ROWS + (settings.header or 0)):
        limits.check_limit(len(record), limits.COLUMNS, "columns")
        head.append(record)
        line_numbers.append(reader.line_num)
    _make_room_for_row_names(head)
    header = find_header(head, settings, wanted)
    body = head[header.end :]
    width = _width(head, header)
    limits.check_shape(n_lines - header.end, width)
    marks = marks_of_texts(cell.strip() for row in body for cell in row[:_MARK_COLUMNS])
    usual_mark = None if text.separator == ";" else "."
    likely_mark = None if len(marks) > 1 else next(iter(marks), usual_mark)
    mark = settings.decimal or likely_mark
    text_places = frozenset(
        place
        for place, name in enumerate(header.names[:width])
        if keeps_text and keeps_text(name, [row[place] for row in body if place < len(row)])
    )
    layout = Body(header.end, line_numbers[header.end], width, mark, text_places)
    columns, short_rows = read_body(text, layout)
    cells = header.over(columns)
    if len(cells.row_numbers) < n_lines - line_numbers[header.end]:
        _check_quotes(text, header.end, width)
    cells = replace(cells, marks=frozenset(marks), usual_mark=usual_mark)
    cells = without_stray_rows(cells, settings.last_row, wanted)
    if mark == ",":
        cells = cells.noting(Finding("decimal-comma", "note", "Numbers were read with a decimal comma."))
    return _with_short_rows_checked(cells, short_rows, width)


def _make_room_for_row_names(head: list[list[str]]) -> None:
    """R writes a header that is one field short, above rows that each start with their own name."""
    rows = [row for row in head[1:] if row]
    is_short = len(rows) > 1 and len(head[0]) > 1 and {len(row) for row in rows} == {len(head[0]) + 1}
    if not is_short or not any(row[-1].strip() for row in rows):
        return
    first_is_distinct, second_is_distinct = (len({row[place] for row in rows}) == len(rows) for place in (0, 1))
    # If the first name fits the first field, the extra field is a stray separator further along.
    if first_is_distinct and (second_is_distinct or not names_identifier(head[0][0])):
        head[0].insert(0, "")


def _width(head: list[list[str]], header: Header) -> int:
    """The fields that a row may fill: the header's, and any empty ones that every row ends in."""
    widths = Counter(len(row) for row in head[header.end :] if row)
    usual = widths.most_common(1)[0][0] if widths else 1
    if not header.is_present or not header.end:
        return max(usual, len(header.names))
    named = max(len(row) for row in head[max(header.end - 2, 0) : header.end])
    has_extra_values = any(cell.strip() for row in head[header.end :] for cell in row[named:])
    return named if has_extra_values else max(named, usual)


def _check_quotes(text: TextFile, skipped_rows: int, width: int) -> None:
    """A quotation mark that is never closed takes the rows below it into one cell."""
    for number, row in islice(enumerate(text.records(), 1), skipped_rows, None):
        for cell in row:
            if "\n" in cell and any(line.count(text.separator) == width - 1 for line in cell.splitlines()[1:]):
                raise DataError(
                    f"A quotation mark in row {number} is not closed, so it takes in other rows. Remove it."
                )


def _with_short_rows_checked(cells: Cells, short_rows: list[int], width: int) -> Cells:
    """Some programs leave off every row's empty last fields. A lone short row has lost one, and its values shifted."""
    short = np.intersect1d(short_rows, cells.row_numbers) if short_rows else np.empty(0)
    if not len(short):
        return cells
    if len(short) < _FEWEST_SHORT_ROWS:
        raise DataError(f"Row {short[0]} has fewer fields than the table's {width} columns. Complete or remove it.")
    message = f"{count(len(short), 'row')} end early. Their last columns were read as missing."
    return cells.noting(Finding("short-rows", "warning", message))
