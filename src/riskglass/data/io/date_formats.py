"""SPSS, Stata and SAS hold a date or a time as a number, and only its display format says so.

ReadStat's wrapper knows few of the formats, wraps a duration at 24 hours, and gives up on a file with one bad date.
"""

import datetime
import re
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, Literal, NamedTuple

_SPSS_ORIGIN, _ORIGIN_1960 = datetime.datetime(1582, 10, 14), datetime.datetime(1960, 1, 1)
_DAY = 86_400  # seconds
_LONGEST_DURATION = 10 * 365 * _DAY  # a larger number in a time's format is a moment whose date is not shown
_STATA_WEEKS = 52  # in every year, so the last is longer
_STATA_MONTHS = {"m": 1, "q": 3, "h": 6}  # in a month, a quarter and a half year


class Scale(NamedTuple):
    """`moment` turns a stored number into what it stands for. Times are `seconds` to the unit."""

    shows: Literal["date", "datetime", "time", "duration"]
    moment: Callable[[float], datetime.datetime]
    seconds: float = 1


def _counted(origin: datetime.datetime, seconds: float) -> Callable[[float], datetime.datetime]:
    return lambda number: origin + datetime.timedelta(seconds=number * seconds)


def _stata_period(letter: str) -> Callable[[float], datetime.datetime]:
    def first_day(number: float) -> datetime.datetime:
        if letter == "w":
            years, weeks = divmod(int(number), _STATA_WEEKS)
            return datetime.datetime(_ORIGIN_1960.year + years, 1, 1) + datetime.timedelta(weeks=weeks)
        years, months = divmod(int(number) * _STATA_MONTHS[letter], 12)
        return datetime.datetime(_ORIGIN_1960.year + years, months + 1, 1)

    return first_day


_WIDTH = r"\d*\.?\d*"
_SPSS = {
    rf"([AEJS]?DATE|QYR|MOYR|WKYR){_WIDTH}": Scale("date", _counted(_SPSS_ORIGIN, 1)),
    rf"(DATETIME|YMDHMS){_WIDTH}": Scale("datetime", _counted(_SPSS_ORIGIN, 1)),
    rf"TIME{_WIDTH}": Scale("time", _counted(_SPSS_ORIGIN, 1)),
    rf"DTIME{_WIDTH}": Scale("duration", _counted(_SPSS_ORIGIN, 1)),
}
_STATA = {
    r"%-?t?d.*": Scale("date", _counted(_ORIGIN_1960, _DAY)),
    r"%-?t[cC]([Hh]{2}|Hh|hH|MM|mm|SS|ss|\.s+|[ap]\.?m\.?|[AP]\.?M\.?|[:._])+": Scale(
        "time", _counted(_ORIGIN_1960, 0.001), 0.001
    ),
    r"%-?t[cC].*": Scale("datetime", _counted(_ORIGIN_1960, 0.001)),
    **{f"%-?t{letter}.*": Scale("date", _stata_period(letter)) for letter in "wmqh"},
}
_SAS = {
    r"(DATE|DAY|DOWNAME|JULDAY|JULIAN|MONNAME|MONTH|MONYY|QTRR?|YEAR|YYMON|WEEK(DATE|DATX|DAY|[UVW])|WORDDAT[EX]"
    r"|(DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|YYQR?)[BCDNPS]?|(B|E|IS)8601DA|NLDATE[A-Z]*|MINGUO|NENGO"
    rf"|[A-Z]{{3}}DF(DD|DE|DN|DWN|MN|MY|WDX|WKX)){_WIDTH}": Scale("date", _counted(_ORIGIN_1960, _DAY)),
    r"(DATETIME|DATEAMPM|MDYAMPM|DT(DATE|MONYY|WKDATX|YEAR|YYQC)|(B|E|IS)8601(D[NTXZ]|LX)|NLDATM[A-Z]*"
    rf"|[A-Z]{{3}}DFDT){_WIDTH}": Scale("datetime", _counted(_ORIGIN_1960, 1)),
    rf"(TIME|TIMEAMPM|TOD|HHMM|NLTIM(E|AP)|(B|E|IS)8601(T[MZ]|LZ)){_WIDTH}": Scale("time", _counted(_ORIGIN_1960, 1)),
}
_SCALES = {"sav": _SPSS, "por": _SPSS, "dta": _STATA, "sas7bdat": _SAS, "xport": _SAS}


def scale_of(format_name: str, display: str | None) -> Scale | None:
    """None unless a column with this `display` format, in this kind of file, holds dates or times."""
    display = display or ""
    if format_name != "dta":  # only Stata's formats have a meaning in their case
        display = display.upper()
    return next((scale for pattern, scale in _SCALES[format_name].items() if re.fullmatch(pattern, display)), None)


def on_scale(numbers: Sequence[float | None], scale: Scale) -> list[Any]:
    """Dates, times of day or durations. A number that no date corresponds to stays as it is."""
    shows = scale.shows
    if shows == "time":
        seconds = [number * scale.seconds for number in numbers if number is not None]
        if max(map(abs, seconds), default=0) > _LONGEST_DURATION:
            shows = "datetime"
        elif not all(0 <= each < _DAY for each in seconds):
            shows = "duration"

    @cache
    def converted(number: float) -> Any:
        try:
            if shows == "duration":
                return datetime.timedelta(seconds=number * scale.seconds)
            moment = scale.moment(number)
        except (OverflowError, ValueError):
            return number
        return {"date": moment.date(), "time": moment.time(), "datetime": moment}[shows]

    return [None if number is None else converted(number) for number in numbers]
