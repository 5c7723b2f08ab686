"""A column of text as numbers: one decimal mark and one unit for the column, and a question where there are two."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from riskglass.data.io.cells import RawColumn, spread, text_column
from riskglass.data.parsing.categories import cells_by_text
from riskglass.data.parsing.codes import is_lettered_code
from riskglass.data.parsing.columns import NotedCells, Notes, TypedColumn
from riskglass.data.parsing.levels import graded_order, level_key, spell_number, synonyms
from riskglass.data.parsing.measurements import conversion
from riskglass.data.parsing.names import measurement_named
from riskglass.data.parsing.numbers import Quantity, proven_marks, read_quantity, read_score
from riskglass.data.parsing.units import is_time_unit, is_unit, names_unit, unit_key
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.data.wording import listing, quote, row_list
from riskglass.errors import DataError
from riskglass.messages import Advice, Remedy
from riskglass.questions import Answer, Question

FEW_NUMBERS = 10  # so few may be the codes of categories
_USUAL_SUFFIX = 0.8  # share of cells; letters that so many numbers end in are a unit, even an unknown one
_NUMBERS_AMONG_CODES = 0.97  # share of cells; beside fewer codes, a text is a level and no slip
_CLEARLY_PERCENT = 10  # a median among which no value of 1 or less would be a percentage
_EXACT_DIGITS = 15  # that a float holds; longer numbers are identifiers
_MOST_UNITS = 4  # in the example of a table of factors
_SAME_UNIT = 1.4  # the factor within which two medians agree; the closest usual units, lb and kg, differ by 2.2
_FEW_WORDS = 3  # different ones among many numbers: however many cells hold them, they are remarks and no levels
_ZERO_WORDS = {"none", "nil", "never", "no", "zero"}


@dataclass(frozen=True, eq=False)
class NumberStyle:
    """The decimal mark that the plan gives, those that the table proves, and the one to assume without either."""

    given: str | None
    proven: frozenset[str]
    usual: str | None
    row_numbers: np.ndarray


def without_denominator(raw: RawColumn) -> tuple[RawColumn, str]:
    """Scores such as "24/30" as "24", with the unit "out of 30", if the column has one denominator throughout."""
    texts = raw.texts or []
    if not any(map(read_score, spread(texts))):
        return raw, ""
    scores = list(map(read_score, texts))
    denominators = {score[1] for score in scores if score}
    if len(denominators) > 1 or any("/" in text and not score for text, score in zip(texts, scores, strict=True)):
        return raw, ""
    numerators = [score[0] if score else text for text, score in zip(texts, scores, strict=True)]
    bare = text_column(raw.name, raw.values, numerators)
    return replace(raw, values=bare.values, texts=bare.texts), f"out of {min(denominators)}"


def n_scores(raw: RawColumn) -> int:
    """How many cells are written with a denominator."""
    scores = [position for position, text in enumerate(raw.texts or ()) if read_score(text)]
    return int(np.isin(raw.values, scores).sum())


def read_numbers(
    raw: RawColumn, style: NumberStyle, header_unit: str, factors: dict[str, float], is_numeric: bool, for_model: bool
) -> TypedColumn | None:
    """The column's numbers, or None if it holds categories. With `is_numeric`, it is known not to.

    `for_model` leaves a unit that few cells have to the caller, who knows the model's own.
    A `DataError` asks about cells that cannot be read without a guess.
    """
    texts = raw.texts or []
    counts = cells_by_text(raw)
    factor_of = {unit_key(unit): factor for unit, factor in factors.items()}
    read = _without_suffixed_codes(list(map(read_quantity, texts)), counts, factor_of, is_numeric)
    if not is_numeric and _holds_categories(texts, read, counts):
        return None

    def place(position: int) -> str:
        return f"{quote(texts[position])} in row {style.row_numbers[np.argmax(raw.values == position)]}"

    quantities = [quantity for quantity in read if quantity]
    if len(quantities) < len(read):
        strays = [text for text, quantity in zip(texts, read, strict=True) if not quantity]
        raise _stray_texts(raw.name, place(read.index(None)), strays)
    mark = _decimal_mark(quantities, style)
    if mark is None:
        position = next(position for position, quantity in enumerate(quantities) if quantity.is_ambiguous)
        raise _two_readings(raw.name, place(position), quantities[position])
    numbers = np.array([quantity.value(mark) for quantity in quantities])
    written = [quantity.unit or header_unit for quantity in quantities]
    units = _distinct_units(written, numbers)
    if units.keys() - factor_of.keys() and (len(units) > 1 or factors):
        cells: Counter[str] = Counter()
        for spelling, n_cells in zip(written, counts.tolist(), strict=True):
            cells[unit_key(spelling)] += n_cells
        commonest_first = sorted(units.keys() - factor_of.keys(), key=lambda key: (not key, -cells[key], key))
        raise _two_units(raw.name, factors, [units[key] for key in commonest_first])
    notes = _notes(quantities, raw, mark)
    unit = min(units.values(), default="")
    if unit and not (factors or header_unit or for_model):
        has_unit = np.array([*map(bool, written), False])[raw.values]
        # A bare number among percentages is one, or is a fraction and was asked about above.
        is_in_few = has_unit.sum() <= counts.sum() / 2 and unit != "%" and not names_unit(raw.name, unit)
        marked, bare = numbers[raw.values[has_unit]], numbers[raw.values[raw.filled & ~has_unit]]
        # People write "18 months" just because the others are years, and the two can look alike.
        if is_in_few and (is_time_unit(unit) or not _share_a_range(marked, bare)):
            example = texts[raw.values[np.argmax(has_unit)]]
            raise _unit_in_few(raw.name, unit, example, style.row_numbers[has_unit], float(np.median(bare)))
    if factors:
        numbers *= [factor_of.get(unit_key(unit), 1) for unit in written]
        unit = next((unit for unit, factor in factors.items() if factor == 1), "")
        notes["converted"] = f"to {unit}" if unit else "by the factors given"
    elif any(quantity.unit for quantity in quantities):
        notes["unit-in-cells"] = unit
    return TypedColumn(raw.name, "number", np.append(numbers, np.nan)[raw.values], unit=unit, notes=notes)


def _share_a_range(marked: np.ndarray, bare: np.ndarray) -> bool:
    if len(marked) < FEWEST_PATIENTS:
        return False
    low, median, high = np.quantile(bare, [0.1, 0.5, 0.9])
    own = np.median(marked)
    return bool(low <= own <= high and median / _SAME_UNIT <= own <= median * _SAME_UNIT)


def _distinct_units(written: list[str], numbers: np.ndarray) -> dict[str, str]:
    """A spelling of each unit. A bare number takes the others' unit, unless it is a fraction among percentages."""
    units = {unit_key(unit): unit for unit in dict.fromkeys(written) if unit}
    is_bare = np.array([not unit for unit in written], dtype=bool)
    if (
        "%" in units
        and is_bare.any()
        and 0 < numbers[is_bare].max() <= 1
        and np.median(numbers[~is_bare]) > _CLEARLY_PERCENT
    ):
        units[""] = ""
    return units


def _without_suffixed_codes(
    read: list[Quantity | None], counts: np.ndarray, factor_of: dict[str, float], is_numeric: bool
) -> list[Quantity | None]:
    """Letters after a number are a unit if they are a known one, or if most cells have them. "3a" is no quantity."""
    cells: Counter[str] = Counter()
    for quantity, n_cells in zip(read, counts.tolist(), strict=True):
        if quantity and quantity.unit:
            cells[quantity.unit] += n_cells
    units = {"", *(unit for unit in cells if is_unit(unit) or unit_key(unit) in factor_of)}
    if not is_numeric and len(read) > FEW_NUMBERS:
        units |= {unit for unit, n_cells in cells.items() if n_cells > _USUAL_SUFFIX * counts.sum()}
    return [quantity if quantity and quantity.unit in units else None for quantity in read]


def _holds_categories(texts: list[str], read: list[Quantity | None], counts: np.ndarray) -> bool:
    is_number = np.array([quantity is not None for quantity in read], dtype=bool)
    if is_number.all():
        is_bands = bool(read) and all(quantity and quantity.limit for quantity in read)
        return is_bands or any(text.isdigit() and len(text) > _EXACT_DIGITS for text in texts)
    share = counts[is_number].sum() / counts.sum()
    if is_number.sum() > FEW_NUMBERS:
        return share < 1 / 2 and (~is_number).sum() > _FEW_WORDS
    keys = set(map(level_key, texts))
    return share < _NUMBERS_AMONG_CODES or bool(synonyms(keys) or graded_order(keys))


def _decimal_mark(quantities: list[Quantity], style: NumberStyle) -> str | None:
    """The mark under which to read the likes of "1,234", or None if nothing settles it."""
    ambiguous = {mark for quantity in quantities if quantity.is_ambiguous for mark in ".," if mark in quantity.digits}
    own = proven_marks(quantities)
    if style.given or not ambiguous:
        return style.given or min(own, default=".")
    if own:
        return min(own) if len(own) == 1 else None
    if len(ambiguous) > 1:
        return None
    if ambiguous == style.proven or (ambiguous == {style.usual} and "," not in style.proven):
        return min(ambiguous)
    # Other columns prove the other mark, and this one shows only from a thousand up.
    has_unmarked = not all(quantity.is_ambiguous for quantity in quantities)
    return min(style.proven) if len(style.proven) == 1 and has_unmarked else None


def _notes(quantities: list[Quantity], raw: RawColumn, mark: str) -> Notes:
    notes: Notes = {}
    if limited := [position for position, quantity in enumerate(quantities) if quantity.limit]:
        texts, cells = raw.texts or [], pd.Series(raw.values).groupby(raw.values).indices
        notes["detection-limit"] = [
            NotedCells(f"{texts[p]} as {spell_number(quantities[p].value(mark))}", cells[p])
            for p in limited
            if p in cells
        ]
    if any(quantity.is_ambiguous and mark not in quantity.digits for quantity in quantities):
        notes["number-marks"] = f"{'point' if mark == ',' else 'comma'} between thousands"
    elif mark == "," and any("," in quantity.digits for quantity in quantities):
        notes["number-marks"] = "decimal comma"
    return notes


def _stray_texts(name: str, place: str, texts: list[str]) -> DataError:
    evidence = f"Column {quote(name)} should hold numbers, but has {place}"
    evidence += f", and also {listing(texts[1:])}." if texts[1:] else "."
    evidence += " If that is a slip, correct the cell."
    answers = [Answer.of("There is no value", Remedy("data.missing", texts, name))]
    if zeros := [text for text in texts if level_key(text) in _ZERO_WORDS]:
        as_zero = Remedy("data.recode", dict.fromkeys(zeros, "0"), name)
        if others := [text for text in texts if text not in zeros]:
            meaning = f"{listing(zeros)} means 0, and the rest no value"
            answers.insert(0, Answer.of(meaning, as_zero, Remedy("data.missing", others, name)))
        else:
            answers.insert(0, Answer.of("It means 0", as_zero))
    codes = Answer.of("It is a code, and so are the numbers", Remedy("data.kinds", "nominal", name))
    answers.insert(0 if all(map(is_lettered_code, texts)) else len(answers), codes)
    return DataError.asking(Question("text-among-numbers", evidence, "What does it mean?", tuple(answers), name))


def _unit_in_few(name: str, unit: str, example: str, rows: np.ndarray, bare_median: float) -> DataError:
    evidence = f"Column {quote(name)} has the unit {quote(unit)} only in {row_list(rows)}, as in {quote(example)}."
    evidence += " If that is a slip, correct the cell."
    answers = [Answer.of(f"They are in {quote(unit)} too", Remedy("data.units", {unit: 1}, name))]
    measurement = measurement_named(name)
    typical = measurement.units_for("", bare_median, bare_median) if measurement else []
    for other in reversed(typical):
        if not other.is_spelled(unit) and (factor := conversion(unit, other.name, measurement)):
            convert = Remedy("data.units", {other.name: 1, "": 1, unit: factor}, name)
            is_likelier = not typical[0].is_spelled(unit)
            answers.insert(0 if is_likelier else 1, Answer.of(f"They are in {other.name}, so convert to that", convert))
    answers.append(Answer.of("They are in another unit, so leave the column out", Remedy("data.exclude", [name])))
    text = "Which unit are the bare numbers in?"
    return DataError.asking(Question("unit-in-few-cells", evidence, text, tuple(answers), name))


def _two_units(name: str, factors: dict[str, float], others: list[str]) -> DataError:
    """`others` are the units that have no factor yet. A fraction among percentages has the unit ""."""
    units = [*factors, *others]
    evidence = f"Column {quote(name)} mixes the units {listing(unit or 'fraction' for unit in units)}."
    target = next((unit for unit in factors if factors[unit] == 1), units[0])
    known = {unit: _factor(name, unit, target) for unit in others}
    if all(known.values()) and factors.get(target, 1) == 1:
        answers = (
            Answer.of(f"Convert them to {target}", Remedy("data.units", {target: 1} | known, name)),
            Answer.of("Leave the column out", Remedy("data.exclude", [name])),
        )
        return DataError.asking(Question("two-units", evidence, "Should they be converted?", answers, name))
    remedy = Remedy("data.units", {units[0]: 1, **dict.fromkeys(units[1:_MOST_UNITS], ...)}, name)
    advice = Advice("Convert the cells to one, or give the factor that turns each into the first, as in ", remedy, ".")
    return DataError(evidence + advice, column=name, setting="units")


def _factor(name: str, unit: str, target: str) -> float | None:
    if unit == target:
        return 1
    return 100 if (unit, target) == ("", "%") else conversion(unit, target, measurement_named(name))


def _two_readings(name: str, place: str, quantity: Quantity) -> DataError:
    point, comma = (spell_number(quantity.readings[mark]) for mark in ".,")
    evidence = f"Column {quote(name)} has {place}, which could be {point} or {comma}."
    answers = (Answer.of(point, Remedy("data.decimal", ".")), Answer.of(comma, Remedy("data.decimal", ",")))
    return DataError.asking(Question("decimal-mark", evidence, "Which is it?", answers, name))
