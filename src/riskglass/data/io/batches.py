"""Batches of text cells to whole columns. Plain numbers are converted as they arrive, so their text is never kept."""

import re
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskglass.data.io.cells import LARGEST_EXACT, RawColumn, text_column

Batch = list[pa.Array]
_ROWS_FOR_THREADS = 20_000  # a shorter column is done sooner than it is handed over
_NO_TEXT = pa.scalar(-1, pa.int32())
_USUAL_GAPS = pa.array(["NA", "N/A", "n/a", "NULL", "?", "."])
_WORD = re.compile(r"(?!n/?a|null|inf)[a-z]", re.IGNORECASE)  # the start of what is neither a gap nor a number


def gather_columns(
    batches: Callable[[], Iterable[Batch]], block: np.ndarray, mark: str | None, text_places: Collection[int]
) -> list[RawColumn]:
    """Numbers go into `block`, of shape (columns, most rows). Without a decimal `mark`, every column stays text.

    `batches` is called again if a column turns out to hold text after earlier batches of it were converted.
    """
    width = len(block)
    numbers = {place: block[place] for place in range(width) if mark and place not in text_places}
    texts: list[list[pa.Array]] = [[] for _ in range(width)]
    gap_words: list[set[str]] = [set() for _ in range(width)]
    late, n_rows = set(), 0
    for batch in batches():
        for place, cells in enumerate(batch):
            converted = _plain_numbers(cells, mark, gap_words[place]) if place in numbers else None
            if converted is not None:
                numbers[place][n_rows : n_rows + len(cells)] = converted
            elif numbers.pop(place, None) is not None and n_rows:
                late.add(place)
            elif place not in late:
                texts[place].append(cells)
        n_rows += len(batch[0])
    for batch in batches() if late else ():
        for place in late:
            texts[place].append(batch[place])
    unconverted = [place for place in range(width) if place not in numbers]
    with ThreadPoolExecutor(2) as pool:
        apply = pool.map if n_rows >= _ROWS_FOR_THREADS else map
        columns = dict(zip(unconverted, apply(_text_column, [texts[place] for place in unconverted]), strict=True))
    for place, values in numbers.items():
        columns[place] = RawColumn("", values[:n_rows], gap_words=tuple(sorted(gap_words[place])))
    pa.default_memory_pool().release_unused()
    return [columns[place] for place in range(width)]


def _text_column(parts: list[pa.Array]) -> RawColumn:
    if not sum(map(len, parts)):
        return RawColumn("", np.empty(0))
    chunks = pa.chunked_array(parts).dictionary_encode().chunks  # they share one dictionary
    parts.clear()
    positions = pa.concat_arrays([chunk.indices for chunk in chunks]).fill_null(_NO_TEXT).to_numpy()
    return text_column("", positions, chunks[-1].dictionary.to_numpy(zero_copy_only=False).tolist(), are_distinct=True)


def _plain_numbers(cells: pa.Array, mark: str | None, gap_words: set[str]) -> np.ndarray | None:
    if cells.type == pa.float64():
        numbers = cells.to_numpy(zero_copy_only=False)
        if not _are_exact(numbers):
            raise pa.ArrowInvalid("a long code was read as a number")
        return numbers
    if len(cells) and _WORD.match(cells[0].as_py() or ""):
        return None
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    # A failed cast is slow, and a column that had gaps in one batch will have them in the next.
    plain = None if gap_words else _cast(cells)
    if plain is None:
        cells = pc.ascii_trim_whitespace(cells)
        is_gap = pc.is_in(cells, _USUAL_GAPS)
        gap_words.update(cells.filter(is_gap).unique().to_pylist())
        plain = _cast(pc.if_else(is_gap, "inf", pc.if_else(pc.equal(cells, ""), None, cells)))
    return plain


def _cast(cells: pa.Array) -> np.ndarray | None:
    try:
        cells[:20].cast(pa.float64())
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    return numbers if _are_exact(numbers) else None


def _are_exact(numbers: np.ndarray) -> bool:
    is_large = np.fmax.reduce(numbers, initial=0) >= LARGEST_EXACT
    return not (is_large and np.isfinite(numbers[numbers >= LARGEST_EXACT]).any())
