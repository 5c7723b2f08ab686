"""The rows under a text file's header: by Arrow where they are regular, and by the csv module where they are not."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.csv

from riskglass.data.io.batches import Batch, gather_columns
from riskglass.data.io.cells import RawColumn
from riskglass.data.io.header import HEAD_ROWS
from riskglass.data.wording import count
from riskglass.errors import DataError
from riskglass.messages import Advice, Remedy

if TYPE_CHECKING:
    from _csv import Reader

_BATCH_CELLS = 500_000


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


def read_body(
    text: TextFile, body: Body, first_rows: list[list[str]], block: np.ndarray, short_rows: list[int]
) -> list[RawColumn]:
    """Try the quickest way that the first rows allow, and a slower one each time that a later row does not.

    The numbers of rows with too few fields are added to `short_rows`.
    """
    is_spaced = text.separator == " " or any(f'{text.separator} "' in line for line in islice(text.lines(), HEAD_ROWS))
    as_text = [pa.string()] * body.width
    likely = [
        pa.string() if place in body.text_places else _likely_type(cells, body.mark)
        for place, cells in enumerate(zip(*first_rows, strict=False))
    ]
    for types in () if is_spaced else (likely + as_text[len(likely) :], as_text):
        with suppress(pa.ArrowInvalid):
            return gather_columns(
                partial(_even_batches, text, body, types[: body.width]), block, body.mark, body.text_places
            )
    return gather_columns(partial(_uneven_batches, text, body, short_rows), block, body.mark, body.text_places)


def _likely_type(cells: tuple[str, ...], mark: str | None) -> pa.DataType:
    is_plain = mark and any(cells) and _plain_lines(mark).fullmatch("\n".join(cells) + "\n")
    return pa.float64() if is_plain else pa.string()


@cache
def _plain_lines(mark: str) -> re.Pattern[str]:
    return re.compile(rf"(?> *-?\d{{0,15}}(?:[{mark}]\d+)?(?:[eE][+-]?\d+)? *\n)*")


def _even_batches(text: TextFile, body: Body, types: list[pa.DataType]) -> Iterator[Batch]:
    """Raises ArrowInvalid unless every row is of full width and fits the `types`."""
    names = [str(place) for place in range(body.width)]
    size = max(1 << 20, 4000 * body.width)
    parsing = pyarrow.csv.ParseOptions(delimiter=text.separator, newlines_in_values=True, ignore_empty_lines=False)
    converting = pyarrow.csv.ConvertOptions(
        column_types=dict(zip(names, types, strict=True)),
        null_values=[""],
        strings_can_be_null=True,
        decimal_point=body.mark or ".",
    )

    def parse(piece: bytes, skip_rows: int) -> list[Batch]:
        reading = pyarrow.csv.ReadOptions(
            use_threads=False, block_size=size, skip_rows=skip_rows, column_names=names, encoding=text.encoding
        )
        table = pyarrow.csv.read_csv(pa.BufferReader(piece), reading, parsing, converting)
        return [batch.columns for batch in table.to_batches()]

    # Arrow's own threads would hold the whole table at once. These hold a few pieces.
    n_threads = min(pa.cpu_count(), 4)
    with ThreadPoolExecutor(n_threads) as pool:
        coming: deque[Future[list[Batch]]] = deque()
        for number, piece in enumerate(_pieces(text, size * 3 // 4)):
            coming.append(pool.submit(parse, piece, 0 if number else body.lines_above))
            if len(coming) > 2 * n_threads:
                yield from coming.popleft().result()
        while coming:
            yield from coming.popleft().result()


def _pieces(text: TextFile, size: int) -> Iterator[bytes]:
    """The file in pieces of whole rows: each ends at a line end that is outside quotation marks."""
    with text.path.open("rb") as stream:
        if text.encoding.lower() not in ("utf-8", "utf-8-sig"):
            size = -1
        while piece := stream.read(size):
            lines = [piece, stream.readline()]
            n_quotes = sum(line.count(b'"') for line in lines if b'"' in line)
            while n_quotes % 2 and (line := stream.readline()):
                lines.append(line)
                n_quotes += line.count(b'"')
            yield b"".join(lines)


def _uneven_batches(text: TextFile, body: Body, short_rows: list[int]) -> Iterator[Batch]:
    width = body.width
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
        yield [pa.array([cell or None for cell in column], pa.string()) for column in zip(*padded, strict=True)]
