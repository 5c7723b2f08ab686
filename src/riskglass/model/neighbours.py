"""The scorer of local linear regression. It holds the training rows, so it is as private as they are."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from riskglass.kernel import kernel
from riskglass.model.scorer import Scorer
from riskglass.stats.descent import descend

NUMBER, MISSING = -1, -2  # in `levels`, for the columns that are no level's indicator
MOST_NEIGHBOURS = 2_000
DESCENT_TOLERANCE, DESCENT_STEPS = 1e-8, 100_000
_BLOCK_CELLS = 2**18  # of neighbours' values, held at a time
_TILE = 128  # training rows whose distances are summed at a time, so that they stay in the cache
_FARTHEST = 1e12  # in SDs; an absurd value then gives an extreme score, never NaN


@dataclass(frozen=True, eq=False)
class NeighbourScorer(Scorer):
    """Predicts each row by a ridge regression on the `n_neighbours` training rows that are nearest to it.

    Column c describes `variables[c]` as `levels[c]` says, less `centres[c]` and over `scales[c]`. `points` holds
    the training rows in those terms, with shape (columns, rows).
    """

    kind: ClassVar[str] = "neighbours"
    holds_rows: ClassVar[bool] = True

    variables: np.ndarray
    levels: np.ndarray
    centres: np.ndarray
    scales: np.ndarray
    points: np.ndarray
    outcomes: np.ndarray
    weights: np.ndarray
    n_neighbours: np.ndarray
    penalty: np.ndarray
    by_descent: np.ndarray

    def __post_init__(self) -> None:
        self._store(np.int64, variables=1, levels=1, n_neighbours=1, by_descent=1)
        self._store(np.float64, centres=1, scales=1, points=2, outcomes=1, weights=1, penalty=1)
        n_columns, n_rows = self.points.shape
        if (
            {len(self.variables), len(self.levels), len(self.centres), len(self.scales)} != {n_columns}
            or {len(self.outcomes), len(self.weights)} != {n_rows}
            or {len(self.n_neighbours), len(self.penalty), len(self.by_descent)} != {1}
        ):
            raise ValueError("the arrays do not match in length")
        if not n_columns or self.variables.min() < 0 or self.variables.max() >= n_columns:
            raise ValueError("the columns do not match the variables")
        if not 0 < self.n_neighbours[0] <= min(n_rows, MOST_NEIGHBOURS):
            raise ValueError("the number of neighbours does not match the rows")
        if min(self.scales.min(), self.weights.min(), self.penalty[0]) <= 0 or np.abs(self.points).max() > _FARTHEST:
            raise ValueError("a scale, a weight, a row or the penalty is out of range")

    @cached_property
    def n_variables(self) -> int:
        return int(self.variables.max()) + 1

    def rescaled(self, slope: float, shift: float | np.ndarray) -> Self:
        return replace(self, outcomes=slope * self.outcomes + shift)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        if matrix.ndim != 2 or matrix.shape[1] != self.n_variables:
            raise ValueError(f"Expected a matrix of {self.n_variables} columns, not one of shape {matrix.shape}.")
        count, scores = int(self.n_neighbours[0]), np.empty((len(matrix), 1))
        step = max(_BLOCK_CELLS // (count * len(self.points)), 1)
        for first in range(0, len(matrix), step):
            columns = expand(matrix[first : first + step], self.variables, self.levels)
            queries = standardise(columns, self.centres, self.scales)
            scores[first : first + step, 0] = self._predict(queries, nearest(queries, self.points, count))
        return scores

    @cached_property
    def _rows(self) -> np.ndarray:
        return np.ascontiguousarray(self.points.T)

    def _predict(self, queries: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
        """The intercept is not penalised, so each regression runs through its neighbours' weighted means."""
        rows, outcomes, weights = self._rows[neighbours], self.outcomes[neighbours], self.weights[neighbours]
        shares = weights / weights.sum(axis=1, keepdims=True)
        centre, mean = shares[:, None] @ rows, (shares * outcomes).sum(axis=1)
        roots = np.sqrt(weights)[..., None]
        rows -= centre
        rows *= roots
        targets, across = (outcomes - mean[:, None])[..., None] * roots, rows.transpose(0, 2, 1)
        # The same slopes come from a system with a row for each neighbour or for each column: take the smaller.
        if rows.shape[1] < rows.shape[2]:
            slopes = across @ self._solve(rows @ across, targets)
        else:
            slopes = self._solve(across @ rows, across @ targets)
        return mean + ((queries[:, None] - centre) @ slopes)[:, 0, 0]

    def _solve(self, grams: np.ndarray, moments: np.ndarray) -> np.ndarray:
        diagonals = np.einsum("pii->pi", grams)
        # A penalty that is lost in rounding would leave the system singular.
        diagonals += np.maximum(self.penalty, 1e-12 * diagonals.max(axis=1, keepdims=True))
        if self.by_descent[0]:
            return descend(grams, moments[..., 0].copy(), DESCENT_TOLERANCE, DESCENT_STEPS)[0][..., None]
        return np.linalg.solve(grams, moments)


def expand(matrix: np.ndarray, variables: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Shape (rows, columns): numbers as they are, and indicators of levels and of missing. NaN is unknown."""
    values = matrix[:, variables]
    absent = np.isnan(values)
    return np.where(levels == MISSING, absent, np.where((levels == NUMBER) | absent, values, values == levels))


def standardise(columns: np.ndarray, centres: np.ndarray, scales: np.ndarray) -> np.ndarray:
    """What is unknown takes the mean."""
    clipped = np.clip(columns - centres, -_FARTHEST * scales, _FARTHEST * scales)
    return np.ascontiguousarray(np.nan_to_num(clipped / scales).clip(-_FARTHEST, _FARTHEST))


@kernel
def nearest(queries: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """The `count` nearest points to each query, nearest first, and the earlier on a tie.

    Differences are squared as they are. A matrix product would let rounding break ties, and so make one patient's
    prediction depend on who else is in the table.
    """
    found = np.zeros((len(queries), count), np.int64)
    least = np.full((len(queries), count), np.inf)
    tile, distances = np.zeros((len(points), _TILE)), np.empty(_TILE)
    for first in range(0, points.shape[1], _TILE):
        size = min(_TILE, points.shape[1] - first)
        for column in range(len(points)):
            for point in range(size):
                tile[column, point] = points[column, first + point]
        for query in range(len(queries)):
            for point in range(_TILE):
                distances[point] = 0.0
            for column in range(len(points)):
                value = queries[query, column]
                for point in range(_TILE):
                    distances[point] += (tile[column, point] - value) ** 2
            bound = least[query, count - 1]
            for point in range(size):
                if distances[point] < bound:
                    place = count - 1
                    while place and least[query, place - 1] > distances[point]:
                        least[query, place], found[query, place] = least[query, place - 1], found[query, place - 1]
                        place -= 1
                    least[query, place], found[query, place] = distances[point], first + point
                    bound = least[query, count - 1]
    return found
