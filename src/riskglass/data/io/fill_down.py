"""Cells that mean "as above": blanks under a value that was typed once, and ditto marks."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from riskglass.data.io.cells import Cells, RawColumn
from riskglass.data.wording import count, find_name, quote
from riskglass.findings import Finding

_MARKS = frozenset("\"'`´‘’“”„〃″^↑↓|,-– ")
_WORDS = frozenset(("ditto", "dito", "do.", "idem", "same", "as above", "same as above", "s.o."))


def is_ditto(text: str) -> bool:
    return _MARKS.issuperset(text) or text.casefold() in _WORDS


def rows_above(is_typed: np.ndarray) -> np.ndarray:
    """For each row, the last one up to it that is typed. Rows above the first such one get row 0."""
    return np.maximum.accumulate(np.where(is_typed, np.arange(len(is_typed)), 0))


def filled_down(cells: Cells, names: Collection[str]) -> Cells:
    """The cells, with each blank or ditto mark of the columns `names` taking the value above it."""
    for name in dict.fromkeys(find_name(name, cells.names, "named in fill_down", key="fill_down") for name in names):
        raw = cells[name]
        is_typed = _is_typed(raw)
        columns = [raw.take(rows_above(is_typed)) if column is raw else column for column in cells.columns]
        message = f"As the settings ask, {quote(name)} takes the value above in {count((~is_typed).sum(), 'row')}."
        cells = replace(cells, columns=columns).noting(Finding("filled-down", "note", message))
    return cells


def _is_typed(raw: RawColumn) -> np.ndarray:
    if raw.texts is None:
        return np.isfinite(raw.values)
    return np.array([*(not is_ditto(text) for text in raw.texts), False])[raw.values]
