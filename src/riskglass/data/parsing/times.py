"""Durations and times of day, written with colons. Both are numbers in their first unit: 2:30 is 2.5."""

import re

import numpy as np

from riskglass.data.io.cells import RawColumn
from riskglass.data.parsing.columns import TypedColumn, are_mostly
from riskglass.data.parsing.names import names_duration, names_moment
from riskglass.data.wording import EXCLUDE, quote

TIME_OF_DAY = "time-of-day"  # the note on a column that holds no durations
_CLOCK = re.compile(r"(\d{1,3}):([0-5]\d(?:\.\d+)?)(?::([0-5]\d(?:\.\d+)?))?(?: ?([ap])m)?", re.IGNORECASE | re.ASCII)
_DAWN = 6  # hours; few visits are earlier, and few durations longer


def read_times(raw: RawColumn, row_numbers: np.ndarray) -> TypedColumn | None:
    """The column as numbers, or None if it is not written as 2:35 or 14:05:30."""
    texts = raw.texts or []
    if not are_mostly(_CLOCK.fullmatch, texts):
        return None
    matches = list(map(_CLOCK.fullmatch, texts))
    times = [match for match in matches if match]
    if len(texts) > 1 and all(match[1] == "1" and match[2][-1] == "0" and not match[3] for match in times):
        return None  # titres: 1:10, 1:20, 1:40
    numbers = np.array([_number(match) if match else np.nan for match in matches])
    column = TypedColumn(raw.name, "number", np.append(numbers, np.nan)[raw.values])
    is_moment = any(match[4] for match in times) or _are_times_of_day(column)
    column.notes[TIME_OF_DAY if is_moment else "duration"] = "2:30 as 2.5"
    # Beside 1:02:10, the cell 58:30 may be minutes or hours.
    is_odd = [not match or (not is_moment and bool(match[3]) != bool(times[0][3])) for match in matches]
    if any(is_odd):
        position = is_odd.index(True)
        row = row_numbers[np.argmax(raw.values == position)]
        column.ask(
            f"Column {quote(raw.name)} holds times such as {quote(times[0][0])}, but has {quote(texts[position])} "
            f"in row {row}. Write every cell in one way, or " + EXCLUDE + ".",
            "exclude",
        )
    return column


def _number(match: re.Match[str]) -> float:
    first, second, third, half_of_day = match.groups()
    whole = int(first)
    if half_of_day:
        whole = whole % 12 + (12 if half_of_day.lower() == "p" else 0)
    return whole + float(second) / 60 + float(third or 0) / 3600


def _are_times_of_day(column: TypedColumn) -> bool:
    """Within 24 hours, and by day or named as a moment."""
    if column.extremes[1] >= 24 or names_duration(column.name):
        return False
    return names_moment(column.name) or bool(np.nanmedian(column.values) >= _DAWN)
