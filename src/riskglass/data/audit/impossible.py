"""Values that no patient can have, going by the column's name: an age of 250, or a glucose of 0."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from riskglass.data.audit.outliers import bulk, ratio_of_two_clusters
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.mark_missing import keys_for
from riskglass.data.parsing.names import names_age, names_never_zero, names_vital_sign
from riskglass.data.parsing.numbers import plain_number
from riskglass.data.parsing.quantities import FEW_NUMBERS
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import quote, row_list
from riskglass.messages import Advice, Remedy

_OLDEST = 120
_YOUNGEST_MEDIAN = 5  # below it, ages may be in months or coded as bands
_SMALLEST_MEASURED = 0.1  # values nearer to zero are of a scaled variable, which may well be zero
_HABIT = 5  # zeros in one column


def impossible_rows(column: TypedColumn) -> tuple[np.ndarray, str]:
    """A mask, which is empty if no rule holds for the column, and the rule in words."""
    values = column.values
    low, median, high = bulk(column.ordered)
    if names_age(column.name) and _YOUNGEST_MEDIAN < median < _OLDEST and low >= 0:
        return (values < 0) | (values > _OLDEST), f"below 0 or above {_OLDEST}"
    if (
        (names_never_zero(column.name) or names_vital_sign(column.name))
        and low >= 0
        and column.distinct[column.distinct > 0][0] >= _SMALLEST_MEASURED
    ):
        return values <= 0, "zero or less"
    if column.unit == "%" and median > 1 and low >= 0 and high <= 100:
        return (values < 0) | (values > 100), "outside 0 to 100%"
    return np.zeros(0, bool), ""


def writes_zero_for_missing(columns: Iterable[TypedColumn]) -> bool:
    """Whether the table has that habit, which shows that its pulses and pressures of zero are no arrests."""
    return any(
        np.count_nonzero(_lie_apart(column) & (column.values == 0)) >= _HABIT
        for column in columns
        if names_never_zero(column.name) and _is_measurement(column)
    )


def without_impossible(
    column: TypedColumn, settings: ReadSettings, row_numbers: np.ndarray, zero_is_missing: bool
) -> TypedColumn:
    """Blank the impossible values that also lie apart from the rest, and ask about a measurement in two units."""
    is_known = names_age(column.name) or names_never_zero(column.name)
    if not (is_known or (zero_is_missing and names_vital_sign(column.name))) or not _is_measurement(column):
        return column
    rows, why = impossible_rows(column)
    if rows.any():
        real = list(map(plain_number, keys_for(settings.not_missing, column.name)))
        rows &= _lie_apart(column) & ~np.isin(column.values, real)
    if rows.any():
        # Zero is a code, which new patients' files will use too. Anything else is a slip, and is withheld there.
        if len(zeros := np.flatnonzero(rows & (column.values == 0))):
            column = replace(column, found_codes=(*column.found_codes, "0"), gap_rows=column.gap_rows | {"0": zeros})
        notes = column.notes | {"impossible-value": f"{why} in {row_list(row_numbers[rows])}"}
        column = replace(column, values=np.where(rows, np.nan, column.values), notes=notes)
    if column.name not in settings.kinds and (ratio := ratio_of_two_clusters(column)):
        remedy = Remedy("data.kinds", "numeric", column.name)
        column.ask(
            f"Column {quote(column.name)} seems to be in two units: its values fall in two groups, about {ratio:,.0f} "
            "times apart." + Advice("Convert them to one or, if they are right, give ", remedy, "."),
            "kinds",
        )
    return column


def _is_measurement(column: TypedColumn) -> bool:
    return column.form == "number" and len(column.distinct) > FEW_NUMBERS and column.distinct[-1] > 0


def _lie_apart(column: TypedColumn) -> np.ndarray:
    """Ages in months run on past 120, and a score that is named after weight trails off to zero."""
    low, median, high = bulk(column.ordered[column.ordered > 0])
    if names_age(column.name):
        return (column.values < 0) | ((column.values > 1.25 * high) & (high <= _OLDEST))
    return (column.values <= 0) & (low >= median / 5)
