"""Bands and ratios that a spreadsheet took for dates: 3-5 becomes 5 March, and an acuity of 6/12 becomes 12 June."""

import re
from collections.abc import Collection

from riskglass.data.io.cells import RawColumn
from riskglass.data.wording import join, listing, quote
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

Pair = tuple[int, int]

_MOST_TEXTS = 40  # a column with more holds real dates, among which a band is a slip
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = f"(?P<name>{'|'.join(_MONTHS)})"
_WHOLE_DATE = re.compile(r"\d\d(?P<year>\d\d)-(?P<month>\d\d)-(?P<day>\d\d)(?: 00:00:00)?")
# As a spreadsheet shows them, and so writes them to a text file: 5-Mar, 05. Mar, Oct-14.
_SHORT_DATES = [
    re.compile(form, re.IGNORECASE) for form in (rf"(?P<n>\d\d?)[-. ]+{_MONTH}", rf"{_MONTH}[-. ]+(?P<n>\d\d)")
]
_PAIR = re.compile(r"(\d{1,3}) ?([-–/]) ?(\d{1,3})")
_OPEN_BAND = re.compile(r"[<>≤≥]=? ?\d{1,3}|\d{1,3} ?\+")


def ask_about_dates(raw: RawColumn, recoded: Collection[str]) -> Question | None:
    """None unless dates stand beside bands or ratios. Texts that the settings have `recoded` are answered for."""
    if not raw.texts or len(raw.texts) > _MOST_TEXTS:
        return None
    pairs = [match for text in raw.texts if (match := _PAIR.fullmatch(text))]
    kept = [match[0] for match in pairs] + list(filter(_OPEN_BAND.fullmatch, raw.texts))
    readings = {text: found for text in raw.texts if text not in recoded and (found := _readings(text))}
    if not kept or not readings:
        return None
    typed = [(int(match[1]), int(match[3])) for match in pairs]
    if pairs and all(match[2] == "/" for match in pairs):
        restored = {text: _as_ratio(found, typed) for text, found in readings.items()}
    else:
        typed += [(min(found[0]), max(found[0])) for found in readings.values() if len(found) == 1]
        restored = {text: _as_band(found, typed) for text, found in readings.items()}
    return Question(
        "bands-as-dates",
        f"Column {quote(raw.name)} has the dates {listing(restored)} beside {listing(kept, 3)}. "
        "Excel makes a date of a cell that is typed as 3-5 or 6/12.",
        "What was typed?",
        (
            Answer.of(f"They were {join(map(quote, restored.values()))}", Remedy("data.recode", restored, raw.name)),
            Answer.of("They are right as they are", Remedy("data.recode", {text: text for text in restored}, raw.name)),
            Answer.of("Leave the column out", Remedy("data.exclude", [raw.name])),
        ),
        raw.name,
    )


def _readings(text: str) -> list[Pair]:
    """The two numbers that may have been typed. The first of a month may also come from a month and a year."""
    if match := _WHOLE_DATE.fullmatch(text):
        year, month, day = map(int, match.groups())
        return [(month, day), (month, year)] if day == 1 else [(month, day)]
    matches = filter(None, (form.fullmatch(text) for form in _SHORT_DATES))
    return [(_MONTHS.index(match["name"].lower()) + 1, int(match["n"])) for match in matches]


def _as_band(readings: list[Pair], others: list[Pair]) -> str:
    """The reading that overlaps the fewest of the column's other bands."""
    bands = [sorted(pair) for pair in readings]
    low, high = min(bands, key=lambda band: sum(band[0] < top and bottom < band[1] for bottom, top in others))
    return f"{low}-{high}"


def _as_ratio(readings: list[Pair], others: list[Pair]) -> str:
    """The reading that shares a numerator or a denominator with most of the column's other ratios."""
    ratios = [ratio for pair in readings for ratio in (pair, (pair[1], pair[0]))]
    above, below = max(ratios, key=lambda ratio: sum(ratio[0] == top or ratio[1] == bottom for top, bottom in others))
    return f"{above}/{below}"
