"""One variable's values for new patients: read as in training, and flagged where the model cannot vouch for them."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import repeat
from typing import Any

import numpy as np

from riskglass.data.cells import NO_CODEBOOK, RawColumn, keys_of
from riskglass.data.columns import TypedColumn
from riskglass.data.dates import CALENDAR_YEAR, as_years
from riskglass.data.levels import is_closed_list, level_key, level_positions, spell_number
from riskglass.data.missing import INFINITE_WORDS, NOT_MEASURED_WORDS, UNKNOWN_WORDS
from riskglass.data.names import names_date
from riskglass.data.numbers import plain_number, read_quantity
from riskglass.data.row_warnings import RowWarning
from riskglass.data.schema import FEWEST_PATIENTS, POOLED, Variable
from riskglass.data.typist import Typist
from riskglass.data.units import names_unit, split_unit, unit_key
from riskglass.data.wording import count, listing, quote, row_list, setting, toml
from riskglass.errors import DataError
from riskglass.findings import Finding

_FEW_ROWS = 100  # for more, a look at the whole column is quicker than one at each cell


class Doubts:
    """Collects what the model cannot vouch for, row by row and in sum."""

    def __init__(self, row_numbers: np.ndarray) -> None:
        self.row_numbers = row_numbers
        self.warnings: dict[int, list[RowWarning]] = defaultdict(list)
        self.findings: list[Finding] = []

    def add(self, code: str, variable: Variable, rows: np.ndarray, doubt: str, by_row: Iterable[str] = ()) -> None:
        """`by_row` words the doubt for each of `rows`, where that is not how the finding words it."""
        if not (n_rows := int(np.count_nonzero(rows))):
            return
        for row, text in zip(np.flatnonzero(rows).tolist(), by_row or repeat(doubt), strict=False):
            self.warnings[row].append(RowWarning(code, variable.name, f"The value of {variable.name} {text}."))
        where = f"{count(n_rows, 'row')} of {len(rows):,} ({row_list(self.row_numbers[rows])})"
        self.findings.append(Finding(code, "warning", f"In {where}, {quote(variable.name)} {doubt}."))

    def by_row(self) -> list[tuple[RowWarning, ...]]:
        warnings: list[tuple[RowWarning, ...]] = [()] * len(self.row_numbers)
        for row, own in self.warnings.items():
            warnings[row] = tuple(own)
        return warnings


def as_in_training(raw: RawColumn, variable: Variable) -> np.ndarray | list[float] | None:
    """The values, if each is a plain number in range or a level as the model spells it: nothing needs deciding."""
    if raw.codebook is not NO_CODEBOOK or raw.gap_words:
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
        least, most = (np.fmin, np.fmax) if variable.has_missing else (np.minimum, np.maximum)
        return raw.values if _plain_values([least.reduce(raw.values), most.reduce(raw.values)], variable) else None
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
    low, high = _range(variable)
    has_own_unit = split_unit(variable.name)[1] in ("", variable.unit)
    is_plain = has_own_unit and not names_date(variable.name)
    return numbers if is_plain and all(math.isfinite(number) and low <= number <= high for number in numbers) else None


def read_variable(
    typist: Typist, raw: RawColumn, variable: Variable, doubts: Doubts, is_form: bool
) -> tuple[TypedColumn, np.ndarray]:
    if variable.kind == "numeric":
        column = typist.type(raw, "numeric")
        values = _numbers(column, variable)
        infinite = _infinite_rows(raw)
        if is_form and infinite.any():
            raise DataError("The value is infinite.")
        doubts.add("infinite-value", variable, infinite, "is infinite, and counted as not recorded")
        _flag_out_of_range(values, variable, doubts)
        _flag_unknown_unit(raw, column, variable, doubts)
    else:
        column = _type_levels(typist, raw, variable)
        values = _levels(column, variable, doubts)
    return column, values


def _numbers(column: TypedColumn, variable: Variable) -> np.ndarray:
    column.check()
    name = quote(variable.name)
    if column.form == "date" and variable.unit != CALENDAR_YEAR:
        raise DataError(
            f"Column {name} should hold numbers, but holds dates. Correct the column.", column=variable.name
        )
    values = as_years(column.values) if column.form == "date" else column.values
    if column.unit and variable.unit and unit_key(column.unit) != unit_key(variable.unit):
        mend = setting("units", f"{{ {toml(variable.unit)} = 1, {toml(column.unit)} = ... }}", variable.name)
        raise DataError(
            f"Column {name} is in {column.unit}, but the model takes {variable.unit}. Convert it, or give {mend}.",
            column=variable.name,
            setting="units",
        )
    return values


def not_measured_rows(raw: RawColumn) -> np.ndarray:
    """Which cells say in words that the value was not measured."""
    if raw.texts is None:
        return np.zeros(len(raw.values), bool)
    return np.array([*(key in NOT_MEASURED_WORDS for key in keys_of(raw.texts)), False])[raw.values]


def _infinite_rows(raw: RawColumn) -> np.ndarray:
    if raw.texts is None:
        return np.zeros(len(raw.values), bool) if raw.gap_words else np.isinf(raw.values)
    return np.array([*(key in INFINITE_WORDS for key in keys_of(raw.texts)), False])[raw.values]


def _flag_out_of_range(values: np.ndarray, variable: Variable, doubts: Doubts) -> None:
    low, high = _range(variable)
    outside = (values < low) | (values > high)
    if not outside.any():
        return
    doubt = f"is outside the expected range ({spell_number(low)} to {spell_number(high)})"
    advice = ". Check its unit: nothing was rescaled" if outside.sum() > max(1, len(outside) / 2) else ""
    doubts.add("out-of-range", variable, outside, doubt + advice, repeat(doubt))


def _range(variable: Variable) -> tuple[float, float]:
    return (-math.inf, math.inf) if variable.low is None or variable.high is None else (variable.low, variable.high)


def _flag_unknown_unit(raw: RawColumn, column: TypedColumn, variable: Variable, doubts: Doubts) -> None:
    """Where training named no unit, nothing tells whether "71 months" is in the model's own."""
    if variable.unit or not column.unit or "converted" in column.notes or names_unit(variable.name, column.unit):
        return
    rows = ~np.isnan(column.values)
    if not (raw.codebook.unit or split_unit(raw.name)[1]):
        is_bare = [bool((quantity := read_quantity(text)) and not quantity.unit) for text in raw.texts or ()]
        rows &= ~np.array([*is_bare, True])[raw.values]
    doubt = f"is given as {quote(column.unit)}, but training named no unit: the number is used unconverted"
    doubts.add("unknown-unit", variable, rows, doubt)


def _type_levels(typist: Typist, raw: RawColumn, variable: Variable) -> TypedColumn:
    """Type the column so that the words which were levels, or were missing, in training are so again."""
    listed = [level_key(level) for level in variable.levels if level != POOLED]
    if is_closed_list(listed) or all(map(read_quantity, listed)):
        raw = replace(raw, codebook=replace(raw.codebook, missing=(*raw.codebook.missing, *UNKNOWN_WORDS)))
    return typist.type(raw, "nominal", variable.levels)


def known_positions(column: TypedColumn, levels: Sequence[str], codes: Sequence[str]) -> np.ndarray:
    """Each of the column's levels as a position in `levels`, or -1 if it is not there.

    Where both files have labels, only labels are compared: two files may give one code to different things.
    """
    known = level_positions(levels, () if column.codes else codes)
    own_codes = column.codes if column.codes and not codes else column.levels
    pairs = zip(map(level_key, column.levels), map(level_key, own_codes), strict=True)
    return np.array([known.get(label, known.get(code, -1)) for label, code in pairs], dtype=np.intp)


def _levels(column: TypedColumn, variable: Variable, doubts: Doubts) -> np.ndarray:
    positions = known_positions(column, variable.levels, variable.codes)
    cells = column.positions
    unseen = np.flatnonzero(positions < 0)
    has_pool = POOLED in variable.levels
    treatment = "counted with the rare levels" if has_pool else "counted as not recorded"
    if len(unseen):
        sizes = np.bincount(cells + 1, minlength=len(positions) + 1)[1:]
        common = [column.levels[level] for level in unseen if sizes[level] >= FEWEST_PATIENTS]
        rows = np.isin(cells, unseen)
        doubt = f"is a level that the model does not know{f' ({listing(common)})' * bool(common)}, {treatment}"
        by_row = [
            f"is {quote(column.levels[level])}, which the model does not know, {treatment}" for level in cells[rows]
        ]
        doubts.add("unseen-level", variable, rows, doubt, by_row)
    fallback = variable.levels.index(POOLED) if has_pool else np.nan
    return np.append(np.where(positions < 0, fallback, positions), np.nan)[cells]
