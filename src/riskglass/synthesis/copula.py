"""How columns move together: a Gaussian copula, split into what patients differ in and what their rows differ in."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import ndtri

FEWEST_PAIRS = 10  # rows that have both columns; a correlation from this few is halved
MOST_SHRINKAGE = 0.5


def normal_scores(columns: np.ndarray) -> np.ndarray:
    """Each value as the mean of the slice of a standard normal that its rank covers, and NaN for NaN."""
    scores = np.full(columns.shape, np.nan, order="F")
    for place, values in enumerate(columns.T):
        known = ~np.isnan(values)
        if known.any():
            _, codes, counts = np.unique(values[known], return_inverse=True, return_counts=True)
            heights = np.exp(-(ndtri(np.append(0, np.cumsum(counts)) / known.sum()) ** 2) / 2) / np.sqrt(2 * np.pi)
            scores[known, place] = (-np.diff(heights) * known.sum() / counts)[codes]
    return scores


@dataclass(frozen=True, eq=False)
class Dependence:
    """Covariances of the normal variables behind the columns: in all, and among one patient's rows."""

    total: np.ndarray
    within: np.ndarray | None
    n_patients: int

    @classmethod
    def learn(cls, scores: np.ndarray, patients: np.ndarray) -> Self:
        known, sizes = ~np.isnan(scores), np.bincount(patients)
        filled, counted = np.nan_to_num(scores), known.astype(float)
        pairs, squares = counted.T @ counted, (filled**2).T @ counted
        correlations = filled.T @ filled / np.maximum(np.sqrt(squares * squares.T), 1e-12)
        # Ties hide part of the variable behind a column, which weakens its correlations by the scores' spread.
        spreads = np.sqrt(np.maximum(np.diag(squares) / np.maximum(np.diag(pairs), 1), 1e-12))
        trust = np.where(pairs < len(scores), pairs**2 / (pairs**2 + FEWEST_PAIRS**2), 1)
        total = np.clip(trust * correlations / np.outer(spreads, spreads), -1, 1)
        np.fill_diagonal(total, 1)
        within = None
        if sizes.max() > 1:
            groups = pd.DataFrame(scores).groupby(patients)
            residuals = np.nan_to_num(scores - groups.transform("mean").to_numpy())
            freedom = np.maximum(known.sum(axis=0) - (groups.count().to_numpy() > 0).sum(axis=0), 1)
            residuals /= spreads * np.sqrt(freedom)
            within = residuals.T @ residuals
        return cls(total, within, int(np.count_nonzero(sizes)))

    def roots(self, pooled: "Dependence") -> tuple[np.ndarray, np.ndarray | None]:
        """Square roots of the covariances between patients and within them, after shrinking.

        With few patients for its columns, a class's own correlations would confine new rows to blends of the real
        ones. So they lean on those of all classes, and on independence where all the patients together are few.
        """
        n_columns = len(self.total)
        own = self.n_patients / (self.n_patients + n_columns)
        crowding = (n_columns / pooled.n_patients) ** 2
        loose = MOST_SHRINKAGE * crowding / (1 + crowding)
        total = (1 - loose) * (own * self.total + (1 - own) * pooled.total) + loose * np.eye(n_columns)
        if pooled.within is None:
            return _root(total), None
        within = pooled.within if self.within is None else own * self.within + (1 - own) * pooled.within
        within = (1 - loose) * within + loose * np.diag(np.diag(within))
        return _root(total - within), _root(within)


def even_noise(n_rows: int, n_columns: int, rng: np.random.Generator) -> np.ndarray:
    """Normal noise whose columns are uncorrelated in this very sample, where it has the rows for that."""
    noise = rng.standard_normal((n_rows, n_columns))
    if n_rows <= 2 * n_columns + 2:
        return noise
    noise -= noise.mean(axis=0)
    return np.linalg.solve(np.linalg.cholesky(noise.T @ noise / n_rows), noise.T).T


def _root(covariance: np.ndarray) -> np.ndarray:
    """The symmetric root, which means the same in every class, of the nearest matrix that can be a covariance."""
    variances, axes = np.linalg.eigh(covariance)
    return (axes * np.sqrt(np.maximum(variances, 1e-9))) @ axes.T
