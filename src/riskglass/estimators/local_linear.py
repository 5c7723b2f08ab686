"""Local linear regression: a ridge regression on each row's nearest neighbours."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from riskglass.errors import PlanError
from riskglass.estimators.base import ScorerRegressor
from riskglass.estimators.comparator import check_number
from riskglass.model.neighbours import MISSING, MOST_NEIGHBOURS, NUMBER, NeighbourScorer, expand, standardise


class LocalLinearRegressor(ScorerRegressor):
    """Fits a line for each row that it predicts. The fitted model holds every training row.

    Distance is Euclidean. Numbers and ordered levels are standardised on the training rows, and two different
    categories are two SDs apart. A missing value takes the mean, and has an indicator.

    Parameters
    ----------
    n_neighbours : int
        Copies of a row count as one neighbour, of greater weight.
    penalty : float
        Each fit minimises its neighbours' squared errors plus `penalty` times its squared slopes. Without it, ten
        neighbours could not determine more than ten coefficients.
    solver : "direct" or "descent"
        Steepest descent reaches the same answer, more slowly.

    Attributes
    ----------
    scorer_ : NeighbourScorer
    """

    def __init__(
        self, n_neighbours: int = 10, penalty: float = 1.0, solver: Literal["direct", "descent"] = "direct"
    ) -> None:
        self.n_neighbours = n_neighbours
        self.penalty = penalty
        self.solver = solver

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        self._check_settings()
        training = self._training_set(X, y, sample_weight, groups)
        variables, levels = self._columns(training.matrix)
        columns = expand(training.matrix, variables, levels)
        centres, spreads = _moments(columns, training.weights)
        scales = np.where(levels == NUMBER, spreads, 0.5**0.5)
        self.scorer_ = NeighbourScorer(
            variables,
            levels,
            centres,
            scales,
            points=standardise(columns, centres, scales).T,
            outcomes=training.y,
            weights=training.weights,
            n_neighbours=np.array([min(self.n_neighbours, len(columns))]),
            penalty=np.array([self.penalty], float),
            by_descent=np.array([self.solver == "descent"], int),
        )
        return self

    def _check_settings(self) -> None:
        check_number("n_neighbours", self.n_neighbours, 1, MOST_NEIGHBOURS)
        check_number("penalty", self.penalty, 1e-12, 1e12)
        if self.solver not in ("direct", "descent"):
            raise PlanError(f"solver must be 'direct' or 'descent', not {self.solver!r}.")

    def _columns(self, matrix: np.ndarray) -> np.ndarray:
        """Each column's variable and level: shape (2, columns)."""
        columns = []
        for variable, (kind, levels) in enumerate(zip(self.layout_.kinds, self.layout_.levels, strict=True)):
            own = list(range(len(levels))) if kind == "nominal" and levels else [NUMBER]
            columns += [(variable, level) for level in own + [MISSING] * bool(np.isnan(matrix[:, variable]).any())]
        return np.array(columns).T


def _moments(columns: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean and SD of each column's known values. A constant column gets an SD that keeps it at 0."""
    totals = np.maximum(weights @ ~np.isnan(columns), 1e-300)
    means = weights @ np.nan_to_num(columns) / totals
    spreads = np.sqrt(weights @ np.nan_to_num(columns - means) ** 2 / totals)
    return means, np.where(spreads > 1e-12 * np.abs(means), spreads, np.maximum(np.abs(means), 1))
