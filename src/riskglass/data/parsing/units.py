"""Units of measurement, as written in headers and cells."""

import re
import unicodedata
from collections.abc import Iterable

_TIME = {
    spelling: unit
    for unit, spellings in {
        "y": "yr yrs year years yo",
        "mo": "mos month months",
        "wk": "wks week weeks",
        "d": "day days",
        "h": "hr hrs hour hours",
        "min": "mins minute minutes",
        "s": "sec secs second seconds",
    }.items()
    for spelling in spellings.split()
}
# Where a capital makes another unit: G/L counts cells and g/L weighs, and mM is molar where mm is a length.
_BY_CASE = {"G/L": "10^9/l", "G/l": "10^9/l", "T/L": "10^12/l", "T/l": "10^12/l", "MU": "10^6u", "MIU": "10^6iu"}
_BY_CASE |= {f"{prefix}M": f"{prefix}mol/l" for prefix in "munp"}
_BASE = r"(?:[kdcmunpf]?(?:g|l|m|mol|eq|iu|u|s|hz|pa|v|gy|cal|osm)|y|mo|wk|d|h|min|%|‰|cells|copies|beats)\^?[23]?"
_KNOWN = re.compile(
    rf"(?:{_BASE}|[x×*]?10\^?\d+|-)?(?:/[\d.]*{_BASE})+|(?:10\^6)?{_BASE}"
    r"|mmhg|cmh2o|bpm|db|lbs?|oz|in|ft|cc|°[cf]?|points?|pts|units?|[$€£]"
)
_LONGEST = 30  # characters; a longer text is spared the pattern
_RIGHT = ("r", "rt", "right")
_BRACKETED = re.compile(r"(.*?) ?[(\[]([^()\[\]]+)[)\]]")


def unit_key(unit: str) -> str:
    """The key under which "µg/L" and "ug/l", or "y" and "years", are one unit, and "G/L" and "g/L" are two."""
    typed = unicodedata.normalize("NFKC", unit).replace(" ", "").rstrip(".").replace("μ", "u")
    key = _BY_CASE.get(typed, typed.casefold()).replace("μ", "u").replace("mcg", "ug").replace("percent", "%")
    key = re.sub(r"^[x×*]?10\^?(?=\d+/)", "10^", key)
    return "/".join(_TIME.get(part, part) for part in key.split("/"))


def is_unit(text: str) -> bool:
    return len(text) < _LONGEST and bool(_KNOWN.fullmatch(unit_key(text)))


def is_time_unit(text: str) -> bool:
    return unit_key(text) in _TIME.values()


def is_left_side(name: str, names: Iterable[str]) -> bool:
    """Whether a name's "(L)" is the left and not litres, as it is where another ends in "(R)"."""
    stem, unit = split_unit(name)
    if unit.casefold() != "l":
        return False
    matches = filter(None, map(_BRACKETED.fullmatch, names))
    return any(match[1].casefold() == stem.casefold() and match[2].casefold() in _RIGHT for match in matches)


def names_unit(name: str, unit: str) -> bool:
    """Whether a name ends in the unit, as "weight_kg" and "age in years" do."""
    *start, last = re.split(r"[ _.]+", name)
    return bool(start) and unit_key(last) == unit_key(unit)


def split_unit(name: str) -> tuple[str, str]:
    """("crp", "mg/L") from "crp [mg/L]". Brackets that hold no known unit stay in the name."""
    match = _BRACKETED.fullmatch(name) if name.endswith((")", "]")) else None
    return (match[1], match[2]) if match and is_unit(match[2]) else (name, "")
