"""The rows under a text file's header: by Arrow where they are regular, and by the csv module where they are not."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from riskglass.data.io import limits
from riskglass.data.io.cells import LARGEST_EXACT, RawColumn, text_column
from riskglass.data.io.header import HEAD_ROWS
from riskglass.data.wording import count
from riskglass.errors import DataError
from riskglass.messages import Advice, Remedy

if TYPE_CHECKING:
    from _csv import Reader

_BATCH_CELLS = 500_000  # held as Python strings at one time
_TRIAL_CELLS = 20  # a cast that fails is slow, so it is tried on these first
_MISSING_WORDS = pa.array(["NA", "N/A", "n/a", "NULL", "?", "."])  # so usual that a column with them stays numbers
_WORD = re.compile(r"(?!n/?a|null|inf)[a-z]", re.IGNORECASE)  # the start of what is neither missing nor a number


@dataclass(frozen=True)
class TextFile:
    path: Path
    encoding: str
    separator: str = ","

    def lines(self) -> Iterator[str]:
        with self.path.open(encoding=self.encoding, newline="") as stream:
            yield from stream

    def records(self) -> "Reader":
        lines = (line.strip(" \r\n") + "\n" for line in self.lines()) if self.separator == " " else self.lines()
        return csv.reader(lines, delimiter=self.separator, skipinitialspace=True)


@dataclass(frozen=True)
class Body:
    """The part under the header. Rows and lines differ where a quoted cell holds a line break."""

    rows_above: int
    lines_above: int
    width: int
    mark: str | None
    text_places: frozenset[int]  # the columns that stay text, even if they hold digits alone


def read_body(text: TextFile, body: Body) -> tuple[list[RawColumn], list[int]]:
    """The columns, and the numbers of the rows that have too few fields."""
    texts, short_rows = _split_fields(text, body)
    columns = []
    for place in range(body.width):
        cells = texts.pop(0)  # each column's text is freed as soon as it is converted
        numbers = _number_column(cells, body.mark) if body.mark and place not in body.text_places else None
        columns.append(numbers or _text_column(cells))
    pa.default_memory_pool().release_unused()
    return columns, short_rows


def _split_fields(text: TextFile, body: Body) -> tuple[list[pa.ChunkedArray], list[int]]:
    # Arrow takes neither a run of spaces as one separator, nor a space before a quotation mark.
    is_spaced = text.separator == " " or any(f'{text.separator} "' in line for line in islice(text.lines(), HEAD_ROWS))
    if not is_spaced:
        with suppress(pa.ArrowInvalid):
            return _split_regular(text, body), []
    return _split_irregular(text, body)


def _split_regular(text: TextFile, body: Body) -> list[pa.ChunkedArray]:
    """Raises ArrowInvalid unless every row is of full width."""
    names = [str(place) for place in range(body.width)]
    reading = pyarrow.csv.ReadOptions(block_size=limits.LINE_BYTES, skip_rows=body.lines_above, column_names=names)
    parsing = pyarrow.csv.ParseOptions(delimiter=text.separator, newlines_in_values=True, ignore_empty_lines=False)
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
    )
    if text.encoding.lower() in ("utf-8", "utf-8-sig"):
        stream = pa.OSFile(str(text.path))
    else:
        stream = pa.BufferReader(text.path.read_bytes().decode(text.encoding).encode())
    return pyarrow.csv.read_csv(stream, reading, parsing, as_text).columns


def _split_irregular(text: TextFile, body: Body) -> tuple[list[pa.ChunkedArray], list[int]]:
    width, short_rows = body.width, []
    chunks: list[list[pa.Array]] = [[] for _ in range(width)]
    records = islice(enumerate(text.records(), 1), body.rows_above, None)
    while batch := list(islice(records, _BATCH_CELLS // width)):
        for number, row in batch:
            if len(row) > width and any(cell.strip() for cell in row[width:]):
                raise DataError(
                    f"Row {number} has {len(row)} fields, but the table has {count(width, 'column')}. A value that "
                    f"holds {text.separator!r} must be in quotation marks."
                    + Advice(f"If {text.separator!r} is not the separator, give ", Remedy("data.separator", ";"), "."),
                    setting="separator",
                )
            if 0 < len(row) < width:
                short_rows.append(number)
        padded = [(row + [""] * (width - len(row)))[:width] for _, row in batch]
        for own, cells in zip(chunks, zip(*padded, strict=True), strict=True):
            own.append(pa.array([cell or None for cell in cells], pa.string()))
    return [pa.chunked_array(own, pa.string()) for own in chunks], short_rows


def _text_column(cells: pa.ChunkedArray) -> RawColumn:
    if not len(cells):
        return RawColumn("", np.empty(0))
    encoded = cells.dictionary_encode().combine_chunks()
    texts = encoded.dictionary.to_numpy(zero_copy_only=False).tolist()
    return text_column("", encoded.indices.fill_null(-1).to_numpy(), texts, are_distinct=True)


def _number_column(cells: pa.ChunkedArray, mark: str) -> RawColumn | None:
    """None unless every cell is a plain number, a blank, or a usual word for a missing value."""
    if len(cells) and _WORD.match(cells[0].as_py() or ""):  # spares a wide table thousands of failed casts
        return None
    if _has_padded_code(cells, mark):
        return None
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    if (numbers := _as_floats(cells)) is not None:
        return RawColumn("", numbers)
    if _as_floats(_with_missing_marked(cells[:_TRIAL_CELLS])) is None:
        return None
    if (numbers := _as_floats(_with_missing_marked(cells))) is None:
        return None
    words = set(pc.ascii_trim_whitespace(cells.filter(np.isinf(numbers)).unique()).to_pylist())
    return RawColumn("", numbers, gap_words=tuple(sorted(words.intersection(_MISSING_WORDS.to_pylist()))))


def _has_padded_code(cells: pa.ChunkedArray, mark: str) -> bool:
    """A code such as 0389 must keep its zero. A pattern on every cell would take as long as reading the numbers."""
    may_be_padded = pc.and_not(pc.starts_with(cells, "0"), pc.starts_with(cells, f"0{mark}"))
    return bool(pc.any(pc.match_substring_regex(cells.filter(may_be_padded).unique(), r"^0\d")).as_py())


def _with_missing_marked(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    """As in a RawColumn, a word for a missing value becomes infinity."""
    cells = pc.ascii_trim_whitespace(cells)
    return pc.if_else(pc.is_in(cells, _MISSING_WORDS), "inf", pc.if_else(pc.equal(cells, ""), None, cells))


def _as_floats(cells: pa.ChunkedArray) -> np.ndarray | None:
    try:
        cells[:_TRIAL_CELLS].cast(pa.float64())
        numbers = cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    has_long_codes = np.isfinite(numbers[numbers >= LARGEST_EXACT]).any()
    return None if has_long_codes else numbers
