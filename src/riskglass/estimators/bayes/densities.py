"""Each number's density in each class, as a mixture of normals that gives away no patient's value."""

from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.stats.neighbourhoods import run_starts

MOST_KERNELS = 32
LEAST_SPREAD = 1e-3  # beside the variable's standard deviation over all classes


class Recorded(NamedTuple):
    """The rows that have a value of one variable."""

    values: np.ndarray
    counts: np.ndarray
    patients: np.ndarray


class ClassRows(NamedTuple):
    """The training rows, class after class."""

    values: np.ndarray  # (variables, rows)
    counts: np.ndarray  # how many rows each stands for
    patients: np.ndarray
    classes: list[slice]

    @classmethod
    def of(cls, matrix: np.ndarray, classes: np.ndarray, counts: np.ndarray, patients: np.ndarray) -> Self:
        members = [np.flatnonzero(classes == code) for code in range(classes.max() + 1)]
        order, starts = np.concatenate(members), np.cumsum([0, *map(len, members)])
        parts = [slice(first, end) for first, end in pairwise(starts)]
        return cls(matrix.T.take(order, axis=1), counts[order], patients[order], parts)

    def recorded(self, variable: int, part: slice = slice(None)) -> Recorded:
        known = ~np.isnan(self.values[variable, part])
        return Recorded(self.values[variable, part][known], self.counts[part][known], self.patients[part][known])


def learn_densities(rows: ClassRows, is_number: np.ndarray, bandwidth: float | None) -> np.ndarray:
    """Shares, means and spreads, each of shape (variables, components, classes). With no bandwidth, one normal each."""
    own = np.stack([_summary(rows, part) for part in rows.classes], axis=2)
    pooled, has_enough = _pooled(own), np.column_stack([_have_enough(rows, part) for part in rows.classes])
    totals, means, squares, lows, highs = np.where(has_enough, own, pooled)
    spreads = _spreads(totals, squares)
    shareable = has_enough.any(axis=1) if has_enough.any(axis=1).all() else _have_enough(rows, slice(None))
    learned = is_number & shareable & (pooled[3] < pooled[4])[:, 0]
    for variable, code in np.argwhere((lows == highs) & learned[:, None]):
        # As wide as if one more row had differed by the least step.
        spreads[variable, code] = _least_step(rows.recorded(variable).values) / np.sqrt(totals[variable, code] + 1)
    spreads = np.maximum(spreads, LEAST_SPREAD * _spreads(pooled[0], pooled[2]))
    mixtures = np.zeros((3, len(learned), 1 if bandwidth is None else MOST_KERNELS, len(rows.classes)))
    mixtures[0, :, 0] = mixtures[2] = 1  # alike in every class, for a variable with nothing to learn from
    if bandwidth is None:
        mixtures[1:, learned, 0] = means[learned], spreads[learned]
        return mixtures
    for variable in np.flatnonzero(learned).tolist():
        narrowest = _least_step(rows.recorded(variable).values) / 2
        for code, part in enumerate(rows.classes):
            recorded = _sorted(rows.recorded(variable, part if has_enough[variable, code] else slice(None)))
            kernels = _kernels(recorded, max(bandwidth * _silverman(recorded, spreads[variable, code]), narrowest))
            mixtures[:, variable, : kernels.shape[1], code] = kernels
    return mixtures[:, :, mixtures[0].any(axis=(0, 2))]


def _summary(rows: ClassRows, part: slice) -> np.ndarray:
    """Each variable's count, mean, sum of squared deviations, least and greatest value: shape (5, variables)."""
    values, counts = rows.values[:, part], rows.counts[part]
    missing = np.isnan(values)
    has_gaps = missing.any()
    totals = ~missing @ counts if has_gaps else np.full(len(values), counts.sum())
    means = (np.where(missing, 0, values) if has_gaps else values) @ counts / np.maximum(totals, 1e-300)
    deviations = values - means[:, None]
    if has_gaps:
        deviations[missing] = 0
    squares = np.square(deviations, out=deviations) @ counts
    return np.array([totals, means, squares, np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)])


def _pooled(summaries: np.ndarray) -> np.ndarray:
    """From a summary of each class (5, variables, classes) to one of them all (5, variables, 1)."""
    totals, means, squares, lows, highs = summaries
    mean = np.vecdot(totals, means) / np.maximum(totals.sum(axis=1), 1e-300)
    square = (squares + totals * (means - mean[:, None]) ** 2).sum(axis=1)
    return np.array([totals.sum(axis=1), mean, square, np.fmin.reduce(lows, 1), np.fmax.reduce(highs, 1)])[..., None]


def _spreads(totals: np.ndarray, squares: np.ndarray) -> np.ndarray:
    return np.sqrt(squares / np.maximum(np.where(totals > 2, totals - 1, totals), 1e-300))


def _have_enough(rows: ClassRows, part: slice) -> np.ndarray:
    """Whether each variable is recorded for enough patients to hide one. The first few rows settle most."""
    firsts = np.unique(rows.patients[part][:40], return_index=True)[1]
    enough = (~np.isnan(rows.values[:, part][:, firsts])).sum(axis=1) >= FEWEST_PATIENTS
    for variable in np.flatnonzero(~enough).tolist():
        enough[variable] = len(np.unique(rows.recorded(variable, part).patients)) >= FEWEST_PATIENTS
    return enough


def _least_step(values: np.ndarray) -> float:
    return float(np.diff(np.unique(values)).min())


def _sorted(rows: Recorded) -> Recorded:
    order = np.lexsort((rows.patients, rows.values))
    return Recorded(*(column[order] for column in rows))


def _silverman(rows: Recorded, spread: float) -> float:
    """The rule of thumb, from sorted rows."""
    cumulative = np.cumsum(rows.counts)
    low, high = rows.values[np.searchsorted(cumulative, cumulative[-1] * (np.array([0.25, 0.75]) - 1e-9))]
    return 0.9 * min(spread, (high - low) / 1.34 or spread) * cumulative[-1] ** -0.2


def _kernels(rows: Recorded, bandwidth: float) -> np.ndarray:
    """The share, mean and spread of each run of sorted rows: the moments of the kernels that it replaces."""
    starts = run_starts(rows.patients, FEWEST_PATIENTS, MOST_KERNELS)
    sizes = np.add.reduceat(rows.counts, starts)
    means = np.add.reduceat(rows.counts * rows.values, starts) / sizes
    deviations = rows.values - np.repeat(means, np.diff(starts, append=len(rows.values)))
    variances = np.add.reduceat(rows.counts * deviations**2, starts) / sizes
    return np.array([sizes / sizes.sum(), means, np.sqrt(variances + bandwidth**2)])
