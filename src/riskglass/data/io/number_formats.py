"""What a spreadsheet's number format adds to a cell's meaning: a percentage, or the leading zeros of a code."""

import re
from dataclasses import dataclass

# Quoted or escaped text, then what shows nothing (a colour or a condition, padding, a fill), then any one character.
_TOKEN = re.compile(r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[[^\]]*\]|[_*].|(?P<symbol>.)')
_CODE_SYMBOLS = frozenset("0- ()")
_DIGITS_KEPT = 15  # as in Excel; more would show the error of multiplying by 100


@dataclass(frozen=True)
class Percentage:
    """A fraction that is shown as a percentage."""

    fraction: float

    @property
    def percent(self) -> float:
        return float(f"{self.fraction * 100:.{_DIGITS_KEPT}g}")


@dataclass(frozen=True)
class NumberFormat:
    """A percentage, or else a code's pattern, in which None stands for a digit."""

    is_percentage: bool = False
    pattern: tuple[str | None, ...] = ()

    def shown(self, number: float) -> Percentage | str | float:
        if self.is_percentage:
            return Percentage(number)
        if number < 0 or not float(number).is_integer():
            return number
        n_places = self.pattern.count(None)
        digits = str(int(number)).zfill(n_places)
        n_leading = len(digits) - n_places + 1  # the first place takes any digits that are left over
        places = iter([digits[:n_leading], *digits[n_leading:]])
        return "".join(next(places) if part is None else part for part in self.pattern)


def read_format(code: str) -> NumberFormat | None:
    """None for a format that only rounds or decorates, such as `0.00`, or `0"%"` with its sign in quotes."""
    symbols: list[str] = []
    pattern: list[str | None] = []
    for token in _TOKEN.finditer(code):
        if token["symbol"] == ";":  # the later sections are for negative numbers, zero and text
            break
        if token["symbol"]:
            symbols.append(token["symbol"])
        pattern.append(None if token["symbol"] == "0" else token["symbol"] or token["quoted"] or token["escaped"] or "")
    if "%" in symbols:
        return NumberFormat(is_percentage=True)
    is_code = symbols.count("0") > 1 and _CODE_SYMBOLS.issuperset(symbols)
    return NumberFormat(pattern=tuple(pattern)) if is_code else None
