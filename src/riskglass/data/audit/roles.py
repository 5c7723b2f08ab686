"""Columns that describe the record and not the patient, and so are no predictors unless the plan includes them."""

import re

import numpy as np

from riskglass.data.io import limits
from riskglass.data.io.cells import spread
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.names import (
    names_age,
    names_category,
    names_date,
    names_follow_up,
    names_id_of_something,
    names_identification,
    names_identifier,
    names_patient,
    names_person,
)
from riskglass.data.parsing.times import TIME_OF_DAY
from riskglass.data.schema import FEWEST_PATIENTS

_ENOUGH_ROWS = 20  # to judge a column by its values alone
_PRESSURES = re.compile(r"(\d{2,3}) ?[/\\] ?(\d{2,3})(?: ?mm ?hg)?", re.IGNORECASE)


def record_role(column: TypedColumn) -> str | None:
    """The column's role if it is "empty", "identifier", "date", "free text", "bookkeeping" or "unnamed"."""
    if not len(column.distinct):
        return "empty"
    if column.codebook.purpose:
        return "identifier" if column.codebook.purpose == "patient" else column.codebook.purpose
    if column.name.startswith("redcap_") and column.name != "redcap_data_access_group":
        return "bookkeeping"
    if column.form == "date" or (column.is_whole and names_date(column.name) and column.distinct[0] > 100_000):
        return "date"
    if TIME_OF_DAY in column.notes:
        return "date"
    if holds_pressures(column):
        return None
    if _is_named_identifier(column) or (column.is_whole and _is_serial(column)):
        return "identifier"
    if not column.is_named:
        return "unnamed"
    if column.form == "category" and not column.problem and _is_mostly_rare(column):
        words = np.mean([level.count(" ") + 1 for level in column.levels[:200]])
        return "free text" if words > 2 else "identifier"
    return None


def holds_pressures(column: TypedColumn) -> bool:
    """Blood pressures, typed as 120/80."""
    if column.form != "category" or len(column.levels) < 3 or names_identifier(column.name):
        return False
    levels = spread(column.levels)
    pairs = [(int(match[1]), int(match[2])) for match in map(_PRESSURES.fullmatch, levels) if match]
    n_likely = sum(25 <= low < high <= 300 and high >= 60 for high, low in pairs)
    return n_likely >= 0.7 * len(levels) and len({low for _, low in pairs}) > 1


def is_constant(column: TypedColumn) -> bool:
    """One value throughout. A tick that many rows have and many lack is two values."""
    if len(column.distinct) > 1:
        return False
    n_rows = len(column.values)
    has_both = max(FEWEST_PATIENTS, 0.2 * n_rows) <= column.n_missing <= n_rows - FEWEST_PATIENTS
    return not (column.form == "category" and has_both)


def is_follow_up(column: TypedColumn, outcome: str) -> bool:
    is_span = column.form == "number" and len(column.distinct) > 5 and column.distinct[0] >= 0
    return is_span and names_follow_up(column.name, outcome)


def _is_named_identifier(column: TypedColumn) -> bool:
    n_distinct = len(column.distinct)
    if not names_identifier(column.name) or (column.form == "number" and not column.is_whole):
        return False
    if names_person(column.name) or names_patient(column.name):
        return n_distinct > 2  # "patient" or "case" may be yes or no
    if _is_identification_score(column):
        return False
    rows_each = len(column.sample) / n_distinct
    return not ((n_distinct <= 10 and rows_each > 20) or (names_category(column.name) and rows_each >= FEWEST_PATIENTS))


def _is_identification_score(column: TypedColumn) -> bool:
    """Small numbers that many rows share. Codes count from 0 or 1, or keep their rows together."""
    if not column.is_whole or not names_id_of_something(column.name):
        return False
    low, high = column.distinct[[0, -1]]
    if high > 100 or len(column.distinct) > 0.75 * len(column.sample):
        return False
    is_in_runs = np.mean(np.diff(column.values[: len(column.sample)]) == 0) > 0.4
    return names_identification(column.name) or bool(1 < low < 10 and high <= 40 and not is_in_runs)


def _is_serial(column: TypedColumn) -> bool:
    """Whole numbers that count the rows, or that are long, never repeat and are too alike to be measurements."""
    values = column.values[~np.isnan(column.values)] if column.n_missing else column.values
    if len(column.distinct) < _ENOUGH_ROWS or names_age(column.name):
        return False
    is_unique = len(column.distinct) == np.count_nonzero(~np.isnan(column.sample))
    steps = np.diff(values[: len(column.sample)])
    if np.mean(np.abs(steps) == 1) > 0.9 and abs(np.mean(np.sign(steps))) > 0.8:
        return True
    low, high = column.distinct[[0, -1]]
    is_dense = high - low < 1.5 * len(values)
    is_rising = high - low < 5 * len(values) and bool((steps > 0).all())
    is_long = low >= 10_000 and (high < 1.25 * low or (low >= 1e7 and high < 10 * low and (values % 10).any()))
    return is_unique and bool(is_dense or is_rising or is_long)


def _is_mostly_rare(column: TypedColumn) -> bool:
    if len(column.levels) > limits.LEVELS:
        return True
    if len(column.levels) <= 2 or column.is_ordered or column.codes:
        return False
    counts = np.bincount(column.positions + 1)[1:]
    return counts[counts < FEWEST_PATIENTS].sum() > 0.6 * counts.sum()
