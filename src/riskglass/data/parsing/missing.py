"""The words and numbers that stand for a missing value."""

import numpy as np

from riskglass.data.parsing.levels import level_key, spell_number


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split("|"))


# Each is a level key.
MISSING_WORDS = _words(
    "na|n/a|n.a|n a|<na>|nan|nat|null|\\n|?|??|???|.|..|...|-|--|---|–|—|/|missing|not done|not recorded|not available"
    "|not measured|not tested|not assessed|not reported|not collected|not performed|no data"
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
_FAR, _APART, _JUST_OUTSIDE = 3, 1, 0.25
_NINES = [10.0**digits - 1 for digits in range(2, 9)]
_HIGH_CODES = np.array([*_NINES, 77, 88, 97, 98, 99.9, 99.99, 666, 777, 888, 997, 998, 999.9, 999.99, 7777, 8888, 9998])
CUSTOMARY_CODES = frozenset([9, *_HIGH_CODES, -7, -8, -9, *-_HIGH_CODES])
_USUAL_CODES = MISSING_WORDS | UNKNOWN_WORDS | {"", "none", "nil", "0", "-1", *map(spell_number, CUSTOMARY_CODES)}


def is_usual_code(text: str) -> bool:
    """Whether any table might write this for no value. Such a text is no patient's own, however few cells hold it."""
    return level_key(text) in _USUAL_CODES


def find_codes(values: np.ndarray) -> tuple[list[float], list[float]]:
    """The customary codes, such as 999 and -99, that lie apart from the real values: (certain ones, doubtful ones).

    A code among the real values is a real value. One above them is certain if the gap is three times their range, or
    as wide as their range when the code repeats. A negative one is also certain where no real value is negative.
    """
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    is_candidate = np.isin(distinct, list(CUSTOMARY_CODES))
    real = distinct[~is_candidate]
    if len(real) < 2:
        return [], []
    low, high = real[0], real[-1]
    certain, doubtful = [], []
    for code, repeats in zip(distinct[is_candidate].tolist(), counts[is_candidate], strict=True):
        gap = max(code - high, low - code) / (high - low)
        is_repeated, is_frequent = repeats > 1, repeats > 2
        if code == 9:  # too common a count or score, except beside yes and no
            is_certain = len(real) == 2 and high <= 2 and gap > _FAR
            is_doubtful = gap > _APART and is_frequent
        else:
            is_only_negative = code < 0 <= low and (code < -9 or is_repeated)
            is_certain = gap > _FAR or (gap > _APART and is_repeated) or is_only_negative
            is_doubtful = gap > _APART or (gap > _JUST_OUTSIDE and is_frequent)
        if is_certain:
            certain.append(code)
        elif is_doubtful:
            doubtful.append(code)
    return certain, doubtful
