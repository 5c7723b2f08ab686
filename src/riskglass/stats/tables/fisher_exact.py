"""Fisher's exact test for a table of any shape. SciPy's is exact for 2 by 2 only.

The table's rows are parted in two, and every way to fill each part is listed. Two fillings make a table when their
column totals add up, so the tables are summed without being listed.
"""

import math

import numpy as np
from scipy.special import gammaln

MAX_FILLINGS = 10_000_000


def fisher_p(table: np.ndarray) -> float | None:
    """The chance, given the margins, of a table no likelier than this one. None if there are too many to count."""
    table = table if table.shape[0] >= table.shape[1] else table.T
    rows, columns = table.sum(axis=1), np.sort(table.sum(axis=0))
    parts = _part_rows(rows, columns)
    if parts is None:
        return None
    log_factorials = gammaln(np.arange(rows.sum() + 1) + 1)
    first, second = (_fillings(part, columns, log_factorials) for part in parts)
    shape = columns[:-1] + 1
    wanted = _by_totals(np.ravel_multi_index(tuple(first[0][:-1]), shape), first[1])
    offered = _by_totals(np.ravel_multi_index(tuple(columns[:-1, None] - second[0][:-1]), shape), second[1])
    constant = log_factorials[rows].sum() + log_factorials[columns].sum() - log_factorials[-1]
    observed, p = -log_factorials[table].sum() + 1e-7, 0.0
    for totals, ours in wanted.items():
        theirs = np.sort(offered[totals])
        running = np.concatenate([[0], np.cumsum(np.exp(theirs - theirs[-1]))])
        p += np.exp(ours + theirs[-1] + constant) @ running[np.searchsorted(theirs, observed - ours, side="right")]
    return min(float(p), 1.0)


def _part_rows(rows: np.ndarray, columns: np.ndarray) -> list[list[int]] | None:
    """Two sets of row totals with about as many fillings each, or None if either has too many."""
    if math.prod(columns[:-1].tolist()) > MAX_FILLINGS:
        return None
    parts: list[list[int]] = [[], []]
    sizes = [1, 1]
    for total in sorted(rows.tolist(), reverse=True):
        smaller = sizes.index(min(sizes))
        parts[smaller].append(total)
        sizes[smaller] *= math.prod((np.minimum(columns[:-1], total) + 1).tolist())
    return parts if max(sizes) <= 2 * MAX_FILLINGS else None


def _fillings(rows: list[int], columns: np.ndarray, log_factorials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each filling's column totals, of shape (columns, fillings), and the log of its weight."""
    totals, log_weights = np.zeros((len(columns), 1), np.int32), np.zeros(1)
    for total in rows:
        free = np.indices(np.minimum(columns[:-1], total) + 1, np.int32).reshape(len(columns) - 1, -1)
        cells = np.vstack([free, total - free.sum(axis=0, dtype=np.int32)])
        cells = cells[:, (cells[-1] >= 0) & (cells[-1] <= columns[-1])]
        fits = np.ones((totals.shape[1], cells.shape[1]), bool)
        for so_far, added, limit in zip(totals, cells, columns, strict=True):
            fits &= so_far[:, None] <= limit - added
        old, new = np.nonzero(fits)
        totals = totals.take(old, axis=1) + cells.take(new, axis=1)
        log_weights = log_weights[old] - log_factorials[cells].sum(axis=0)[new]
    return totals, log_weights


def _by_totals(keys: np.ndarray, log_weights: np.ndarray) -> dict[int, np.ndarray]:
    order = np.argsort(keys.astype(np.min_scalar_type(keys.max())), kind="stable")
    counts = np.bincount(keys)
    present = np.flatnonzero(counts)
    return dict(zip(present.tolist(), np.split(log_weights[order], np.cumsum(counts[present])[:-1]), strict=True))
