"""Predictors that are the outcome under another name, or that follow from it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.names import words_of

_FEWEST_ROWS = 20
_MOST_LEVELS = 20
_TELLING_AUC = 0.985
_EARLIER = {"baseline", "base", "bl", "pre", "prior", "previous", "prev", "initial", "before", "history", "0"}
_GENERAL = {"total", "score", "mean", "value", "level", "count", "index", "status", "median", "time", "rate"}


@dataclass(frozen=True)
class Leak:
    """A copy is left out. Anything less might be a very good predictor, so it is kept and pointed out."""

    is_copy: bool
    evidence: str


def find_leak(column: TypedColumn, outcome: TypedColumn) -> Leak | None:
    if len(outcome.sample) < _FEWEST_ROWS:
        return None
    if outcome.form == "number":
        return _beside_measurement(column, outcome)
    classes = outcome.sample.astype(np.intp)
    leaks = [_by_absence(column, classes)] if column.n_missing else []
    if column.form == "category" or len(column.distinct) <= _MOST_LEVELS:
        leaks.append(_by_levels(column, classes, _shares_word(column, outcome)))
    elif len(outcome.levels) == 2:
        leaks.append(_by_threshold(column, classes))
    return max(filter(None, leaks), key=lambda leak: leak.is_copy, default=None)


def _shares_word(column: TypedColumn, outcome: TypedColumn) -> bool:
    """As `motor_UPDRS` does with `total_UPDRS`. An earlier measurement of the outcome is a fair predictor."""
    words = set(words_of(column.name))
    shared = words & set(words_of(outcome.name)) - _GENERAL
    return any(len(word) > 3 for word in shared) and not words & _EARLIER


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
    return bool((is_exact & (table >= 10)).any())


def _by_absence(column: TypedColumn, classes: np.ndarray) -> Leak | None:
    table = _cross_table(np.isnan(column.sample), classes)
    if _marks_a_class(table):
        return Leak(True, "whether it is recorded marks one class exactly")
    saved, rows = _errors_saved(table)
    return Leak(saved >= 0.9, f"whether it is recorded gives the outcome in {rows}") if saved >= 0.75 else None


def _by_levels(column: TypedColumn, classes: np.ndarray, is_namesake: bool) -> Leak | None:
    present = ~np.isnan(column.sample)
    if present.sum() < _FEWEST_ROWS:
        return None
    table = _cross_table(column.distinct.searchsorted(column.sample[present]), classes[present])
    totals = table.sum(axis=0)
    if totals.sum() - totals.max() < 5:
        return None
    saved, rows = _errors_saved(table)
    if saved >= 0.9 or (rows == "every row" and saved >= 0.75):
        return Leak(True, f"it gives the outcome in {rows}")
    if _marks_a_class(table):
        return Leak(True, "it marks one class exactly")
    if saved >= (0.3 if is_namesake else 0.8):
        return Leak(False, f"it gives the outcome in {rows}")
    if table.shape != (2, 2):
        return None
    # As death at any time follows from death in hospital: an empty cell where chance would put very many rows.
    expected = np.outer(table.sum(axis=1), totals) / totals.sum()
    is_implied = (expected[table == 0] > 50).any()
    return Leak(False, "one class of the outcome always has the same value") if is_implied else None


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
    if min(n_events, n_others) < 10 or misordered > (1 - _TELLING_AUC) * n_events * n_others:
        return None
    others, events = np.sort(values[~is_event]), np.sort(values[is_event])
    auc = (others.searchsorted(events) + others.searchsorted(events, "right")).mean() / (2 * len(others))
    auc = max(auc, 1 - auc)
    if auc < _TELLING_AUC:
        return None
    return Leak(abs(_correlation(values, is_event)) >= 0.95, f"alone it has an AUC of {auc:.3f}")


def _beside_measurement(column: TypedColumn, outcome: TypedColumn) -> Leak | None:
    present = ~np.isnan(column.sample)
    values, target = column.sample[present], outcome.sample[present]
    if len(values) < _FEWEST_ROWS:
        return None
    if column.form == "category" or len(column.distinct) <= _MOST_LEVELS:
        spans = pd.Series(target).groupby(values).agg(["min", "max", "size"]).sort_values("min")
        is_banded = (spans["min"].to_numpy()[1:] > spans["max"].to_numpy()[:-1]).all()
        if is_banded and (spans["size"] >= 5).sum() >= 2:
            return Leak(True, "it is the outcome cut into bands")
        if column.form == "category":
            return None
    ranks = (pd.Series(numbers).rank().to_numpy() for numbers in (values, target))
    r = max(_correlation(values, target), _correlation(*ranks), key=abs)
    if abs(r) < 0.9:
        return None
    return Leak(abs(r) >= 0.995 or _shares_word(column, outcome), f"its correlation with the outcome is {r:.2f}")


def _correlation(first: np.ndarray, second: np.ndarray) -> float:
    with np.errstate(all="ignore"):
        return float(np.nan_to_num(np.corrcoef(first, second)[0, 1]))
