"""How columns move together: a Gaussian copula, split into what patients differ in and what their rows differ in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

FEWEST_PAIRS = 10  # rows that have both columns; a correlation from this few is halved
AMPLE = 50  # patients for each column, with whom a sample's own correlations need no correction
MANY_COLUMNS = 300  # with more, and fewer rows, no table of all the correlations is made
N_FOLDS = 5
_CELLS_AT_ONCE = 2**16


def normal_scores(columns: np.ndarray) -> np.ndarray:
    """Each value as the mean of the slice of a standard normal that its rank covers, and NaN for NaN."""
    scores = np.empty(columns.shape, order="F")
    width = max(_CELLS_AT_ONCE // max(len(columns), 1), 1)
    for first in range(0, columns.shape[1], width):
        scores[:, first : first + width] = _scores_along_rows(columns[:, first : first + width].T).T
    return scores


def _scores_along_rows(values: np.ndarray) -> np.ndarray:
    order = values.argsort(axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    opens = np.ones(values.shape, bool)  # a run of equal values; each NaN is a run of its own, and scores NaN
    opens[:, 1:] = ordered[:, 1:] != ordered[:, :-1]
    starts = np.flatnonzero(opens)
    counts, (rows, below) = np.diff(starts, append=values.size), np.divmod(starts, values.shape[1])
    n_known = np.count_nonzero(~np.isnan(values), axis=1)[rows]
    shares = np.array([below, below + counts]) / np.where(n_known, n_known, np.nan)
    low, high = np.exp(-(ndtri(shares) ** 2) / 2) / np.sqrt(2 * np.pi)
    scores = np.empty(values.shape)
    np.put_along_axis(scores, order, np.repeat((low - high) * n_known / counts, counts).reshape(values.shape), axis=1)
    return scores


class Mixers(NamedTuple):
    """Each turns independent normal noise, of shape (rows, columns), into correlated noise."""

    between: Callable[[np.ndarray], np.ndarray]
    within: Callable[[np.ndarray], np.ndarray] | None


def learn_mixers(scores: np.ndarray, patients: np.ndarray, members: Sequence[np.ndarray]) -> list[Mixers]:
    """For each class, whose rows `members` lists. The `scores` are normal within each class."""
    if scores.shape[1] > max(len(scores), MANY_COLUMNS):
        return [_wide_mixers(scores, patients)] * len(members)
    pooled = _Dependence.learn(scores, patients)
    total = pooled.total
    if pooled.n_patients < AMPLE * len(total):
        standard = _standardised(scores)
        own = principal_axes(standard)[0]
        excess = np.pad(own, (0, len(total) - len(own))) - held_out_variances(standard, patients)
        variances, axes = np.linalg.eigh(total)
        total = (axes * (variances - excess[::-1])) @ axes.T
    return [_Dependence.learn(scores[rows], patients[rows]).mixers(pooled, total) for rows in members]


@dataclass(frozen=True, eq=False)
class _Dependence:
    """Covariances of the normal variables behind the columns: in all, and among one patient's rows."""

    total: np.ndarray
    within: np.ndarray | None
    n_patients: int

    @classmethod
    def learn(cls, scores: np.ndarray, patients: np.ndarray) -> Self:
        filled, counted = np.nan_to_num(scores), (~np.isnan(scores)).astype(float)
        pairs, squares = counted.T @ counted, (filled**2).T @ counted
        correlations = filled.T @ filled / np.maximum(np.sqrt(squares * squares.T), 1e-12)
        # Ties hide part of the variable behind a column, which weakens its correlations by the scores' spread.
        spreads = _spreads(scores)
        trust = np.where(pairs < len(scores), pairs**2 / (pairs**2 + FEWEST_PAIRS**2), 1)
        total = np.clip(trust * correlations / np.outer(spreads, spreads), -1, 1)
        np.fill_diagonal(total, 1)
        changes = _changes(scores, patients)
        return cls(total, None if changes is None else changes.T @ changes, len(np.unique(patients)))

    def mixers(self, pooled: Self, corrected: np.ndarray) -> Mixers:
        """The `corrected` covariance of all classes, plus as much of this class's difference as is beyond chance."""
        difference = self.total - pooled.total
        by_chance = ((1 - pooled.total**2) ** 2).sum() * (1 / self.n_patients - 1 / pooled.n_patients)
        own = max(0, 1 - by_chance / max((difference**2).sum(), 1e-12))
        own = min(own, self.n_patients / (self.n_patients + len(difference)))
        total = corrected + own * difference
        if pooled.within is None:
            return Mixers(_mixer(total), None)
        within = pooled.within if self.within is None else own * self.within + (1 - own) * pooled.within
        return Mixers(_mixer(total - within), _mixer(within))


def _wide_mixers(scores: np.ndarray, patients: np.ndarray) -> Mixers:
    """The rows' own axes, and even noise in every other direction. Time grows in step with the columns."""
    standard = _standardised(scores)
    axes, spreads = principal_axes(standard)[1], np.sqrt(held_out_variances(standard, patients))

    def mix(noise: np.ndarray) -> np.ndarray:
        return (noise @ axes * (spreads[: axes.shape[1]] - spreads[-1])) @ axes.T + spreads[-1] * noise

    if (changes := _changes(scores, patients)) is None:
        return Mixers(mix, None)
    within = np.minimum((changes**2).sum(axis=0), 1)
    return Mixers(lambda noise: mix(noise) * np.sqrt(1 - within), lambda noise: mix(noise) * np.sqrt(within))


def _spreads(scores: np.ndarray) -> np.ndarray:
    return np.sqrt(np.maximum(np.nansum(scores**2, axis=0) / np.maximum((~np.isnan(scores)).sum(axis=0), 1), 1e-12))


def _standardised(scores: np.ndarray) -> np.ndarray:
    filled = np.nan_to_num(scores)
    return filled / _spreads(filled)


def _changes(scores: np.ndarray, patients: np.ndarray) -> np.ndarray | None:
    """Each row less its patient's mean, scaled so that products sum to covariances. None if no patient repeats."""
    if np.bincount(patients).max() == 1:
        return None
    groups = pd.DataFrame(scores).groupby(patients)
    freedom = np.maximum((~np.isnan(scores)).sum(axis=0) - (groups.count().to_numpy() > 0).sum(axis=0), 1)
    return np.nan_to_num(scores - groups.transform("mean").to_numpy()) / (_spreads(scores) * np.sqrt(freedom))


def even_noise(n_rows: int, n_columns: int, rng: np.random.Generator) -> np.ndarray:
    """Normal noise whose columns are uncorrelated in this very sample, where it has the rows for that."""
    noise = rng.standard_normal((n_rows, n_columns))
    if n_rows <= 2 * n_columns + 2:
        return noise
    noise -= noise.mean(axis=0)
    return np.linalg.solve(np.linalg.cholesky(noise.T @ noise / n_rows), noise.T).T


def _mixer(covariance: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """By the symmetric root, which means the same in every class, of the nearest matrix that can be a covariance."""
    variances, axes = np.linalg.eigh(covariance)
    root = (axes * np.sqrt(np.maximum(variances, 1e-9))) @ axes.T
    return lambda noise: noise @ root


def principal_axes(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variances from the largest down, and their axes as columns. Wide scores have only those they span."""
    if len(scores) < scores.shape[1]:
        squares, by_row = np.linalg.eigh(scores @ scores.T)  # several times as fast as an SVD
        spanned = np.flatnonzero(squares > 1e-10 * squares.max(initial=0))[::-1]
        return squares[spanned] / len(scores), scores.T @ (by_row[:, spanned] / np.sqrt(squares[spanned]))
    variances, axes = np.linalg.eigh(scores.T @ scores / len(scores))
    return variances[::-1], axes[:, ::-1]


def held_out_variances(scores: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """The variance that new patients have along each of a sample's principal axes, from the largest down.

    A sample has too much along its first axes and too little along its last, so rows drawn from its own covariance
    lean towards the very patients in it. Directions that a fold's rows do not span share what is left.
    """
    folds = np.unique(patients, return_inverse=True)[1] % N_FOLDS
    totals = np.zeros(scores.shape[1])
    for fold in np.unique(folds):
        held_out = scores[folds == fold]
        along = ((held_out @ principal_axes(scores[folds != fold])[1]) ** 2).sum(axis=0)
        totals[: len(along)] += along
        totals[len(along) :] += ((held_out**2).sum() - along.sum()) / max(len(totals) - len(along), 1)
    return np.maximum(isotonic_regression(totals / len(scores), increasing=False).x, 0)
