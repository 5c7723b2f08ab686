"""Rows that are not independent although no patient column says so: copies, fellow eyes and repeat visits."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from riskglass.data.parsing.columns import SAMPLE_ROWS, TypedColumn
from riskglass.data.parsing.levels import level_key
from riskglass.data.parsing.names import names_age, names_side_or_visit
from riskglass.data.wording import count, quote, row_list
from riskglass.findings import Finding
from riskglass.messages import Hint, Message, Remedy

_MIXER = np.uint64(0x9E3779B97F4A7C15)
_CHANCE_COPIES = 0.01  # rows are copies if fewer than this many would match them by chance in the whole table
_EYES = {"od", "os"}


def join_copies(
    predictors: Sequence[TypedColumn], patients: np.ndarray, row_numbers: np.ndarray
) -> tuple[np.ndarray, list[Finding]]:
    """Give one code to patients whose rows are copies, in every predictor or in all the finely measured ones."""
    fine = [column for column in predictors if len(column.distinct) > len(column.sample) / 2 and not column.is_whole]
    rows, originals = _copies(fine if len(fine) >= 5 else predictors)
    if not len(rows):
        return patients, []
    repeat = "repeats" if len(rows) == 1 else "repeat"
    message = (
        f"{count(len(rows), 'row')} {repeat} the measurements of an earlier row: "
        f"{row_list(row_numbers[rows])}. Copies stay on one side of every split. Remove any that were entered twice."
    )
    return joined(patients, rows, originals), [Finding("duplicate-rows", "warning", message)]


def _copies(columns: Sequence[TypedColumn]) -> tuple[np.ndarray, np.ndarray]:
    """The rows that match an earlier row beyond chance, and the earliest row that each matches."""
    n_rows = len(columns[0].values)
    digest = np.zeros(n_rows, np.uint64)
    for n_done, column in enumerate(columns, 1):
        values = np.nan_to_num(column.values, nan=np.inf) if column.n_missing else column.values
        digest ^= (values + 0.0).view(np.uint64)  # adding zero makes -0 into 0
        digest *= _MIXER
        digest ^= digest >> np.uint64(29)
        # A few measurements mostly tell all rows apart.
        if n_done in (8, 24, len(columns)) and np.diff(np.sort(digest)).all():
            return np.empty(0, np.intp), np.empty(0, np.intp)
    codes = pd.factorize(digest)[0]
    originals = np.unique(codes, return_index=True)[1][codes]
    rows = np.flatnonzero(originals < np.arange(n_rows))
    chance = np.full(len(rows), float(n_rows) ** 2)
    for column in columns:
        chance *= _share_alike(column, rows)
    # A profile that very many rows have, such as every score zero, is a kind of patient and no copy.
    is_rare = np.bincount(codes)[codes[rows]] <= max(10, n_rows / 200)
    rows = rows[(chance < _CHANCE_COPIES * n_rows**0.5) & is_rare]
    return rows, originals[rows]


def _share_alike(column: TypedColumn, rows: np.ndarray) -> np.ndarray:
    """The share of the column that equals each of `rows`. Being missing, or the usual value, proves nothing."""
    values, ordered = column.values[rows], np.sort(column.sample)
    share = np.maximum(ordered.searchsorted(values, "right") - ordered.searchsorted(values), 1) / len(ordered)
    return np.where(np.isnan(values) | (share > 0.6), 1, share)


def joined(patients: np.ndarray, rows: np.ndarray, originals: np.ndarray) -> np.ndarray:
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    size = patients.max() + 1
    links = coo_array((np.ones(len(rows)), (patients[rows], patients[originals])), shape=(size, size))
    return pd.factorize(connected_components(links, directed=False)[1][patients])[0]


def hidden_repeats(columns: Sequence[TypedColumn]) -> list[Finding]:
    """For a table with no patient column: signs that a patient has several rows all the same."""
    signs = [f"{quote(column.name)} tells eyes, sides or visits apart" for column in columns if _tells_apart(column)]
    signs += [
        f"neighbouring rows have the same {quote(column.name)} far more often than by chance"
        for column in columns
        if names_age(column.name) and _comes_in_runs(column)
    ]
    if not signs:
        return []
    message = Message(
        f"The rows may not be independent: {', and '.join(signs[:2])}. If a patient has several rows, the results are "
        "optimistic. Add a column that identifies the patient, and choose it as the patient",
        Hint(Remedy("data.patient")),
        ".",
    )
    return [Finding("rows-not-independent", "warning", message)]


def _tells_apart(column: TypedColumn) -> bool:
    is_eye = len(column.levels) == 2 and set(map(level_key, column.levels)) == _EYES
    return is_eye or (names_side_or_visit(column.name) and 2 <= len(column.distinct) <= 30)


def _comes_in_runs(column: TypedColumn) -> bool:
    steps = np.diff(column.values[:SAMPLE_ROWS])
    steps = steps[~np.isnan(steps)]
    if np.count_nonzero(steps) < 10:
        return False
    shares = np.unique(column.sample, return_counts=True)[1] / len(column.sample)
    # In a sorted table, a run starts a year after the last one ends.
    starts = pd.Series(np.where(steps == 0, np.nan, np.abs(steps))).ffill().to_numpy()
    return bool(np.mean((steps == 0) & (starts > 2)) > max(0.2, 4 * (shares**2).sum()))
