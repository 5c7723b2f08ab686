"""Units of measurement, as written in headers and cells."""

import re
import unicodedata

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
_BASE = r"(?:[kdcmunpf]?(?:g|l|m|mol|eq|iu|u|s|hz|pa|v|gy|cal|osm)|y|mo|wk|d|h|min|%|‰|cells|copies|beats)\^?[23]?"
_KNOWN = re.compile(
    rf"(?:{_BASE}|[x×*]?10\^?\d+|-)?(?:/[\d.]*{_BASE})+|{_BASE}"
    r"|mmhg|cmh2o|bpm|db|lbs?|oz|in|ft|cc|°[cf]?|points?|pts|units?|[$€£]"
)
_LONGEST = 30  # characters; a longer text is spared the pattern
_BRACKETED = re.compile(r"(.*?) ?[(\[]([^()\[\]]+)[)\]]")


def unit_key(unit: str) -> str:
    """The key under which "µg/L" and "ug/l", or "y" and "years", are one unit."""
    key = unicodedata.normalize("NFKC", unit).casefold().replace(" ", "").rstrip(".")
    key = key.replace("μ", "u").replace("mcg", "ug").replace("percent", "%")
    return "/".join(_TIME.get(part, part) for part in key.split("/"))


def is_unit(text: str) -> bool:
    return len(text) < _LONGEST and bool(_KNOWN.fullmatch(unit_key(text)))


def names_unit(name: str, unit: str) -> bool:
    """Whether a name ends in the unit, as "weight_kg" and "age in years" do."""
    *start, last = re.split(r"[ _.]+", name)
    return bool(start) and unit_key(last) == unit_key(unit)


def split_unit(name: str) -> tuple[str, str]:
    """("crp", "mg/L") from "crp [mg/L]". Brackets that hold no known unit stay in the name."""
    match = _BRACKETED.fullmatch(name) if name.endswith((")", "]")) else None
    return (match[1], match[2]) if match and is_unit(match[2]) else (name, "")
