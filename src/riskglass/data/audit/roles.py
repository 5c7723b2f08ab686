"""Columns that describe the record and not the patient, and so are no predictors unless the plan includes them."""

import re
from collections.abc import Sequence

import numpy as np

from riskglass.data.io.cells import spread
from riskglass.data.parsing.columns import SAMPLE_ROWS, TypedColumn
from riskglass.data.parsing.names import (
    has_two_meanings,
    names_age,
    names_category,
    names_date,
    names_id_of_something,
    names_identifier,
    names_patient,
    names_person,
)
from riskglass.data.parsing.quantities import FEW_NUMBERS
from riskglass.data.parsing.times import TIME_OF_DAY
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.data.wording import join, quote
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

_ENOUGH_ROWS = 20  # to judge a column by its values alone
_LEAST_PACKED_DATE = 100_000  # as 990131 or 20240131, and more than any count of days
_LEAST_LONG_CODE = 10_000  # five digits
_NEARLY_ALL = 0.9  # of rows: a few may be entered twice or out of order
_IN_RUNS = 0.3  # of a column's repeated values follow the same value at once, when each code keeps its rows together
_DENSE = 1.5  # span for each value, of numbers that are handed out in turn
_RISING = 5  # the same, for numbers that also never fall
_NARROW = 1.05  # largest to smallest: no measurement varies so little between patients
_LEAST_REGISTRY_CODE = 1e7  # eight digits, all of them significant, are more than any instrument gives
_FLAT = 0.4  # interquartile range to range: it is 0.5 for numbers drawn evenly, and about 0.25 for a bell
_BELL = 0.97  # correlation with normal quantiles, which nearly every normal sample of 60 values reaches
_MOSTLY_RARE = 0.6  # of rows have a level that would be pooled, so little is left to learn from
_WORDS_IN_A_CODE = 2  # as in a name; text with more is prose
_TICK_BLANKS = 0.2  # a checkbox is blank in this share of rows or more; with fewer, blanks are omissions
_MOSTLY_PRESSURES = 0.7
_DIASTOLIC_FROM, _SYSTOLIC_FROM, _SYSTOLIC_TO = 25, 60, 300  # mmHg
_MOST_SINGLED_OUT = 4  # columns of one question that get an answer of their own
_PRESSURES = re.compile(r"(\d{2,3}) ?[/\\] ?(\d{2,3})(?: ?mm ?hg)?", re.IGNORECASE)


def record_role(column: TypedColumn) -> str | None:
    """The column's role if it is "empty", "identifier", "date", "free text", "bookkeeping" or "unnamed"."""
    if not len(column.distinct):
        return "empty"
    if column.codebook.purpose:
        return "identifier" if column.codebook.purpose == "patient" else column.codebook.purpose
    if column.name.startswith("redcap_") and column.name != "redcap_data_access_group":
        return "bookkeeping"
    if column.form == "date" or (
        column.is_whole and names_date(column.name) and column.distinct[0] > _LEAST_PACKED_DATE
    ):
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
        return "free text" if words > _WORDS_IN_A_CODE else "identifier"
    return None


def holds_pressures(column: TypedColumn) -> bool:
    """Blood pressures, typed as 120/80."""
    if column.form != "category" or len(column.levels) < 3 or names_identifier(column.name):
        return False
    levels = spread(column.levels)
    pairs = [(int(match[1]), int(match[2])) for match in map(_PRESSURES.fullmatch, levels) if match]
    n_likely = sum(_DIASTOLIC_FROM <= low < high <= _SYSTOLIC_TO and high >= _SYSTOLIC_FROM for high, low in pairs)
    return n_likely >= _MOSTLY_PRESSURES * len(levels) and len({low for _, low in pairs}) > 1


def is_constant(column: TypedColumn) -> bool:
    """One value throughout. A tick that many rows have and many lack is two values."""
    if len(column.distinct) > 1:
        return False
    n_rows = len(column.values)
    has_both = max(FEWEST_PATIENTS, _TICK_BLANKS * n_rows) <= column.n_missing <= n_rows - FEWEST_PATIENTS
    return not (column.form == "category" and has_both)


def comes_in_runs(column: TypedColumn) -> bool:
    """Whether rows with one value tend to stand together, far more than they would by chance."""
    values = column.values[:SAMPLE_ROWS]
    counts = np.unique(values[~np.isnan(values)], return_counts=True)[1]
    n_together, by_chance = np.count_nonzero(np.diff(values) == 0), (counts * (counts - 1)).sum() / len(values)
    n_repeats = counts.sum() - len(counts)
    return bool(n_together - by_chance > max(_IN_RUNS * n_repeats, FEWEST_PATIENTS))


def may_be_identifier(column: TypedColumn, has_identifier: bool) -> bool:
    """For a column with no `record_role`: its name or its values suggest a code, but do not prove one."""
    if not column.is_whole or len(column.distinct) <= FEW_NUMBERS:
        return False
    if names_identifier(column.name):
        return not has_two_meanings(column.name) and not _is_shared_code(column)
    if has_identifier or len(column.distinct) < _ENOUGH_ROWS or _rows_each(column) > 1:
        return False
    low, lower, upper, high = np.quantile(column.distinct, [0, 0.25, 0.75, 1])
    is_flat = upper - lower > _FLAT * (high - low)
    return bool(low >= _LEAST_LONG_CODE and len(f"{low:.0f}") == len(f"{high:.0f}") and is_flat)


def leave_out_or_keep(names: Sequence[str], leave_out: str, keep: str) -> tuple[Answer, ...]:
    """The answers to one question about like columns. Each answer settles all of them."""
    answers = [
        Answer.of(leave_out, Remedy("data.exclude", list(names))),
        Answer.of(keep, Remedy("data.include", list(names))),
    ]
    if 1 < len(names) <= _MOST_SINGLED_OUT:
        for name in names:
            others = Remedy("data.include", [other for other in names if other != name])
            answers.append(Answer.of(f"Leave out only {quote(name)}", Remedy("data.exclude", [name]), others))
    return tuple(answers)


def identifier_question(names: Sequence[str]) -> Question:
    evidence = f"The numbers in {join(map(quote, names))} could be those of records, or could be measurements."
    answers = leave_out_or_keep(names, "Numbers of records: leave out", "Measurements: keep")
    return Question("possible-identifier", evidence, "Which are they?", answers, names[0])


def _rows_each(column: TypedColumn) -> float:
    return np.count_nonzero(~np.isnan(column.sample)) / len(column.distinct)


def _is_shared_code(column: TypedColumn) -> bool:
    """A code for something that many patients have in common, such as a site or the way that they were admitted."""
    if names_patient(column.name) or names_person(column.name):
        return False
    if names_category(column.name) or names_id_of_something(column.name):
        return _rows_each(column) >= FEWEST_PATIENTS
    return len(column.distinct) <= FEW_NUMBERS and _rows_each(column) > _ENOUGH_ROWS


def _is_named_identifier(column: TypedColumn) -> bool:
    """The name says so, and the values bear it out."""
    if not names_identifier(column.name) or (column.form == "number" and not column.is_whole):
        return False
    if len(column.distinct) <= 2 or _is_shared_code(column):  # "patient" or "case" may be yes or no
        return False
    if _looks_measured(column):
        return False
    if column.form == "number" and (names_category(column.name) or names_person(column.name)):
        return comes_in_runs(column) or is_numbering(column)  # unique numbers do not bear out a site or a name
    is_unique = _rows_each(column) * _NEARLY_ALL <= 1
    if has_two_meanings(column.name):
        is_code = column.form == "category" or column.distinct[0] >= _LEAST_LONG_CODE or is_numbering(column)
        return len(column.distinct) > FEW_NUMBERS and is_code and (is_unique or comes_in_runs(column))
    return column.form == "category" or is_unique or comes_in_runs(column) or is_numbering(column)


def _looks_measured(column: TypedColumn) -> bool:
    """Numbers in no order that form a bell, as they are or as logarithms. Codes are spread evenly, or in blocks."""
    if column.form != "number" or len(column.distinct) < _ENOUGH_ROWS or column.distinct[0] <= 0:
        return False
    if comes_in_runs(column) or is_numbering(column):
        return False
    from scipy.special import ndtri

    bell = ndtri((np.arange(len(column.ordered)) + 0.5) / len(column.ordered))
    for values in (column.ordered, np.log(column.ordered)):
        low, lower, upper, high = np.quantile(values, [0, 0.25, 0.75, 1])
        if upper - lower < _FLAT * (high - low) and np.corrcoef(values, bell)[0, 1] > _BELL:
            return True
    return False


def is_numbering(column: TypedColumn) -> bool:
    """Numbers that count up in the order of the rows, or that each go to the same number of rows."""
    values = column.values[:SAMPLE_ROWS]
    values = values[~np.isnan(values)]
    firsts, counts = np.unique(values, return_index=True, return_counts=True)[1:]
    if len(counts) < 2:
        return False
    is_balanced = np.median(counts) > 1 and np.mean(counts == np.median(counts)) > _NEARLY_ALL
    return bool(is_balanced or np.mean(np.diff(firsts) > 0) > _NEARLY_ALL)


def _is_serial(column: TypedColumn) -> bool:
    """Whole numbers that count the rows, or that are long, never repeat and are too alike to be measurements."""
    values = column.values[~np.isnan(column.values)] if column.n_missing else column.values
    if len(column.distinct) < _ENOUGH_ROWS or names_age(column.name):
        return False
    steps = np.diff(values[: len(column.sample)])
    if max(np.mean(steps == 1), np.mean(steps == -1)) > _NEARLY_ALL:
        return True
    low, high = column.distinct[[0, -1]]
    is_dense = high - low < _DENSE * len(values)
    is_rising = high - low < _RISING * len(values) and bool((steps > 0).all())
    is_narrow = low >= _LEAST_LONG_CODE and high < _NARROW * low
    is_long = low >= _LEAST_REGISTRY_CODE and high < 10 * low and (values % 10).any()
    return _rows_each(column) == 1 and bool(is_dense or is_rising or is_narrow or is_long)


def _is_mostly_rare(column: TypedColumn) -> bool:
    if len(column.levels) <= 2 or column.is_ordered or column.codes:
        return False
    counts = np.bincount(column.positions + 1)[1:]
    return counts[counts < FEWEST_PATIENTS].sum() > _MOSTLY_RARE * counts.sum()
