"""The scorer of local linear regression. It holds the training rows, so it is as private as they are."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from riskglass.errors import RiskglassError
from riskglass.model.scorers.base import Scorer, row_blocks
from riskglass.model.scorers.columns import FARTHEST, Columns
from riskglass.model.scorers.nearest import Search

MOST_NEIGHBOURS = 2_000
MOST_WORK = 10**12  # differences between values, which take a few minutes
DESCENT_TOLERANCE, DESCENT_STEPS = 1e-8, 100_000
_CELLS_AT_ONCE = 2**18  # of neighbours' values


@dataclass(frozen=True, eq=False)
class NeighbourScorer(Scorer):
    """Predicts each row by a ridge regression on the `n_neighbours` training rows that are nearest to it.

    `points` holds the training rows, with shape (rows, columns). The four arrays before it are `Columns`.
    """

    kind: ClassVar[str] = "neighbours"
    holds_rows: ClassVar[bool] = True

    width: np.ndarray  # (1,): the number of variables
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
        self._store(np.int64, width=1, variables=1, levels=1, n_neighbours=1, by_descent=1)
        self._store(np.float64, centres=1, scales=1, points=2, outcomes=1, weights=1, penalty=1)
        n_rows, n_columns = self.points.shape
        settings = (self.width, self.n_neighbours, self.penalty, self.by_descent)
        if {len(self.outcomes), len(self.weights)} != {n_rows} or set(map(len, settings)) != {1}:
            raise ValueError("the arrays do not match in length")
        self.columns.check(self.n_variables, n_columns)
        if not 0 < self.n_neighbours[0] <= min(n_rows, MOST_NEIGHBOURS):
            raise ValueError("the number of neighbours does not match the rows")
        if min(self.weights.min(), self.penalty[0]) <= 0 or max(self.points.max(), -self.points.min()) > FARTHEST:
            raise ValueError("a weight, a row or the penalty is out of range")

    @property
    def n_variables(self) -> int:
        return int(self.width[0])

    @property
    def columns(self) -> Columns:
        return Columns(self.variables, self.levels, self.centres, self.scales)

    def rescaled(self, slope: float, shift: float | np.ndarray) -> Self:
        return replace(self, outcomes=slope * self.outcomes + shift)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        self._check_width(matrix)
        if len(matrix) * self.points.size > MOST_WORK:
            raise RiskglassError(
                f"Local regression would compare {len(matrix):,} rows with {len(self.points):,} in "
                f"{self.points.shape[1]:,} columns, and the limit on their product is {MOST_WORK:.0e}. "
                "Use fewer rows or variables, or the model 'ebm'."
            )
        count, scores = int(self.n_neighbours[0]), np.empty((len(matrix), 1))
        for rows in row_blocks(len(matrix), count * self.points.shape[1], _CELLS_AT_ONCE):
            queries = self.columns.of(matrix[rows])
            scores[rows, 0] = self._predict(queries, self._search.nearest(queries, count))
        return scores

    @cached_property
    def _search(self) -> Search:
        return Search(self.points)

    def _predict(self, queries: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
        """The intercept is not penalised, so each regression runs through its neighbours' weighted means."""
        rows, outcomes, weights = self.points[neighbours], self.outcomes[neighbours], self.weights[neighbours]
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
            from riskglass.stats.descent import descend

            return descend(grams, moments[..., 0].copy(), DESCENT_TOLERANCE, DESCENT_STEPS)[0][..., None]
        return np.linalg.solve(grams, moments)
