"""One variable's values for new patients, read by the rules of training."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from typing import Any

import numpy as np

from riskglass.data.conform.ranges import is_age_in_years, ranges_of
from riskglass.data.conform.row_warnings import ValueProblem
from riskglass.data.io.cells import NO_CODEBOOK, RawColumn, keys_of
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.dates import CALENDAR_YEAR, as_years
from riskglass.data.parsing.infer_types import TypeReader
from riskglass.data.parsing.levels import is_closed_list, level_key, level_positions, spell_number
from riskglass.data.parsing.mark_missing import keys_for
from riskglass.data.parsing.missing import INFINITE_WORDS, NOT_MEASURED_WORDS, UNKNOWN_WORDS
from riskglass.data.parsing.names import names_date
from riskglass.data.parsing.numbers import is_quantity, plain_number, read_quantity
from riskglass.data.parsing.units import names_unit, split_unit, unit_key
from riskglass.data.schema import POOLED, Column, Variable
from riskglass.data.settings import EVERY_COLUMN, ReadSettings
from riskglass.data.wording import listing, quote
from riskglass.errors import DataError
from riskglass.messages import Advice, Remedy

_FEW_ROWS = 100  # for more, a look at the whole column is quicker than one at each cell
_ALIKE = 0.8  # the share of letters that a misspelt word has in common with the right one
_SHORTEST_MISSPELT = 3  # letters; "Site B" is no slip for "Site A"
_WORD_OR_SIGN = re.compile(r"[^\W_]+|[<>≤≥+]|-$")
_ROMAN_LETTERS = frozenset("ivxabcd")  # nor is stage IIIB one for IIIA


@dataclass(eq=False)
class Reading:
    """A variable's values, with the problems in how they were read, each with the positions of its rows."""

    values: np.ndarray
    not_measured: np.ndarray
    problems: list[tuple[ValueProblem, np.ndarray]] = field(default_factory=list)
    columns: list[TypedColumn] = field(default_factory=list)

    def flag(self, problem: ValueProblem, rows: np.ndarray) -> None:
        """`rows` is a mask."""
        if rows.any():
            self.problems.append((problem, np.flatnonzero(rows)))


def as_in_training(raw: RawColumn, variable: Variable, settings: ReadSettings) -> np.ndarray | list[float] | None:
    """The values, if each is a plain number in range or a level as the model spells it: nothing needs deciding."""
    has_rules = variable.missing_codes or variable.missing_ranges or EVERY_COLUMN in settings.missing
    has_rules = has_rules or any(variable.name in rule for rule in (settings.missing, settings.recode, settings.units))
    if has_rules or raw.codebook is not NO_CODEBOOK or raw.gap_words:
        return None
    if len(raw.values) <= _FEW_ROWS:
        cells = raw.values.tolist()
        if raw.texts is not None:
            cells = [raw.texts[position] if position >= 0 else "" for position in cells]
        return _plain_values(cells, variable)
    # A long column is judged by its ends, or by its distinct texts.
    if variable.kind == "numeric":
        if raw.texts is not None:
            return None
        ends = [np.fmin.reduce(raw.values), np.fmax.reduce(raw.values)]
        return raw.values if _plain_values(ends, variable) else None
    raw = raw.as_text()
    positions = _plain_values(raw.texts or [], variable)
    return np.array(positions, float).take(raw.values) if positions and raw.values.min() >= 0 else None


def _plain_values(cells: list[Any], variable: Variable) -> list[float] | None:
    """`cells` are all texts or all numbers."""
    are_texts = bool(cells) and isinstance(cells[0], str)
    if variable.kind != "numeric":
        levels = cells if are_texts else list(map(spell_number, cells))
        return list(map(variable.levels.index, levels)) if set(levels).issubset(variable.levels) else None
    numbers = list(map(plain_number, cells)) if are_texts else cells
    low, high = ranges_of(variable).expected
    has_own_unit = split_unit(variable.name)[1] in ("", variable.unit)
    is_plain = has_own_unit and not names_date(variable.name)
    return numbers if is_plain and all(math.isfinite(number) and low <= number <= high for number in numbers) else None


def read_variable(reader: TypeReader, raw: RawColumn, variable: Variable) -> Reading:
    """Text that cannot be read is refused. A value that would need a guess has a problem that withholds its row."""
    book = raw.codebook
    if variable.missing_codes or variable.missing_ranges:
        # A file that has its own label for a code may mean something else by it.
        codes = [code for code in variable.missing_codes if code not in book.value_labels]
        ranges = (*book.missing_ranges, *variable.missing_ranges)
        raw = replace(raw, codebook=replace(book, missing=(*book.missing, *codes), missing_ranges=ranges))
    reading = (_read_numbers if variable.kind == "numeric" else _read_levels)(reader, raw, variable)
    labels = book.value_labels
    words = NOT_MEASURED_WORDS | {code for code in labels if level_key(labels[code]) in NOT_MEASURED_WORDS}
    reading.not_measured = _rows_saying(raw.as_text() if labels else raw, words) & np.isnan(reading.values)
    return reading


def _rows_saying(raw: RawColumn, keys: frozenset[str]) -> np.ndarray:
    if raw.texts is None:
        return np.zeros(len(raw.values), bool)
    return np.array([*(key in keys for key in keys_of(raw.texts)), False])[raw.values]


def _read_numbers(reader: TypeReader, raw: RawColumn, variable: Variable) -> Reading:
    column = reader.type(raw, "numeric")
    values = _numbers(column, variable)
    reading = Reading(values, np.zeros(len(values), bool), columns=[column])
    settings = reader.settings
    recoded = map(level_key, settings.recode.get(variable.name, ()))
    settled = {*raw.codebook.missing, *keys_for(settings.missing, variable.name), *recoded}
    infinite = _rows_saying(raw, INFINITE_WORDS - settled)
    if raw.texts is None and not raw.gap_words and "inf" not in settled:
        infinite = np.isinf(raw.values)
    reading.flag(ValueProblem("infinite-value", "is infinite", "Correct it, or leave it blank."), infinite)
    reading.flag(
        ValueProblem(
            "unclear-value", "is 'none', which may mean 0 or that it is not known", "Give 0, or leave it blank."
        ),
        _rows_saying(raw, frozenset({"none"} - settled)),
    )
    if _has_unknown_unit(column, variable):
        rows = ~np.isnan(values)
        if not (raw.codebook.unit or split_unit(raw.name)[1]):
            is_bare = [bool((quantity := read_quantity(text)) and not quantity.unit) for text in raw.texts or ()]
            rows &= ~np.array([*is_bare, True])[raw.values]
        fault = f"is given as {quote(column.unit)}, but the model's own data named no unit"
        reading.flag(ValueProblem("unknown-unit", fault, "Give the number alone, in the unit of those data."), rows)
    return reading


def _numbers(column: TypedColumn, variable: Variable) -> np.ndarray:
    column.check()
    name = quote(variable.name)
    if column.form == "date" and variable.unit != CALENDAR_YEAR:
        raise DataError(
            f"Column {name} should hold numbers, but holds dates. Correct the column.", column=variable.name
        )
    values = as_years(column.values) if column.form == "date" else column.values
    if column.unit and variable.unit and unit_key(column.unit) != unit_key(variable.unit):
        factors = Remedy("data.units", {variable.unit: 1, column.unit: ...}, variable.name)
        raise DataError(
            f"Column {name} is in {column.unit}, but the model takes {variable.unit}."
            + Advice("Convert it, or give ", factors, "."),
            column=variable.name,
            setting="units",
        )
    return values


def _has_unknown_unit(column: TypedColumn, variable: Variable) -> bool:
    """Where training named no unit, nothing tells whether "71 months" is in the model's own."""
    if variable.unit or not column.unit or "converted" in column.notes or names_unit(variable.name, column.unit):
        return False
    if column.unit == split_unit(variable.name)[1]:  # training took it for no unit, as in "(L)" for the left side
        return False
    return not (unit_key(column.unit) == "y" and is_age_in_years(variable.name, "", variable.high or 0))


def _read_levels(reader: TypeReader, raw: RawColumn, variable: Variable) -> Reading:
    column = _type_levels(reader, raw, variable)
    positions, cells = known_positions(column, variable.levels, variable), column.positions
    pool = variable.levels.index(POOLED) if POOLED in variable.levels else np.nan
    values = np.append(np.where(positions < 0, pool, positions), np.nan)[cells]
    reading = Reading(values, np.zeros(len(values), bool), columns=[column])
    unseen = np.flatnonzero(np.append(positions < 0, False)[cells])
    by_level = unseen[np.argsort(cells[unseen], kind="stable")]
    for rows in np.split(by_level, np.flatnonzero(np.diff(cells[by_level])) + 1) if len(unseen) else ():
        reading.problems.append((_unseen_level(column.levels[cells[rows[0]]], variable), rows))
    return reading


def _type_levels(reader: TypeReader, raw: RawColumn, variable: Variable) -> TypedColumn:
    """Type the column so that the words which were levels, or were missing, in training are so again."""
    listed = [level_key(level) for level in variable.levels if level != POOLED]
    # In an open list, such as ethnic groups, a rare "unknown" was pooled with the other rare levels.
    was_pooled = POOLED in variable.levels and not (is_closed_list(listed) or all(map(is_quantity, listed)))
    gaps = NOT_MEASURED_WORDS if was_pooled else UNKNOWN_WORDS - INFINITE_WORDS
    raw = replace(raw, codebook=replace(raw.codebook, missing=(*raw.codebook.missing, *gaps)))
    return reader.type(raw, "nominal", variable.levels)


def known_positions(column: TypedColumn, levels: Sequence[str], in_model: Column) -> np.ndarray:
    """Each of the column's levels as a position in `levels`, or -1 if it is not there.

    Where both files have labels, only labels are compared: two files may give one code to different things.
    """
    codes = in_model.codes
    known = level_positions(levels, () if column.codes else codes)
    aliases = {key: levels.index(level) for key, level in in_model.aliases if level in levels}
    own_codes = column.codes if column.codes and not codes else column.levels
    by_label = known | aliases
    as_typed = {level: position for position, level in enumerate(levels)}  # "0389" and "389" have one key
    positions = [
        as_typed.get(label, by_label.get(level_key(label), known.get(level_key(code), -1)))
        for label, code in zip(column.levels, own_codes, strict=True)
    ]
    return np.array(positions, dtype=np.intp)


def _unseen_level(level: str, variable: Variable) -> ValueProblem:
    fault = "is {}, which the model does not know"
    if POOLED in variable.levels and not _may_be_listed_level(level_key(level), variable):
        return ValueProblem("unseen-level", f"{fault}, and counts with the rare levels", withholds=False, level=level)
    listed = [each for each in variable.levels if each != POOLED]
    return ValueProblem("unseen-level", fault, f"Its levels are {listing(listed)}.", level=level)


def _may_be_listed_level(key: str, variable: Variable) -> bool:
    """Whether it may be a listed level in other words: misspelt, a word among codes, or a code among words."""
    known = level_positions(variable.levels, variable.codes).keys() - {POOLED}
    own = {*map(level_key, variable.levels), *variable.codes} - {POOLED}
    is_other_coding = all(math.isnan(plain_number(each)) != math.isnan(plain_number(key)) for each in own)
    return is_other_coding or any(_is_misspelling(key, each) for each in known)


def _is_misspelling(key: str, known: str) -> bool:
    words, known_words = (_WORD_OR_SIGN.findall(text) for text in (key, known))
    if "".join(words) == "".join(known_words):
        return True
    if len(words) != len(known_words):
        return False
    return all(word == other or _are_alike(word, other) for word, other in zip(words, known_words, strict=True))


def _are_alike(word: str, other: str) -> bool:
    both = word + other
    if not both.isalpha() or min(len(word), len(other)) < _SHORTEST_MISSPELT or _ROMAN_LETTERS.issuperset(both):
        return False
    return sorted(word) == sorted(other) or SequenceMatcher(None, word, other).ratio() >= _ALIKE
