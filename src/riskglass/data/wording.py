"""The phrases that messages share, and finding a column from the name that a user typed."""

import difflib
import unicodedata
from collections.abc import Iterable, Sequence

from riskglass.data.parsing.levels import spell_number
from riskglass.data.parsing.units import split_unit
from riskglass.errors import DataError
from riskglass.messages import Hint, Message, Remedy

LONGEST_QUOTE = 60
EXCLUDE = Message("exclude the column", Hint(Remedy("data.exclude", [...])))
OTHER_OUTCOME = Message("choose another column as the outcome", Hint(Remedy("data.outcome")))
OTHER_PATIENT = Message("choose another column as the patient", Hint(Remedy("data.patient")))


def quote(text: object) -> str:
    text = str(text)
    return repr(text if len(text) <= LONGEST_QUOTE else text[:LONGEST_QUOTE] + "…")


def join(parts: Iterable[object], most: int = 12) -> str:
    """Gives "a, b and c", or "a, b and 7 more"."""
    listed = list(parts)
    words = [str(part) for part in listed[:most]]
    if len(listed) > most:
        words.append(f"{len(listed) - most:,} more")
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def listing(names: Iterable[object], most: int = 12) -> str:
    return join(map(quote, names), most)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def span_text(low: float | None, high: float | None, unit: str = "") -> str:
    """Gives "0 to 80 mmHg", "at least 0" or "at most 80"."""
    ends = " to ".join(spell_number(end) for end in (low, high) if end is not None)
    opening = "at most" if low is None else "at least" if high is None else ""
    return f"{opening} {ends} {unit}".strip()


def row_list(numbers: Iterable[int]) -> str:
    numbers = list(numbers)
    return ("row " if len(numbers) == 1 else "rows ") + join(numbers, 6)


def name_key(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())


def name_keys(names: Sequence[str]) -> list[str]:
    """The keys of tidy names, made together, as the rows of a wide table are long."""
    return [key.strip() for key in name_key("\0".join(names)).split("\0")]


def _key_without_unit(name: str) -> str:
    return name_key(split_unit(name)[0])


def match_name(name: str, names: Iterable[str]) -> str | None:
    """The name itself, or the only one that differs from it in case, spaces, underscores or a bracketed unit."""
    names = list(names)
    if name in names:
        return name
    for key in (name_key, _key_without_unit):
        wanted = key(name)
        if len(matches := [other for other in names if key(other) == wanted]) == 1:
            return matches[0]
    return None


def find_name(name: str, names: Iterable[str], purpose: str = "", noun: str = "column", key: str | None = None) -> str:
    """As `match_name`, but an error suggests the nearest name. `key` is the setting that gave the name."""
    names = list(names)
    if (match := match_name(name, names)) is not None:
        return match
    by_key = {name_key(other): other for other in names}
    near = difflib.get_close_matches(name_key(name), by_key, 1) or [
        other for other in by_key if name_key(name) in other
    ]
    hint = f"Did you mean {quote(by_key[near[0]])}?" if near else f"The {noun}s are {listing(names, 30)}."
    raise DataError(f"There is no {noun} {quote(name)}{f' ({purpose})' if purpose else ''}. {hint}", setting=key)
