"""Values that do not fit a known measurement: an age of 300, a glucose of 0, or heights in two units.

A column counts as a measurement only if its median is typical of what its name says.
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from riskglass.data.audit.outliers import bulk, ratio_of_two_clusters
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.mark_missing import asked_if_missing, is_one_of, real_numbers
from riskglass.data.parsing.measurements import Measurement, Unit
from riskglass.data.parsing.names import measurement_named
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import count, quote, row_list
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

_FEWEST_VALUES = 4  # different ones; fewer are codes or grades
_HABIT = 5  # zeros in one column
_CLEAR_OF_ZERO = 5  # a median at most so many times the 2nd percentile: the values do not trail off to zero
_APART = 1.25  # the factor between the plausible values and one that is not merely the end of their tail
_FAR_APART = 2  # the same for a value that is beyond doubt no part of them
_SHORT_TAIL = 2.5  # the greatest value over the median; in a longer tail, a far value may be real
_ALIKE = 1.5  # the factor within which two groups' medians agree, once they are in one unit
_DISTINCT_UNITS = 2.5  # the least factor between two units whose values can be told apart; kg and lb overlap


def _known(column: TypedColumn) -> tuple[Measurement, list[Unit]] | None:
    """The measurement that the name says, and the units in which the values bear it out."""
    measurement = measurement_named(column.name) if column.form == "number" else None
    if measurement is None or len(column.distinct) < _FEWEST_VALUES or column.distinct[-1] <= 0:
        return None
    median = _positive_bulk(column)[1]
    units = measurement.units_for(column.unit, median, median)
    is_signed = np.mean(column.distinct < 0) > 1 / _FEWEST_VALUES  # as a change is, whatever its name
    return (measurement, units) if units and not is_signed else None


def _positive_bulk(column: TypedColumn) -> list[float]:
    return bulk(column.ordered[column.ordered > 0] if column.ordered[-1] > 0 else column.distinct[-1:])


def _is_clear_of_zero(column: TypedColumn) -> bool:
    low, median, _ = _positive_bulk(column)
    return median <= _CLEAR_OF_ZERO * low


def _plausible(units: list[Unit]) -> tuple[float, float]:
    return min(unit.plausible[0] for unit in units), max(unit.plausible[1] for unit in units)


def unlikely_rows(column: TypedColumn) -> tuple[np.ndarray, str]:
    """A mask, which is empty if no rule holds for the column, and the rule in words."""
    values = column.values
    if known := _known(column):
        low, high = _plausible(known[1])
        return (values < low) | (values > high), f"outside {low:g} to {high:g}"
    low, median, high = bulk(column.ordered)
    if column.unit == "%" and median > 1 and low >= 0 and high <= 100:
        return (values < 0) | (values > 100), "outside 0 to 100%"
    return np.zeros(0, bool), ""


def writes_zero_for_missing(columns: Iterable[TypedColumn], settings: ReadSettings) -> bool:
    """Whether the table has that habit, which suggests that its pulses and pressures of zero are no arrests."""
    return any(
        known[0].zero == "never" and np.count_nonzero(_open_zeros(column, settings)) >= _HABIT
        for column in columns
        if (known := _known(column)) and _is_clear_of_zero(column)
    )


def _open_zeros(column: TypedColumn, settings: ReadSettings) -> np.ndarray:
    """Those that nobody has declared real."""
    return (column.values == 0) & (0 not in real_numbers(settings, column.name))


def without_impossible(
    column: TypedColumn, settings: ReadSettings, row_numbers: np.ndarray, zero_is_missing: bool
) -> TypedColumn:
    """Blank what is impossible beyond doubt. Ask about zeros, a second unit, and other implausible values."""
    if not (known := _known(column)):
        return column
    measurement, units = known
    column = _asked_about_zeros(column, measurement, settings, zero_is_missing)
    has_one_unit = column.name in settings.kinds or column.name in settings.rescale
    real = real_numbers(settings, column.name)
    if question := _second_unit(column, measurement, units, real, row_numbers):
        return column if has_one_unit else replace(column, questions=[*column.questions, question])
    if None in column.limits:  # a declared range overrules the table's
        column = _without_implausible(column, units, real, row_numbers)
    if not has_one_unit and (ratio := ratio_of_two_clusters(column)):
        evidence = (
            f"Column {quote(column.name)} seems to be in two units: its values fall in two groups, about {ratio:,.0f} "
            "times apart. If so, convert them to one."
        )
        answers = (Answer.of("Leave the column out", Remedy("data.exclude", [column.name])), _one_unit(column.name))
        question = Question("two-units", evidence, "What should be done?", answers, column.name)
        return replace(column, questions=[*column.questions, question])
    return column


def _asked_about_zeros(
    column: TypedColumn, measurement: Measurement, settings: ReadSettings, is_habit: bool
) -> TypedColumn:
    n_zeros = int(np.count_nonzero(_open_zeros(column, settings)))
    if measurement.zero == "never":
        is_doubtful = _is_clear_of_zero(column)
    else:
        is_doubtful = measurement.zero == "rare" and (is_habit or (n_zeros >= _HABIT and _is_clear_of_zero(column)))
    if not n_zeros or not is_doubtful:
        return column
    evidence = f"Column {quote(column.name)} is 0 in {count(n_zeros, 'row')}."
    is_likely_missing = measurement.zero == "never" or is_habit
    return asked_if_missing(column, [0.0], "zero-for-missing", evidence, is_likely_missing)


def _one_unit(name: str) -> Answer:
    return Answer.of("They are in one unit, and right as they stand", Remedy("data.kinds", "numeric", name))


def _second_unit(
    column: TypedColumn, measurement: Measurement, units: list[Unit], real: list[float], row_numbers: np.ndarray
) -> Question | None:
    """Where a gap parts some values from the rest, and a known conversion would bring them among the rest."""
    values = np.where(is_one_of(column.values, real), np.nan, column.values)
    median = _positive_bulk(column)[1]
    for unit in units:
        for other in measurement.units:
            factor = other.factor_to(unit)
            if math.isnan(factor) or 1 / _DISTINCT_UNITS < factor < _DISTINCT_UNITS:
                continue
            limit = float(f"{median / math.sqrt(factor):.2g}")  # halfway on the log scale, and no patient's value
            below, above = (values > 0) & (values < limit), values > limit
            side, odd, rest = ("below", below, above) if factor > 1 else ("above", above, below)
            if not odd.any() or not rest.any() or values[above].min() < _ALIKE * values[below].max():
                continue
            odd_median = float(np.median(values[odd]))
            is_explained = 1 / _ALIKE <= odd_median * factor / np.median(values[rest]) <= _ALIKE
            is_plausible = unit.plausible[0] <= odd_median <= unit.plausible[1]
            if is_explained and (not is_plausible or ratio_of_two_clusters(column)):
                name = column.name
                evidence = (
                    f"Column {quote(name)} seems to be in two units: {unit.name}, but {other.name} where it is "
                    f"{side} {limit:g}, in {row_list(row_numbers[odd])}."
                )
                convert = Remedy("data.rescale", {side: limit, "factor": factor}, name)
                answers = (Answer.of(f"Convert those from {other.name} to {unit.name}", convert), _one_unit(name))
                return Question("two-units", evidence, "Should they be converted?", answers, name)
    return None


def _without_implausible(
    column: TypedColumn, units: list[Unit], real: list[float], row_numbers: np.ndarray
) -> TypedColumn:
    values = column.values
    low, high = _plausible(units)
    rest = values[(values >= low) & (values <= high)]
    if not len(rest):
        return column
    is_open = (values != 0) & ~is_one_of(values, real)
    too_low, too_high = is_open & (values < low), is_open & (values > high)
    # Ages in months run on past 120 with no gap, and are no slips.
    if too_high.any() and values[too_high].min() < _APART * rest.max():
        too_high &= values > _FAR_APART * _APART * _positive_bulk(column)[2]
    odd, highest = too_low | too_high, max(unit.highest for unit in units)
    if (impossible := _beyond_doubt(values, odd, rest, highest)).any():
        notes = column.notes | {"impossible-value": f"below 0 or above {highest:g} in {_rows(row_numbers[impossible])}"}
        column = replace(column, values=np.where(impossible, np.nan, values), notes=notes)
        odd &= ~impossible
    if not odd.any():
        return column
    evidence = (
        f"Column {quote(column.name)} is outside its plausible range of {low:g} to {high:g} in "
        f"{_rows(row_numbers[odd])}. If that is a slip, correct the cell."
    )
    return asked_if_missing(column, np.unique(values[odd]).tolist(), "implausible-value", evidence)


def _beyond_doubt(values: np.ndarray, odd: np.ndarray, rest: np.ndarray, highest: float) -> np.ndarray:
    """Which of the `odd` values no patient can have, and no tail of the `rest` could reach."""
    median = np.median(rest)
    if math.isinf(highest) or rest.max() > _SHORT_TAIL * median:
        return np.zeros(len(values), bool)
    is_negative = (values < 0) & (median <= _CLEAR_OF_ZERO * rest.min())
    return odd & (is_negative | (values > max(highest, _FAR_APART * rest.max())))


def _rows(numbers: np.ndarray) -> str:
    return row_list(numbers) if len(numbers) == 1 else f"{count(len(numbers), 'cell')}: {row_list(numbers)}"
