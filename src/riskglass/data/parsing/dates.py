"""Dates and times of day, held as days since 1970."""

import re
import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

CALENDAR_YEAR = "calendar year"  # the unit of a date that is a predictor
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_CLOCK = r"\d{1,2}:[0-5]\d(?::\d\d(?:\.\d+)?)?(?: ?[ap]m)?(?: ?(?:z|utc|[+-]\d\d:?\d\d))?"
_TWO_WAYS = re.compile(r"(\d{1,2})([./-])(\d{1,2})\2(?:\d\d|\d{4})\b")
_DATE = re.compile(
    rf"(?:\d{{4}}[./-]\d{{1,2}}[./-]\d{{1,2}}|{_TWO_WAYS.pattern}|(?:19|20)\d\d-(?:0\d|1[0-2])"
    rf"|(?:\d{{1,2}}(?:st|nd|rd|th)?[ ./-]*)?{_MONTH}[ ./-]*\d{{2,4}}|{_MONTH} \d{{1,2}}(?:st|nd|rd|th)?,? \d{{4}})"
    rf"(?:[ t:,]+{_CLOCK})?",
    re.IGNORECASE | re.ASCII,
)
_TIME = re.compile(_CLOCK, re.IGNORECASE | re.ASCII)
_LONGEST = 50  # characters; a longer text is spared the patterns
_SPREADSHEET_1970 = 25_569
_SPREADSHEET_1927, _SPREADSHEET_2119 = 10_000, 80_000  # the latest date of a cohort lies between them


def is_date(text: str) -> bool:
    return len(text) < _LONGEST and bool(_DATE.fullmatch(text) or _TIME.fullmatch(text))


def date_orders(texts: Sequence[str]) -> set[str]:
    """The orders of day and month that fit every text. Where the order does not matter, one is given."""
    pairs = [(int(match[1]), int(match[3])) for text in texts if (match := _TWO_WAYS.match(text))]
    if all(first == second for first, second in pairs):
        return {"month-first"}
    fits = {"day-first": max(pair[1] for pair in pairs) <= 12, "month-first": max(pair[0] for pair in pairs) <= 12}
    return {order for order, fit in fits.items() if fit}


def read_dates(texts: Sequence[str], order: str) -> np.ndarray:
    """Days since 1970, and NaN for text that is no date."""
    spelled = pd.Series(texts, dtype=object)
    # pandas would give a time of day today's date, and would swap the month and day of 2024/01/02 for `dayfirst`.
    spelled = spelled.where(spelled.str[1:3].str.count(":") == 0, "1970-01-01 " + spelled)
    days = _days(pd.to_datetime(spelled, format="ISO8601", errors="coerce", utc=True))
    rest = [row for row in np.flatnonzero(np.isnan(days)).tolist() if is_date(texts[row])]
    with warnings.catch_warnings(action="ignore"):
        others = pd.to_datetime(spelled[rest], format="mixed", dayfirst=order == "day-first", errors="coerce", utc=True)
    days[rest] = _days(others)
    return days


def dates_from_numbers(values: np.ndarray) -> np.ndarray | None:
    """Days since 1970, if the values are a spreadsheet's serial numbers or are written as 20240131."""
    low, high = np.fmin.reduce(values), np.fmax.reduce(values)
    if low >= 1 and _SPREADSHEET_1927 < high < _SPREADSHEET_2119:
        return values - _SPREADSHEET_1970
    if low >= 1800_01_01 and high <= 2200_12_31:
        return _days(pd.to_datetime(pd.Series(values).map("{:.0f}".format), format="%Y%m%d", errors="coerce", utc=True))
    return None


def as_years(days: np.ndarray) -> np.ndarray:
    return 1970 + days / 365.2425


def as_datetimes(days: np.ndarray) -> np.ndarray:
    return np.round(days * 86_400).astype("datetime64[s]")


def _days(moments: pd.Series) -> np.ndarray:
    seconds = moments.dt.tz_localize(None).to_numpy("datetime64[s]")
    return (seconds - np.datetime64(0, "s")) / np.timedelta64(1, "D")
