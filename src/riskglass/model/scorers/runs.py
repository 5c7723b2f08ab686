"""Parts of unequal length that lie end to end in one array, as a scorer's terms, trees and rules do."""

import numpy as np


def sum_in_order(first: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """Add (rows, parts, outputs) to `first` as a loop would, so that a row gets the same bits alone as in a table."""
    terms = np.empty((len(parts), 1 + parts.shape[1], len(first)))
    terms[:, 0], terms[:, 1:] = first, parts
    return terms.cumsum(axis=1)[:, -1]


def level_cells(
    level_starts: np.ndarray, variables: slice, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Which of `values` (variables, rows) are known, which variables are categories, and their levels' places."""
    starts = level_starts[:-1][variables]
    n_levels, known = level_starts[1:][variables] - starts, ~np.isnan(values)
    categories = np.flatnonzero(n_levels)
    codes = values[categories]
    known[categories] = listed = (codes >= 0) & (codes < n_levels[categories, None])
    return known, categories, starts[categories, None] + np.where(listed, codes, 0).astype(np.intp)
