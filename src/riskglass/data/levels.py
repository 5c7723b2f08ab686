"""When two spellings are one level, and in which order levels stand. It imports nothing heavy."""

import re
import unicodedata

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d{1,3})?", re.ASCII)


def level_key(value: object) -> str:
    """The key under which 1, 1.0 and "1", or "M" and "m ", are one level."""
    key = " ".join(unicodedata.normalize("NFKC", str(value)).casefold().split())
    return key if not _NUMBER.fullmatch(key) else spell_number(float(key))


def spell_number(number: float) -> str:
    return str(int(number)) if float(number).is_integer() else repr(float(number))
