"""A dictionary's row as the texts that a user types, and back."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, get_args

from riskglass.data.dictionary.rows import DictionaryRow, Role
from riskglass.data.io.cells import spell_cell
from riskglass.data.parsing.levels import level_key, tidy
from riskglass.data.parsing.numbers import is_quantity, read_quantity
from riskglass.data.parsing.units import unit_key
from riskglass.data.schema import Kind
from riskglass.data.wording import name_key, quote
from riskglass.errors import DataError

# By the field of `DictionaryRow`, in the order of a draft.
HEADINGS = {
    "name": "Column",
    "read_as": "Read as",
    "label": "Label",
    "unit": "Unit",
    "role": "Role",
    "kind": "Kind",
    "levels": "Levels",
    "missing": "Missing codes",
    "minimum": "Minimum",
    "maximum": "Maximum",
}
ROLES: tuple[Role, ...] = get_args(Role)
KINDS: tuple[Kind, ...] = get_args(Kind)

_NOTHING = ("NA", "N/A", "n/a", "#N/A", "NULL", "null", "NaN", "nan", "-", "–", "—", ".")  # "Na" may be a label
_QUOTED = r'"(?:[^"]|"")*"'
_CODE = rf" *(?P<code>{_QUOTED}|(?:[<>]=|[^|;\n=])*?) *"
_LABEL = rf" *(?P<label>{_QUOTED}|(?:[<>]=|[^|;\n=])*?) *"
_ITEM = re.compile(rf"{_CODE}(?:(?<![<>])={_LABEL})?(?:[|;\n]|\Z)")
_NEEDS_QUOTES = re.compile(r'[|;="]|[<>]$')
_SEVERAL_NUMBERS = re.compile(r"[-+]?[\d.]+(?: ?(?:[,/–]|-|to|or|and|thru) ?| )[-+]?[\d.].*")
_LONGEST_LIST = 32_767  # characters, which is all that a spreadsheet's cell holds


def row_to_texts(row: DictionaryRow) -> dict[str, str]:
    """By the keys of `HEADINGS`. A level that is a bare number is followed by "=", which invites its label."""
    levels = (
        f"{_written(code)} = {_written(label)}".rstrip() if label or is_quantity(code) else _written(code)
        for code, label in row.levels.items()
    )
    missing = (f'"{code}"' if _is_several(code) and '"' not in code else _written(code) for code in row.missing)
    return {
        "name": row.name,
        "read_as": row.read_as,
        "label": row.label,
        "unit": row.unit,
        "role": row.role or "",
        "kind": row.kind or "",
        "levels": " | ".join(levels),
        "missing": " | ".join(missing),
        "minimum": spell_cell(row.minimum),
        "maximum": spell_cell(row.maximum),
    }


def row_from_texts(texts: Mapping[str, str]) -> DictionaryRow:
    """The row that these texts state, by the keys of `HEADINGS`. Any but the name may be absent."""
    name = tidy(texts["name"])
    given = {key: "" if tidy(text := texts.get(key, "")) in _NOTHING else text for key in HEADINGS}
    try:
        fields: dict[str, Any] = {
            "role": _choice(given["role"], "role", ROLES),
            "kind": _choice(given["kind"], "kind", KINDS),
            "levels": _levels(given["levels"]),
            "missing": tuple(_missing_codes(given["missing"])),
            "minimum": _limit(given, "minimum"),
            "maximum": _limit(given, "maximum"),
        }
    except DataError as error:
        raise DataError(f"{quote(name)} has {error}", column=name, setting="dictionary") from None
    return DictionaryRow(name, tidy(given["label"]), tidy(given["unit"]), read_as=tidy(given["read_as"]), **fields)


def _choice(text: str, what: str, choices: tuple[str, ...]) -> str | None:
    key = name_key(tidy(text))
    if key and key not in choices:
        raise DataError(f"the {what} {quote(tidy(text))}. Choose one of: {', '.join(choices)}. Or leave it empty.")
    return key or None


def _limit(texts: Mapping[str, str], end: str) -> float | None:
    if not (text := tidy(texts[end])):
        return None
    quantity = read_quantity(text)
    if quantity is None or quantity.limit or unit_key(quantity.unit) not in ("", unit_key(tidy(texts["unit"]))):
        raise DataError(f"the {end} {quote(text)}. Give a number alone, in the column's unit, or leave it empty.")
    if quantity.is_ambiguous and "e" in quantity.digits.lower():  # no thousands mark stands before an exponent
        return float(quantity.digits.replace(",", "."))
    if quantity.is_ambiguous:
        raise DataError(
            f"the {end} {quote(text)}, which could be read in two ways. Write it with no thousands mark or, if it is "
            f"a decimal, as {quantity.digits}0."
        )
    return quantity.value(".")


def _levels(text: str) -> dict[str, str]:
    pairs = [(_unquoted(code), _unquoted(label)) for code, label in _items(text, "levels")]
    keys = [level_key(code) for code, _ in pairs]
    if twice := [key for key in keys if keys.count(key) > 1]:
        raise DataError(f"the level {quote(twice[0])} twice. Keep one.")
    return dict(pairs)


def _missing_codes(text: str) -> Iterable[str]:
    for item, _ in _items(text, "missing codes"):
        for code in [item] if item.startswith('"') else item.split(", "):
            if not code.startswith('"') and _is_several(code):
                raise DataError(
                    f"the missing code {quote(code)}, which may be several. List each, as in 99 | 999, or put a single "
                    "code in double quotation marks."
                )
            yield _unquoted(code)


def _is_several(code: str) -> bool:
    return ", " in code or bool(_SEVERAL_NUMBERS.fullmatch(code))


def _items(text: str, what: str) -> list[tuple[str, str]]:
    """The codes and labels of "0 = No | 1 = Yes", with any quotation marks still on them."""
    text = "\n".join(map(tidy, text.splitlines()))
    items, position = [], 0
    while position < len(text):
        match = _ITEM.match(text, position) if len(text) <= _LONGEST_LIST else None
        if match is None or (match["label"] and not match["code"]):
            raise DataError(
                f"{what} that cannot be read: {quote(text[position:].strip())}. Write them as 0 = No | 1 = Yes, and "
                'put any text that holds "|", ";" or "=" in double quotation marks.'
            )
        if match["code"]:
            items.append((match["code"], match["label"] or ""))
        position = match.end()
    return items


def _written(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) or text in _NOTHING else text


def _unquoted(text: str) -> str:
    return tidy(text[1:-1].replace('""', '"') if re.fullmatch(_QUOTED, text) else text)
