"""When two spellings are one level, and in which order levels stand. It imports nothing heavy."""

import re
import unicodedata
from collections.abc import Collection, Mapping, Sequence

POOLED = "(rare levels)"  # stands in a variable's levels for all those that too few patients hold
_ROWS_PER_SLIP = 20  # where odd spellings are commoner than one in so many, the list is an open one
_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)
_UNSEEN = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\ufeff\ud800-\udfff]")
_BAND = re.compile(r"[(\[]?(<|≤|under|below|less than|up to)?(?:over|above|more than|[>≥=$€£ ])*(\d+(?:\.\d+)?)")
_BAND_SIGN = re.compile(
    r"^(<|>|≤|≥|under|over|below|above|less than|more than|up to)|\d\w? ?(-|–|to) ?\D?\d|\d\+$|^[(\[].+,.+[)\]]$"
)
_TUMOUR_GRADE = re.compile(r"(y?[cp]?[tnm]|g)[0-4][a-d]?")  # as T2a, pN1 or G3
_GRADE = re.compile(r"(?:(?:stage|grade|class|nyha) )?(0|iv|v|i{1,3}|(?<= )\d)([a-d]?)")
_ROMAN = {"i": 1, "ii": 2, "iii": 3, "iv": 4, "v": 5}


def _ranks(scale: str) -> dict[str, int]:
    return {word: rank for rank, words in enumerate(scale.split(" < ")) for word in words.split("|")}


# Words of one rank are one level, where every level of the column is in the list.
# Letters and signs mean too many things to be in the long list: N and F may be "never" and "former".
_NO_YES = [
    _ranks(words)
    for words in (
        "no|n|0|false|unchecked|negative|neg|absent|nein|non|nee|nej|não|нет|否"
        " < yes|y|1|true|checked|positive|pos|present|ja|oui|si|sí|sim|да|是",
        "f|false < t|true",
        "-|neg|negative < +|pos|positive",
    )
]
_SEXES = _ranks("female|f|woman|women < male|m|man|men")
# Words of one rank stand at the same place in a scale, but stay levels of their own.
_SCALES = [
    _ranks(scale)
    for scale in (
        "none|no|n|absent|normal|nil|negative < trace|minimal|very mild|questionable < slight < mild|light < moderate"
        " < moderately severe|marked < severe|heavy < very severe|extreme|profound|critical",
        "none < very low < low < medium|intermediate|moderate|normal|middle|mid|average < high|elevated < very high",
        "very poor|very bad < poor|bad < fair|average|moderate < good < very good|vgood < excellent",
        "never < rarely|seldom < occasionally < sometimes < often|frequently < usually|very often < always",
        "never < yearly < monthly < weekly < daily",
        "none|not at all < a little|few < some|several|somewhat < quite a bit|many < most|a lot|very much < all",
        "strongly disagree < disagree < neutral|neither agree nor disagree < agree < strongly agree",
        "underweight < normal|normal weight < overweight < obese < severely obese|morbidly obese",
        "much worse < worse < same|unchanged < better|improved < much better|much improved",
        "normal|negative < borderline|equivocal|suspect < abnormal|positive|pathological",
        "small < medium < large",
        "negative|neg|-|0 < trace|+/-|± < +|1+ < ++|2+ < +++|3+ < ++++|4+",
    )
]


def tidy(text: str) -> str:
    """Text without stray spaces, unseen characters, or the apostrophe that keeps it from being a formula."""
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFC", _UNSEEN.sub("", text))
    text = " ".join(text.split())
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def tidy_all(texts: list[str]) -> list[str]:
    """One look at them all together shows that most texts, such as a million identifiers, are tidy already."""
    joined = "".join(texts)
    is_tidy = joined.isascii() and joined.isprintable() and " " not in joined and "'" not in joined
    return texts if is_tidy else list(map(tidy, texts))


def level_key(value: object) -> str:
    """The key under which 1, 1.0 and "1", or "M" and "m ", are one level."""
    text = str(value)
    if text.isascii() and text.isalpha():  # as most levels are
        return text.lower()
    key = tidy(unicodedata.normalize("NFKC", text).casefold())
    if key.isascii() and key.isdigit():
        return key.lstrip("0") or "0"  # a long record number would lose digits as a float
    if _NUMBER.fullmatch(key):
        return spell_number(float(key))
    return key[:-1] if key.endswith(".") and key[-2:-1].isalpha() else key


def spell_number(number: float) -> str:
    return str(int(number)) if float(number).is_integer() else repr(float(number))


def synonyms(keys: Collection[str]) -> dict[str, int] | None:
    """The list of two-valued words that holds all of `keys`, if there is one."""
    return _SEXES if _SEXES.keys() >= set(keys) else no_yes_words(keys)


def no_yes_words(keys: Collection[str]) -> dict[str, int] | None:
    """The list of words for no (0) and yes (1) that holds all of `keys`, if there is one."""
    wanted = set(keys)
    return next((words for words in _NO_YES if words.keys() >= wanted), None)


def graded_order(keys: Collection[str]) -> list[str] | None:
    """`keys` from least to most, if they are graded words, stages or bands of a number."""
    wanted = set(keys)
    for scale in _SCALES:
        if scale.keys() >= wanted:
            return sorted(keys, key=lambda key: (scale[key], key))
    stages = {key: match for key in keys if (match := _GRADE.fullmatch(key))}
    if len(stages) == len(keys):
        return sorted(keys, key=lambda key: (_ROMAN.get(stages[key][1]) or int(stages[key][1]), stages[key][2], key))
    tumour = [match[1] for match in map(_TUMOUR_GRADE.fullmatch, keys) if match]
    if len(tumour) == len(keys) and len(set(tumour)) == 1:
        return sorted(keys)
    bands = {key: match for key in keys if (match := _BAND.match(key)) and (_BAND_SIGN.search(key) or key.isdigit())}
    if len(bands) == len(keys) and not all(key.isdigit() for key in keys):
        return sorted(keys, key=lambda key: (float(bands[key][2]), not bands[key][1], not key.isdigit(), key))
    return None


def is_closed_list(keys: Collection[str]) -> bool:
    """Whether the levels are yes and no, the sexes or grades, beside which "unknown" is no level."""
    return bool(synonyms(keys) or graded_order(keys))


def stray_keys(rows: Mapping[str, int], several: int) -> set[str]:
    """The few slips, such as "femal", in what the keys that `several` rows hold show to be a closed list."""
    common = [key for key in rows if rows[key] >= several]
    if len(common) < 2 or not is_closed_list(common):
        return set()
    strays = {key for key in rows if rows[key] < several and not is_closed_list([*common, key])}
    are_few = sum(rows[key] for key in strays) <= max(1, sum(rows.values()) / _ROWS_PER_SLIP)
    return strays if are_few and is_closed_list(rows.keys() - strays) else set()


def plain_order(keys: Collection[str]) -> list[str]:
    """No before yes, numbers by size, then the alphabet: an order that no file's spelling or row order changes."""
    if words := synonyms(keys):
        return sorted(keys, key=words.__getitem__)
    return sorted(keys, key=lambda key: (0, float(key), key) if _NUMBER.fullmatch(key) else (1, 0, key))


def level_positions(levels: Sequence[str], codes: Sequence[str] = ()) -> dict[str, int]:
    """The position in `levels` of every key that names one: its own, its code's and its synonyms'."""
    own = {level_key(level): position for position, level in enumerate(levels)}
    words = synonyms(own.keys() - {POOLED}) or {}
    position_of_rank = {words[key]: position for key, position in own.items() if key in words}
    alike = {word: position_of_rank[rank] for word, rank in words.items() if rank in position_of_rank}
    return alike | {level_key(code): position for position, code in enumerate(codes)} | own
