"""Durations and times of day, written with colons. Both are numbers in their first unit: 2:30 is 2.5."""

import re

import numpy as np

from riskglass.data.io.cells import RawColumn, spread
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.names import names_duration, names_moment
from riskglass.data.wording import EXCLUDE, quote

TIME_OF_DAY = "time-of-day"  # the note on a column that holds no durations
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d(?:\.\d+)?)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])m)?", re.IGNORECASE | re.ASCII)
_DAWN = 6


def read_clocks(raw: RawColumn, row_numbers: np.ndarray) -> TypedColumn | None:
    """The column as numbers, or None if it is not written as 2:35 or 14:05:30."""
    texts = raw.texts or []
    sample = spread(texts)
    if not texts or sum(map(bool, map(_CLOCK.fullmatch, sample))) < 0.8 * len(sample):
        return None
    matches = list(map(_CLOCK.fullmatch, texts))
    clocks = [match for match in matches if match]
    if len(texts) > 1 and all(match[1] == "1" and match[2][-1] == "0" and not match[3] for match in clocks):
        return None  # titres: 1:10, 1:20, 1:40
    numbers = np.array([_number(match) if match else np.nan for match in matches])
    column = TypedColumn(raw.name, "number", np.append(numbers, np.nan)[raw.values])
    is_moment = any(match[4] for match in clocks) or _are_times_of_day(column)
    column.notes[TIME_OF_DAY if is_moment else "duration"] = "2:30 as 2.5"
    # Beside 1:02:10, the cell 58:30 may be minutes or hours.
    odd = (p for p, m in enumerate(matches) if not m or (not is_moment and bool(m[3]) != bool(clocks[0][3])))
    if (position := next(odd, None)) is not None:
        row = row_numbers[np.argmax(raw.values == position)]
        column.ask(
            f"Column {quote(raw.name)} holds times such as {quote(clocks[0][0])}, but has {quote(texts[position])} "
            f"in row {row}. Write every cell in one way, or " + EXCLUDE + ".",
            "exclude",
        )
    return column


def _number(match: re.Match[str]) -> float:
    first = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    return first + float(match[2]) / 60 + float(match[3] or 0) / 3600


def _are_times_of_day(column: TypedColumn) -> bool:
    """Within 24 hours, and by day or named as a moment."""
    if column.extremes[1] >= 24 or names_duration(column.name):
        return False
    return names_moment(column.name) or bool(np.nanmedian(column.values) >= _DAWN)
