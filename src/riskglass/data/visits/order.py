"""Which of two visits came first. Only what is proved counts, as a value from a later visit would be a leak."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from graphlib import CycleError, TopologicalSorter

import numpy as np

from riskglass.data.wording import name_key

Scale = Mapping[str, float]  # the place in time of some visits, by name

_OPENING_VISITS = (r"screening|sc", r"enroll?ment|inclusion", r"baseline|bl")
_DAYS = {"h|hours?": 1 / 24, "d|days?": 1, "w|wk|weeks?": 7, "m|mo|months?": 30.4375, "y|yr|years?": 365.25}
_FILLER = re.compile(r"\b(arm \d+$|visit|follow[ -]?up|fu)\b")
_NUMBER = r"((?<!\w)-\d+(?:\.\d+)?|\d+(?:\.\d+)?)"


def scales_of_names(names: Sequence[str]) -> list[Scale]:
    """What the names themselves say: screening before baseline, week 6 before month 3, and V2 before V10."""
    opening = {name: place for name in names if (place := opening_place(name)) is not None}
    days = {name: time for name in names if (time := _days(name)) is not None}
    since_opening = dict.fromkeys(opening, 0.0) | {name: time for name, time in days.items() if time > 0}
    numbered: dict[str, dict[str, float]] = defaultdict(dict)
    for name in names:
        if match := re.fullmatch(rf"(|v|t|visit|wave|time ?point|session|.*#) ?{_NUMBER}", name_key(name)):
            numbered[match[1]][name] = float(match[2])
    return [opening, days, since_opening, *numbered.values()]


def opening_place(name: str) -> int | None:
    """Higher for a later one of the visits with which a study opens. None for any other visit."""
    return next((place for place, words in enumerate(_OPENING_VISITS) if re.fullmatch(words, _plain(name))), None)


def _plain(name: str) -> str:
    return _FILLER.sub("", name_key(name)).strip()


def _days(name: str) -> float | None:
    for unit, days in _DAYS.items():
        if match := re.fullmatch(rf"(?:{unit}) ?{_NUMBER}|{_NUMBER}[ -]?(?:{unit})", _plain(name)):
            return float(match[1] or match[2]) * days
    return None


def order_in_file(visits: np.ndarray, patients: np.ndarray) -> list[int] | None:
    """The codes of `visits` in the order of every patient's rows, or None if patients differ in that."""
    rows = np.argsort(patients, kind="stable")
    before, after = rows[:-1], rows[1:]
    is_step = (patients[before] == patients[after]) & (visits[before] != visits[after])
    sorter: TopologicalSorter[int] = TopologicalSorter(dict.fromkeys(np.unique(visits).tolist(), ()))
    for first, second in np.unique(np.c_[visits[before], visits[after]][is_step], axis=0).tolist():
        sorter.add(second, first)
    try:
        return list(sorter.static_order())
    except CycleError:
        return None
