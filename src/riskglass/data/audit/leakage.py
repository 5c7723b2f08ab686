"""Predictors that are the outcome under another name, or that follow from it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import pandas as pd

from riskglass.data.audit.roles import leave_out_or_keep
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.names import words_of
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.data.wording import join, quote
from riskglass.questions import Question

_FEWEST_ROWS = 20
_FEWEST_IN_CLASS = 10  # with fewer, a good predictor may be right in every row by luck
_MOST_LEVELS = 20
# Shares of errors saved (lambda). Diagnostic tests seldom pass the first; a column named like the outcome needs less.
_SUSPECT_LAMBDA, _CLOSE_LAMBDA, _NAMESAKE_LAMBDA = 0.9, 0.75, 0.3
_SUSPECT_AUC, _TELLING_AUC = 0.999, 0.985
_TWO_HEAPS = 0.95  # a correlation with the class that only the class itself, with a little noise, reaches
# Correlations with a continuous outcome. The first leaves room for no more than rounding.
_COPY_R, _SUSPECT_R, _CLOSE_R = 0.9999, 0.995, 0.9
_BY_CHANCE = 1e-5  # small, as every column of a wide table is tried
_MANY_EXPECTED = 50  # rows that chance would put in a cell of a cross table
_SHORT_WORD = 3  # letters, as in "max" or "day": sharing such a word says nothing
_CENSORED = re.compile(r"[\d.,]+ ?\+|[>≥] ?[\d.,]+")
_EARLIER = {"baseline", "base", "bl", "pre", "prior", "previous", "prev", "initial", "before", "history", "0"}
_GENERAL = {"total", "score", "mean", "value", "level", "count", "index", "status", "median", "time", "rate"}
_GENERAL |= {"years", "months", "weeks", "days"}


class Closeness(IntEnum):
    CLOSE = 1  # kept, and pointed out
    SUSPECT = 2  # asked about, as it may still be a very good predictor
    COPY = 3  # left out


@dataclass(frozen=True)
class Leak:
    closeness: Closeness
    evidence: str


def leak_question(suspects: Mapping[str, str]) -> Question:
    """`suspects` has the evidence against each column."""
    named = join(f"{quote(name)} ({evidence})" for name, evidence in suspects.items())
    names = list(suspects)
    answers = leave_out_or_keep(names, "Part of the outcome, or known only later: leave out", "Known beforehand: keep")
    text = "Would this be known at the moment when a prediction is made?"
    return Question("possible-leak", f"The outcome can be all but read from {named}.", text, answers, names[0])


def find_leak(column: TypedColumn, outcome: TypedColumn) -> Leak | None:
    if len(outcome.sample) < _FEWEST_ROWS:
        return None
    if outcome.form == "number":
        return _beside_measurement(column, outcome)
    classes = outcome.sample.astype(np.intp)
    leaks = [_by_absence(column, classes)] if column.n_missing else []
    if column.form == "category":
        leaks.append(_by_censoring_mark(column, classes))
    if column.form == "category" or len(column.distinct) <= _MOST_LEVELS:
        leaks.append(_by_levels(column, classes, _shares_word(column, outcome)))
    elif len(outcome.levels) == 2:
        leaks.append(_by_threshold(column, classes))
    return max(filter(None, leaks), key=lambda leak: leak.closeness, default=None)


def _shares_word(column: TypedColumn, outcome: TypedColumn) -> bool:
    """As `motor_UPDRS` does with `total_UPDRS`. An earlier measurement of the outcome is a fair predictor."""
    words, outcome_words = set(words_of(column.name)), set(words_of(outcome.name))
    is_earlier = bool(words & _EARLIER) or (words < outcome_words and any(map(str.isdigit, outcome_words - words)))
    return any(len(word) > _SHORT_WORD for word in words & outcome_words - _GENERAL) and not is_earlier


def _cross_table(groups: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A row for each of the `groups`, which are small whole numbers, that occurs."""
    n_groups, n_classes = int(groups.max()) + 1, int(classes.max()) + 1
    table = np.bincount(groups * n_classes + classes, minlength=n_groups * n_classes).reshape(-1, n_classes)
    return table[table.any(axis=1)]


def _errors_saved(table: np.ndarray) -> tuple[float, str]:
    """Goodman and Kruskal's lambda, and the agreement in words. Each group pays one row, lest many groups seem wise."""
    n_rows, commonest, right = table.sum(), table.sum(axis=0).max(), table.max(axis=1).sum()
    spare_groups = max(len(table) - table.shape[1], 0)
    saved = (right - commonest - spare_groups) / max(n_rows - commonest, 1)
    return saved, "every row" if right == n_rows else f"{np.floor(1000 * right / n_rows) / 10:g}% of rows"


def _marks_a_class(table: np.ndarray) -> bool:
    """Whether one of two groups is exactly one class."""
    if len(table) != 2:
        return False
    is_exact = (table == table.sum(axis=0)) & (table == table.sum(axis=1, keepdims=True))
    return bool((is_exact & (table >= _FEWEST_IN_CLASS)).any())


def _by_absence(column: TypedColumn, classes: np.ndarray) -> Leak | None:
    is_missing = np.isnan(column.sample)
    table = _cross_table(is_missing, classes)
    if _marks_a_class(table):
        return Leak(Closeness.COPY, "whether it is recorded marks one class exactly")
    recorded = classes[~is_missing]
    is_in_one_class = len(recorded) >= FEWEST_PATIENTS and np.ptp(recorded) == 0
    if is_in_one_class and np.mean(classes == recorded[0]) ** len(recorded) < _BY_CHANCE:
        return Leak(Closeness.SUSPECT, "it is filled in for one class only")
    saved, rows = _errors_saved(table)
    if saved < _CLOSE_LAMBDA:
        return None
    closeness = Closeness.SUSPECT if saved >= _SUSPECT_LAMBDA else Closeness.CLOSE
    return Leak(closeness, f"whether it is recorded gives the outcome in {rows}")


def _by_censoring_mark(column: TypedColumn, classes: np.ndarray) -> Leak | None:
    """Times such as "412+" or ">60", where the mark says that the event had not come."""
    is_marked = np.array([*(bool(_CENSORED.fullmatch(level)) for level in column.levels), False])
    if not is_marked.any():
        return None
    saved, rows = _errors_saved(_cross_table(is_marked[np.nan_to_num(column.sample, nan=-1).astype(np.intp)], classes))
    return (
        Leak(Closeness.SUSPECT, f"a mark on its numbers gives the outcome in {rows}")
        if saved >= _CLOSE_LAMBDA
        else None
    )


def _by_levels(column: TypedColumn, classes: np.ndarray, is_namesake: bool) -> Leak | None:
    present = ~np.isnan(column.sample)
    if present.sum() < _FEWEST_ROWS:
        return None
    levels = column.distinct.searchsorted(column.sample[present])
    if len(column.distinct) > _MOST_LEVELS:  # a model sees the rare ones as one, as with the times beside "1826+"
        levels = np.where(np.bincount(levels)[levels] < FEWEST_PATIENTS, len(column.distinct), levels)
    table = _cross_table(levels, classes[present])
    totals = table.sum(axis=0)
    if totals.sum() - totals.max() < FEWEST_PATIENTS:
        return None
    saved, rows = _errors_saved(table)
    evidence = f"it gives the outcome in {rows}"
    is_exact = bool((np.count_nonzero(table, axis=1) == 1).all()) and saved >= _CLOSE_LAMBDA
    # One value for a whole class, as a grade of 0 is for health. A score that merely parts the classes has none.
    if is_exact and (np.count_nonzero(table, axis=0) == 1).any():
        return Leak(Closeness.COPY, evidence)
    if is_exact or saved >= _SUSPECT_LAMBDA:
        return Leak(Closeness.SUSPECT, evidence)
    if _marks_a_class(table):
        return Leak(Closeness.COPY, "it marks one class exactly")
    if saved >= (_NAMESAKE_LAMBDA if is_namesake else _CLOSE_LAMBDA):
        return Leak(Closeness.CLOSE, evidence)
    if table.shape != (2, 2):
        return None
    # As death at any time follows from death in hospital: an empty cell where chance would put very many rows.
    expected = np.outer(table.sum(axis=1), totals) / totals.sum()
    is_implied = (expected[table == 0] > _MANY_EXPECTED).any()
    return Leak(Closeness.CLOSE, "one class of the outcome always has the same value") if is_implied else None


def _by_threshold(column: TypedColumn, classes: np.ndarray) -> Leak | None:
    values, is_event = column.sample, classes == 1
    if column.n_missing:
        present = ~np.isnan(values)
        values, is_event = values[present], is_event[present]
    # The pairs that the median alone shows to be out of order mostly rule out such an AUC, with no sorting.
    is_high = values > column.ordered[len(column.ordered) // 2]
    n_events, n_high, n_both = map(np.count_nonzero, (is_event, is_high, is_event & is_high))
    n_others = len(values) - n_events
    misordered = min(n_both * (n_others - n_high + n_both), (n_events - n_both) * (n_high - n_both))
    if min(n_events, n_others) < _FEWEST_IN_CLASS or misordered > (1 - _TELLING_AUC) * n_events * n_others:
        return None
    others, events = np.sort(values[~is_event]), np.sort(values[is_event])
    auc = (others.searchsorted(events) + others.searchsorted(events, "right")).mean() / (2 * len(others))
    auc = max(auc, 1 - auc)
    if auc < _TELLING_AUC:
        return None
    is_suspect = auc >= _SUSPECT_AUC or abs(_correlation(values, is_event)) >= _TWO_HEAPS
    return Leak(Closeness.SUSPECT if is_suspect else Closeness.CLOSE, f"alone it has an AUC of {auc:.3f}")


def _beside_measurement(column: TypedColumn, outcome: TypedColumn) -> Leak | None:
    present = ~np.isnan(column.sample)
    values, target = column.sample[present], outcome.sample[present]
    if len(values) < _FEWEST_ROWS:
        return None
    if column.form == "category" or len(column.distinct) <= _MOST_LEVELS:
        spans = pd.Series(target).groupby(values).agg(["min", "max", "size"]).sort_values("min")
        is_banded = (spans["min"].to_numpy()[1:] > spans["max"].to_numpy()[:-1]).all()
        if is_banded and (spans["size"] >= FEWEST_PATIENTS).sum() >= 2:
            return Leak(Closeness.COPY, "it is the outcome cut into bands")
        if column.form == "category":
            return None
    ranks = (pd.Series(numbers).rank().to_numpy() for numbers in (values, target))
    r = max(_correlation(values, target), _correlation(*ranks), key=abs)
    if abs(r) < _CLOSE_R:
        return None
    evidence = f"its correlation with the outcome is {r:.2f}"
    if abs(r) >= _COPY_R:
        return Leak(Closeness.COPY, evidence)
    return Leak(
        Closeness.SUSPECT if abs(r) >= _SUSPECT_R or _shares_word(column, outcome) else Closeness.CLOSE, evidence
    )


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(first, second)[0, 1]))
