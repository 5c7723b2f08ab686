"""Numbers as people write them: decimal commas, thousands marks, units and detection limits."""

import math
import re
import unicodedata
from collections.abc import Iterable
from itertools import filterfalse, islice
from typing import NamedTuple

_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'", "≤": "<=", "≥": ">="} | {s: f"^{s}" for s in "⁰¹²³⁴⁵⁶⁷⁸⁹"})
_QUANTITY = re.compile(
    r"(?P<limit>[<>]=?)? ?(?P<currency>[$€£])? ?"
    r"(?P<digits>[+-]?(?:[0-9][0-9.,' ]*[0-9]|[0-9]|[.,][0-9]+)\.?(?:[eE][+-]?[0-9]{1,3})?)"
    r" ?(?P<unit>(?:[^\W\d_]|[%‰°×$€£]|/[^\W\d_])\S{0,20}(?: Hg)?)?"
)
_WRITTEN = {
    mark: re.compile(rf"[+-]?(\d*|[1-9]\d{{0,2}}([{other} ']\d{{3}})+)([{mark}]\d*)?([eE][+-]?\d+)?")
    for mark, other in (".,", ",.")
}
_PLAIN = re.compile(r"-?[0-9]{1,15}(?:\.(?:[0-9]{1,2}|[0-9]{4,30}))?")  # most numbers, and never ambiguous
_SCORE = re.compile(r"([0-9]{1,3}(?:[.,][0-9]{1,2})?) ?/ ?([1-9][0-9]{0,2})")
_LONGEST = 60  # characters; a longer text is spared the pattern


class Quantity(NamedTuple):
    """`readings` maps each decimal mark under which the digits make sense to the number that they then give."""

    readings: dict[str, float]
    digits: str
    limit: str
    unit: str

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1

    def value(self, mark: str) -> float:
        """The number. "<5" gives half the limit, and ">5" one more in its last digit."""
        mark = mark if mark in self.readings else next(iter(self.readings))
        number = self.readings[mark]
        if self.limit in ("", ">=") or (self.limit == "<=" and number <= 0):
            return number
        if self.limit != ">" and number > 0:
            return number / 2
        decimals = len(self.digits.partition(mark)[2])
        return round(number + (1 if self.limit == ">" else -1) * 10.0**-decimals, decimals)


def plain_number(text: str) -> float:
    """The number, or NaN unless it has only one reading and no limit or unit."""
    return float(text) if _PLAIN.fullmatch(text) else math.nan


def read_quantity(text: str) -> Quantity | None:
    if _PLAIN.fullmatch(text):
        return Quantity(dict.fromkeys("." if "." in text else ".,", float(text)), text, "", "")
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_SIGNS))
    match = _QUANTITY.fullmatch(text) if len(text) <= _LONGEST else None
    if not match:
        return None
    digits = match["digits"]
    readings = {
        mark: float(re.sub(f"[{other} ']", "", digits).replace(",", "."))
        for mark, other in (".,", ",.")
        if _WRITTEN[mark].fullmatch(digits)
    }
    if not readings or not all(map(math.isfinite, readings.values())):
        return None
    return Quantity(readings, digits, match["limit"] or "", match["unit"] or match["currency"] or "")


def is_quantity(text: str) -> bool:
    return bool(_PLAIN.fullmatch(text) or read_quantity(text))


def read_score(text: str) -> tuple[str, str] | None:
    """("24", "30") from "24/30". A pressure of "120/80" is no score."""
    match = _SCORE.fullmatch(text)
    return (match[1], match[2]) if match and float(match[1].replace(",", ".")) <= int(match[2]) else None


def marks_of_texts(texts: Iterable[str]) -> set[str]:
    """As `proven_marks`. Plain numbers can prove only the point, so one of those speaks for them all."""
    marked = {text for text in texts if "." in text or "," in text}
    others = set(filterfalse(_PLAIN.fullmatch, marked))
    return proven_marks(map(read_quantity, [*others, *islice(marked - others, 1)]))


def proven_marks(quantities: Iterable[Quantity | None]) -> set[str]:
    """The decimal marks that these numbers show to be in use: "2,5" and "1.234.567" both prove the comma."""
    return {mark for quantity in quantities if quantity and len(quantity.readings) == 1 for mark in quantity.readings}
