"""The words and numbers that stand for a missing value."""

from collections.abc import Iterable

import numpy as np

from riskglass.data.parsing.levels import level_key, spell_number


def _words(text: str) -> frozenset[str]:
    """Registries put such words in brackets, as in "[Not Available]"."""
    words = text.split("|")
    bracketed = (form.format(word) for word in words if word[0].isalpha() for form in ("[{}]", "({})", "<{}>"))
    return frozenset([*words, *bracketed])


# Each is a level key.
MISSING_WORDS = _words(
    "na|n/a|n.a|n a|<na>|nan|nat|null|\\n|?|??|???|.|..|...|-|--|---|–|—|/|missing|not done|not recorded|not available"
    "|not measured|not tested|not assessed|not reported|not collected|not performed|not evaluated|no data"
    "|#n/a|#div/0!|#value!|#ref!|#name?|#num!|#null!|#spill!|#calc!"
)
# These say that nobody took the measurement. Any other missing word says only that its value is not known.
NOT_MEASURED_WORDS = _words("not measured|not done|not tested|not applicable")
INFINITE_WORDS = _words("inf|-inf|+inf|infinity|-infinity|∞")
# Beside numbers, grades, or yes and no, these are missing. In an open list, such as ethnic groups, they are levels.
UNKNOWN_WORDS = INFINITE_WORDS | _words(
    "unknown|unk|not known|don't know|do not know|dk|nk|nd|n.d|n/d|nr|refused|declined|pending|not applicable"
    "|undetermined|not stated|*"
)

# How far a code lies beyond the real values, in multiples of their range.
_FAR, _APART, _DIGIT_APART, _JUST_OUTSIDE = 10, 1, 0.75, 0.25
# The same as a factor, without which an oxygen saturation of 88 would lie apart from those of 95 to 100.
_FAR_FACTOR, _APART_FACTOR, _JUST_OUTSIDE_FACTOR = 5, 1.5, 1.15
_FREQUENT = 3  # cells
_NINES = [10.0**digits - 1 for digits in range(2, 9)]
_HIGH_CODES = np.array([*_NINES, 77, 88, 97, 98, 99.9, 99.99, 666, 777, 888, 997, 998, 999.9, 999.99, 7777, 8888, 9998])
_CODES = [9, *_HIGH_CODES.tolist(), -1, -7, -8, -9, *(-_HIGH_CODES).tolist()]
_USUAL_CODES = MISSING_WORDS | UNKNOWN_WORDS | {"", "none", "nil", "0", *map(spell_number, _CODES)}


def with_short_floats(numbers: Iterable[float]) -> dict[float, float]:
    """Each number under itself, and under what a 4-byte float makes of it: Stata holds 99.9 as 99.9000015."""
    exact = {number: number for number in numbers}
    return {float(np.float32(number)): number for number in exact if number % 1} | exact


CUSTOMARY_CODES = with_short_floats(_CODES)


def is_usual_code(text: str) -> bool:
    """Whether any table might write this for no value. Such a text is no patient's own, however few cells hold it."""
    return level_key(text) in _USUAL_CODES


def find_codes(values: np.ndarray) -> tuple[list[float], list[float]]:
    """The customary codes, such as 999 and -99, that lie apart from the real values: (certain ones, doubtful ones).

    From each end of the real values outwards, a customary number is real too until a gap comes. Those beyond the gap
    are codes. Only nines that repeat and lie very far off are certain.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    cells = dict(zip(distinct.tolist(), counts.tolist(), strict=True))
    # Surveys write 7 for refused and 8 for not applicable, beside 9 for not known.
    customary = {*CUSTOMARY_CODES, 7, 8} if distinct[-1:].tolist() == [9] else CUSTOMARY_CODES.keys()
    real = [value for value in cells if value not in customary]
    if len(real) < 2:
        return [], []
    low, high = real[0], real[-1]
    above = [value for value in cells if value > high]
    while above and not _is_apart(above[0], sum(cells[code] for code in above), low, high):
        high = above.pop(0)
    below = [value for value in reversed(cells) if value < low]
    while below and not _is_apart(below[0], sum(cells[code] for code in below), low, high):
        low = below.pop(0)
    codes = sorted([*below, *above])
    certain = [code for code in codes if cells[code] > 1 and _is_certain(code, low, high)]
    written = {code: CUSTOMARY_CODES.get(code, code) for code in codes}
    return [written[code] for code in certain], [written[code] for code in codes if code not in certain]


def _gap(code: float, low: float, high: float) -> float:
    return max(code - high, low - code) / (high - low)


def _is_apart(code: float, n_cells: int, low: float, high: float) -> bool:
    gap, is_frequent = _gap(code, low, high), n_cells >= _FREQUENT
    if code == -1:  # the floor of many a scale that also has 0
        return code < 0 < low and is_frequent and gap > _JUST_OUTSIDE
    if code < 0 <= low:
        return n_cells > 1 or code <= -_NINES[0] or gap > _APART
    if 0 < code < low:
        return is_frequent and gap > _APART and low > _APART_FACTOR * code
    if 0 < code <= 9:  # too common a count or score to ask about one or two
        return (is_frequent and gap >= _DIGIT_APART) or gap > _FAR_FACTOR
    factor = abs(code) / max(abs(low), abs(high))
    is_spike = is_frequent and gap > _JUST_OUTSIDE and factor > _JUST_OUTSIDE_FACTOR
    return is_spike or (gap > _APART and factor > _APART_FACTOR)


def _is_certain(code: float, low: float, high: float) -> bool:
    if abs(code) not in _NINES:
        return False
    if code < 0 <= low:
        return _gap(code, low, high) > _APART
    return _gap(code, low, high) > _FAR and abs(code) > _FAR_FACTOR * max(abs(low), abs(high))
