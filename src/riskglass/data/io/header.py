"""Finding the column names among the first rows of a sheet or text file."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import Literal

import numpy as np

from riskglass.data.io.cells import Cells, Codebook, RawColumn
from riskglass.data.parsing.dates import is_date
from riskglass.data.parsing.levels import level_key, tidy_all
from riskglass.data.parsing.missing import MISSING_WORDS, UNKNOWN_WORDS
from riskglass.data.parsing.numbers import is_quantity
from riskglass.data.parsing.units import is_unit
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import count, name_key, name_keys, row_list
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy
from riskglass.questions import Answer, Question

HEAD_ROWS = 60  # how far down the header is looked for
_TELLING_COLUMNS = 60  # more columns say no more about where it is
_MOST_HEADER_ROWS = 3  # group titles, names and units
_TITLE_CELLS = 2  # a line above the table, such as "Outcome:" and "diagnosis", fills no more
_NUMBERS_PER_WORD = 2  # a row of data has more than this in the numeric columns, and a row of names has fewer
_STRAY_WORDS = 2  # a patient's row may have so many in the numeric columns
# The last row of a Qualtrics export's header, and the columns in which it keeps its own records.
_IMPORT_ID = re.compile(r'\{ ?"ImportId" ?: ?"([^"]*)"')
_QUALTRICS_RECORDS = re.compile(
    r"status|ipAddress|progress|duration|finished|location(Lat|Long)itude|distributionChannel|userLanguage"
    r"|recipient(LastName|FirstName|Email)"
)

Rows = Sequence[Sequence[str]]


@dataclass(frozen=True)
class Header:
    """The names, which are empty where a column has none. `end` rows come before the data."""

    names: list[str]
    codebooks: list[Codebook]
    end: int
    findings: tuple[Finding, ...] = ()
    questions: tuple[Question, ...] = ()

    @property
    def is_present(self) -> bool:
        return any(self.names)

    def matches(self, wanted: Collection[str]) -> int:
        return len({name_key(name) for name in wanted} & {name_key(name) for name in self.names})

    def name_at(self, place: int) -> str:
        return self.names[place] if place < len(self.names) and self.names[place] else f"column {place + 1}"

    def over(self, columns: Sequence[RawColumn]) -> Cells:
        """The table of `columns` under these names. One with neither a name nor a value is only a gap in the sheet."""
        named = []
        for place, column in enumerate(columns):
            if place < len(self.names) and self.names[place]:
                named.append(replace(column, name=self.names[place], codebook=self.codebooks[place]))
            elif column.filled.any():
                named.append(replace(column, name=self.name_at(place), is_named=not self.is_present))
        row_numbers = np.arange(len(columns[0].values)) + self.end + 1
        return Cells(
            named,
            row_numbers,
            self.findings,
            has_header=self.is_present,
            first_row=self.end + 1,
            questions=self.questions,
        )


class _Head:
    """The first rows as a rectangle, with counts of the words and numbers that each has in the numeric columns."""

    def __init__(self, rows: Rows) -> None:
        width = max(map(len, rows))
        self.rows = [[*tidy_all(list(row)), *[""] * (width - len(row))] for row in rows]
        types = np.array([[_cell_type(cell) for cell in row[:_TELLING_COLUMNS]] for row in self.rows]).reshape(
            len(rows), -1
        )
        is_number, is_word = types == "number", types == "word"
        n_numbers = is_number.sum(axis=0)
        # Titles and names are the words above a column's first number, and do not count against it.
        is_under_number = is_number.cumsum(axis=0) > 0
        numeric = n_numbers > (is_word & is_under_number).sum(axis=0)
        self.has_numbers = bool(numeric.any())
        self.is_number = is_number & numeric
        self.words = (is_word & numeric).sum(axis=1)
        self.numbers = self.is_number.sum(axis=1)
        self.filled = np.array([width - row.count("") for row in self.rows])
        self.is_full = self.filled > self.filled.max() / 2
        self.is_data = self.is_full & (self.numbers > _NUMBERS_PER_WORD * self.words)


@lru_cache(4096)
def _cell_type(cell: str) -> Literal["blank", "number", "word"]:
    if is_quantity(cell) or is_date(cell):
        return "number"
    key = level_key(cell)
    return "blank" if not key or key in MISSING_WORDS or key in UNKNOWN_WORDS else "word"


def find_header(rows: Rows, settings: ReadSettings, wanted: Collection[str]) -> Header:
    """Read the header from a table's first `rows`. `wanted` are names that the caller expects in it."""
    if not any(cell.strip() for row in rows for cell in row):
        raise DataError("The table is empty. Export it again, with a row of column names and a row for each patient.")
    head = _Head(rows)
    if settings.header is None:
        first = _name_row(head, [*wanted, *settings.names], expects_none=bool(settings.names))
    elif settings.header > len(rows):
        raise DataError(
            f"The table has no row {settings.header}."
            + Advice("Correct ", Remedy("data.header", settings.header), "."),
            setting="header",
        )
    else:
        first = settings.header - 1 if settings.header else None
    if first is None:
        return _named_by_plan(_no_header(head, settings), head, settings)
    last = min(first + (settings.header_rows or 1), len(rows)) - 1
    if settings.header_rows is None:
        if settings.header is None and _is_group_row(head, first - 1):
            first -= 1
        while last - first + 1 < _MOST_HEADER_ROWS and _continues_header(head, last + 1):
            last += 1
    names, codebooks = _join_rows(head.rows[first : last + 1], wanted)
    header = Header(
        names, codebooks, last + 1, _layout_findings(head, first, last), _doubts(head, first, last, settings)
    )
    return _named_by_plan(header, head, settings)


def _doubts(head: _Head, first: int, last: int, settings: ReadSettings) -> tuple[Question, ...]:
    """Whether rows that were taken for titles, or for a part of the header, are patients."""
    questions = []
    start, height = Remedy("data.header", first + 1), last - first + 1
    if settings.header is None and np.count_nonzero(head.is_data[:first] & (head.numbers[:first] > _TITLE_CELLS)) > 1:
        rows = row_list(np.flatnonzero(head.is_data[:first]) + 1)
        evidence = f"The column names are in row {first + 1}, but there are figures above them, in {rows}."
        text = "Can these be left out? If they are patients, move the names to the top of the file."
        questions.append(Question("rows-above-header", evidence, text, (Answer.of("They are no patients", start),)))
    if settings.header_rows is None and last > first and _has_a_level(head, last):
        answers = (
            Answer.of("It is a patient", start, Remedy("data.header_rows", height - 1)),
            Answer.of("It is a part of the header", start, Remedy("data.header_rows", height)),
        )
        evidence = f"Row {last + 1} has words where the rows below have numbers, but it shares other values with them."
        questions.append(Question("header-or-patient", evidence, "What is it?", answers))
    return tuple(questions)


def _has_a_level(head: _Head, row: int) -> bool:
    """Whether a word of `row` is also a value of its column. A header that is repeated further down is no value."""
    cells, below = head.rows[row], [other for other in head.rows[row + 1 :] if other != head.rows[row]]
    return any(
        _cell_type(cell) == "word" and any(other[place] == cell for other in below)
        for place, cell in enumerate(cells[:_TELLING_COLUMNS])
    )


def _name_row(head: _Head, wanted: Collection[str], expects_none: bool) -> int | None:
    """The row that has the wanted names or, above the data, the most words in the numeric columns."""
    keys = {name_key(name) for name in wanted}
    hits = [len(keys.intersection(name_keys(row))) if keys else 0 for row in head.rows]
    anchors = [row for row, hit in enumerate(hits) if hit and (head.is_full[row] or head.filled[row] > _TITLE_CELLS)]
    if anchors:
        return max(anchors, key=lambda row: (hits[row], -row))
    if not head.has_numbers:
        return None if expects_none else int(np.argmax(head.is_full))
    data_starts = np.flatnonzero(head.is_data[:-1] & head.is_data[1:])  # two rows of data in a row
    above = range(data_starts[0] + 1 if len(data_starts) else len(head.rows))
    best = max(above, key=lambda row: (head.words[row], head.filled[row], -row))
    has_words = head.numbers[best] < _NUMBERS_PER_WORD * head.words[best]
    is_title = head.filled[best] <= 1 and not head.is_full[best]
    return best if has_words and not is_title else None


def _is_group_row(head: _Head, row: int) -> bool:
    """Whether `row` gives names that the row below lacks, or tells its repeated names apart."""
    if row < 0 or head.filled[row] <= 1 or head.numbers[row] > head.words[row]:
        return False
    upper, lower = head.rows[row], head.rows[row + 1]
    names = [name for name in lower if name]
    return len(set(names)) < len(names) or any(above and not below for above, below in zip(upper, lower, strict=True))


def _continues_header(head: _Head, row: int) -> bool:
    """Whether `row` holds units, descriptions, or the names under a row of group titles."""
    if row >= len(head.rows) - 1:
        return False
    upper, lower, following = head.rows[row - 1 : row + 2]
    is_rule = head.filled[row] > 1 and not "".join(lower).strip("-–=")
    has_only_words = head.words[row] > 0 and head.numbers[row] == 0
    if is_rule or _import_ids(lower) or _import_ids(following):
        return True
    if has_only_words and (head.words[row] > _STRAY_WORDS or _is_unit_row(lower)):
        return True
    # A title that is merged over several columns leaves a blank above all of their names but the first.
    n_untitled = sum(1 for title, name in zip(upper, lower, strict=True) if name and not title)
    # A name that is merged over both rows leaves a blank between it and its values.
    n_merged = sum(
        1 for title, name, value in zip(upper, lower, following, strict=True) if title and value and not name
    )
    numbers_under_titles = sum(1 for place in np.flatnonzero(head.is_number[row]) if upper[place])
    return n_untitled > 1 and numbers_under_titles < max(head.words[row], n_merged)


def _import_ids(row: Sequence[str]) -> list[str]:
    """Empty unless the row is the last of a Qualtrics export's header."""
    matches = list(map(_IMPORT_ID.match, row))
    return [match[1] if match else "" for match in matches] if any(matches) else []


def _is_unit_row(row: Sequence[str]) -> bool:
    cells = [cell for cell in row if _cell_type(cell) != "blank"]
    n_units = sum(is_unit(cell.strip("()[]")) or cell[0] + cell[-1] in ("()", "[]") for cell in cells)
    return n_units >= len(cells) / 2


def _join_rows(rows: list[list[str]], wanted: Collection[str]) -> tuple[list[str], list[Codebook]]:
    if len(rows) > 1 and (import_ids := _import_ids(rows[-1])):
        return rows[0], [
            Codebook(label=label, purpose="bookkeeping" if _QUALTRICS_RECORDS.fullmatch(import_id) else None)
            for label, import_id in zip(rows[-2], import_ids, strict=True)
        ]
    blank = [""] * len(rows[0])
    units = labels = blank
    if len(rows) > 1 and _is_unit_row(rows[-1]):
        *rows, last = rows
        units = [unit.strip("()[]") if _cell_type(unit) == "word" else "" for unit in last]
    if len(rows) > 1 and _describes(rows[-2], rows[-1], wanted):
        *rows, labels = rows
    names = rows[-1]
    for titles in reversed(rows[:-1]):
        times = Counter(names)
        groups = accumulate(titles, _carried)
        names = [
            f"{group} {name}".strip() if name and (times[name] > 1 or _cell_type(name) == "number") else name or title
            for name, title, group in zip(names, titles, groups, strict=True)
        ]
    return names, [Codebook(label=label, unit=unit) for label, unit in zip(labels, units, strict=True)]


def _carried(earlier: str, title: str) -> str:
    """A title that is merged over several columns stands in the first of them only."""
    return title or earlier


def _describes(upper: list[str], lower: list[str], wanted: Collection[str]) -> bool:
    """Whether `upper` is a whole row of names, so that `lower` can only describe them."""
    names = [above for above, below in zip(upper, lower, strict=True) if above or below]
    is_whole = all(names) and len(set(names)) == len(names)
    is_only_lower_wanted = set(wanted).isdisjoint(upper) and not set(wanted).isdisjoint(lower)
    return is_whole and not is_only_lower_wanted


def _layout_findings(head: _Head, first: int, last: int) -> tuple[Finding, ...]:
    titles = int(np.count_nonzero(head.filled[:first]))
    if not titles and first == last:
        return ()
    skipped = f", and {count(titles, 'row')} of text above left out" if titles else ""
    start, length = Remedy("data.header", first + 1), Remedy("data.header_rows", last - first + 1)
    message = f"Column names were read from {row_list(range(first + 1, last + 2))}{skipped}." + Advice(
        "To change that, edit ", start, " and ", length, "."
    )
    return (Finding("header-rows", "note", message),)


def _no_header(head: _Head, settings: ReadSettings) -> Header:
    start = 0 if settings.header == 0 else int(np.argmax(head.filled > 1))
    if settings.names:
        return Header([], [], start)
    names, header = Remedy("data.names", [...]), Remedy("data.header", 1)
    message = (
        "The table has no row of column names, so its columns are called 'column 1', 'column 2' and so on."
        + Advice("List their names as ", names, ", or give ", header, " if the first row does hold them.")
    )
    return Header([], [], start, (Finding("no-header", "warning", message),))


def _named_by_plan(header: Header, head: _Head, settings: ReadSettings) -> Header:
    names = list(settings.names)
    if not names:
        return header
    width = len(head.rows[0])
    used = [place for place in range(width) if any(row[place] for row in head.rows[max(header.end - 1, 0) :])]
    places = used if len(used) == len(names) else range(len(names))
    if not max(used, default=0) <= places[-1] < width:
        raise DataError(
            f"The table has {count(len(used), 'column')}, but the settings list {count(len(names), 'name')}."
            + Advice("Correct ", Remedy("data.names", [...]), "."),
            setting="names",
        )
    name_at = dict(zip(places, names, strict=True))
    codebooks = header.codebooks or [Codebook()] * width
    return replace(header, names=[name_at.get(place, "") for place in range(width)], codebooks=codebooks)
