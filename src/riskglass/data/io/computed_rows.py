"""Whether a row's numbers are a patient's, or were worked out from the other rows."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from riskglass.data.io.cells import MANY_TEXTS, Cells, RawColumn
from riskglass.data.parsing.numbers import read_quantity

Statistic = Callable[[np.ndarray], Any]

FEWEST_ROWS = 5  # to tell what a column usually holds
_TOTALS: tuple[Statistic, ...] = (np.sum, np.mean, len, lambda values: np.std(values, ddof=1))
_RANKS: tuple[Statistic, ...] = (np.min, np.max, np.median)
_BEYOND_CHANCE = 1e-5


class Figures:
    """A table's plain numbers, as a spreadsheet's formula sees them. `body` always lists the patients' rows."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self._numbers: dict[RawColumn, np.ndarray] = {}

    def sums_up(self, row: int, body: np.ndarray) -> bool:
        """Each number is its column's sum, mean, count or SD, and no patient would come so close by chance."""
        chance = 1.0
        for value, others in self._pairs(row, body):
            if not _is_one_of(_TOTALS, value, others):
                return False
            if len(others):
                share = max(int((np.abs(others - value) <= _rounding(value)).sum()), 1) / len(others)
                chance *= _BEYOND_CHANCE if _is_odd(value, others) else share if share < 0.1 else 1
        return chance <= _BEYOND_CHANCE

    def is_one_statistic(self, row: int, body: np.ndarray) -> bool:
        """The numbers are all minima, or all medians, or the like."""
        pairs = list(self._pairs(row, body))
        return any(all(_is_one_of([statistic], *pair) for pair in pairs) for statistic in (*_TOTALS, *_RANKS))

    def has_odd_number(self, row: int, body: np.ndarray) -> bool:
        return any(_is_odd(*pair) for pair in self._pairs(row, body))

    def _pairs(self, row: int, body: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        """Each of the row's numbers, with the other numbers of its column."""
        for column in self.cells.columns:
            value = column.values[row]
            if column.texts is not None:
                value = self._number(column.texts[value]) if value >= 0 else np.nan
            if np.isfinite(value):
                others = self._numbers_of(column)[body]
                yield float(value), others[np.isfinite(others)]

    def _numbers_of(self, column: RawColumn) -> np.ndarray:
        if column.texts is None:
            return column.values
        if column not in self._numbers:
            # So many texts are codes, and too slow to read one by one.
            few = len(column.texts) <= MANY_TEXTS
            numbers = list(map(self._number, column.texts)) if few else np.full(len(column.texts), np.nan)
            self._numbers[column] = np.append(numbers, np.nan)[column.values]
        return self._numbers[column]

    def _number(self, text: str) -> float:
        quantity = read_quantity(text)
        is_plain = quantity and not quantity.limit and quantity.unit in ("", "%")
        return quantity.value(self.cells.usual_mark or ",") if quantity and is_plain else np.nan


def _is_one_of(statistics: Sequence[Statistic], value: float, others: np.ndarray) -> bool:
    if len(others) < 2:
        return value == others.sum()  # the sum of a column of text is 0
    with np.errstate(all="ignore"):
        return any(abs(statistic(others) - value) <= _rounding(value) for statistic in statistics)


def _rounding(value: float) -> float:
    """How far the value may be from the number that it was rounded from."""
    decimals = next((places for places in range(6) if round(value, places) == value), 6)
    return 0.5001 * 10.0**-decimals


def _is_odd(value: float, others: np.ndarray) -> bool:
    """A fraction among whole numbers, or a number far above all the others."""
    if len(others) < FEWEST_ROWS:
        return False
    return bool(value / 3 > np.abs(others).max() > 0 or (value % 1 and not (others % 1).any()))
