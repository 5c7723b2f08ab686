"""Batches of text cells to whole columns. Plain numbers are converted as they arrive, so their text is never kept."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from riskglass.data.cells import LARGEST_EXACT, RawColumn, text_column

Batch = list[pa.Array]
_USUAL_GAPS = pa.array(["NA", "N/A", "n/a", "NULL", "?", "."])


def gather_columns(batches: Callable[[], Iterable[Batch]], width: int, mark: str | None) -> list[RawColumn]:
    """`mark` is the decimal mark. If it is not known yet, every column stays text.

    `batches` is called again if a column turns out to hold text after earlier batches of it were converted.
    """
    is_text = [mark is None] * width
    parts: list[list] = [[] for _ in range(width)]
    gap_words: list[set[str]] = [set() for _ in range(width)]
    late = set()
    for batch in batches():
        for place, cells in enumerate(batch):
            numbers = None if is_text[place] else _plain_numbers(cells, mark, gap_words[place])
            if numbers is None and not is_text[place]:
                is_text[place] = True
                if parts[place]:
                    late.add(place)
                    parts[place].clear()
            if place not in late:
                parts[place].append(cells.dictionary_encode() if numbers is None else numbers)
    for batch in batches() if late else ():
        for place in late:
            parts[place].append(batch[place].dictionary_encode())
    columns = []
    for place in range(width):
        if is_text[place] and parts[place]:
            columns.append(arrow_text_column("", pa.chunked_array(parts[place])))
        else:
            columns.append(
                RawColumn("", np.concatenate([[], *parts[place]]), gap_words=tuple(sorted(gap_words[place])))
            )
        parts[place].clear()
    pa.default_memory_pool().release_unused()
    return columns


def arrow_text_column(name: str, encoded: pa.ChunkedArray) -> RawColumn:
    whole = encoded.unify_dictionaries().combine_chunks()
    return text_column(name, whole.indices.fill_null(-1).to_numpy(), whole.dictionary.to_pylist())


def _plain_numbers(cells: pa.Array, mark: str | None, gap_words: set[str]) -> np.ndarray | None:
    if mark == ",":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    # A failed cast is slow, and a column that had gaps in one batch will have them in the next.
    numbers = None if gap_words else _cast(cells)
    if numbers is None:
        cells = pc.ascii_trim_whitespace(cells)
        is_gap = pc.is_in(cells, _USUAL_GAPS)
        gap_words.update(cells.filter(is_gap).unique().to_pylist())
        numbers = _cast(pc.if_else(is_gap, "inf", pc.if_else(pc.equal(cells, ""), None, cells)))
    return numbers


def _cast(cells: pa.Array) -> np.ndarray | None:
    try:
        cells[:20].cast(pa.float64())
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None
    sizes = np.abs(numbers)
    return None if ((sizes >= LARGEST_EXACT) & (sizes < np.inf)).any() else numbers
