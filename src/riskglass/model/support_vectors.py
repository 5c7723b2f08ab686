"""A support vector machine as plain arrays. Its support vectors are patients' rows."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from riskglass.model.calibrated import CalibratedScorer
from riskglass.model.trees import MAX_VARIABLES

NUMBER, IS_MISSING = -1, -2
_CELLS_AT_ONCE = 2**17
_FURTHEST = 1e6  # standard deviations; the kernel is zero long before


@dataclass(frozen=True, eq=False)
class SupportVectorScorer(CalibratedScorer):
    """The raw score is `base + exp(-gamma * squared distance to each vector) @ coefficients`.

    `variables`, `levels`, `centres` and `spreads` say how each of the vectors' columns is made: see `spread_out`.
    """

    kind: ClassVar[str] = "support-vectors"
    holds_rows: ClassVar[bool] = True

    width: np.ndarray  # (1,): the number of variables
    variables: np.ndarray
    levels: np.ndarray
    centres: np.ndarray
    spreads: np.ndarray
    gamma: np.ndarray  # (1,)
    vectors: np.ndarray  # (vectors, columns)
    coefficients: np.ndarray  # (vectors, outputs)
    base: np.ndarray

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(np.int64, "width", "variables", "levels")
        self._store(np.float64, "centres", "spreads", "gamma", "vectors", "coefficients", "base")
        if not (
            self.width.shape == self.gamma.shape == (1,)
            and 0 < self.width[0] <= MAX_VARIABLES
            and self.vectors.ndim == 2
            and self.variables.shape == self.levels.shape == self.vectors.shape[1:]
            and self.centres.shape == self.spreads.shape == self.vectors.shape[1:]
            and self.coefficients.shape == (len(self.vectors), len(self.shift))
            and self.base.shape == self.shift.shape
            and self.gamma[0] > 0
            and ((self.variables >= 0) & (self.variables < self.width[0]) & (self.spreads >= 1e-100)).all()
        ):
            raise ValueError("its support vectors' arrays do not fit together")

    @property
    def n_variables(self) -> int:
        return int(self.width[0])

    def raw_scores(self, matrix: np.ndarray) -> np.ndarray:
        scores, lengths = np.empty((len(matrix), len(self.base))), (self.vectors**2).sum(axis=1)
        step = _CELLS_AT_ONCE // max(*self.vectors.shape, 1) + 1
        for first in range(0, len(matrix), step):
            columns = spread_out(matrix[first : first + step], self.variables, self.levels, self.centres, self.spreads)
            kernel = columns @ self.vectors.T  # worked on in place, as it is the largest array
            kernel -= (columns**2).sum(axis=1)[:, None] / 2
            kernel -= lengths / 2
            np.exp(np.multiply(kernel.clip(max=0, out=kernel), 2 * self.gamma, out=kernel), out=kernel)
            scores[first : first + step] = kernel @ self.coefficients + self.base
        return scores


def spread_out(
    matrix: np.ndarray, variables: np.ndarray, levels: np.ndarray, centres: np.ndarray, spreads: np.ndarray
) -> np.ndarray:
    """Each column is a variable's value, whether it has a level, or whether it is missing; centred and scaled.

    A missing value takes the centre.
    """
    values = matrix[:, variables]
    missing = np.isnan(values)
    if (levels != NUMBER).any():
        values = np.where(levels == NUMBER, values, np.where(levels == IS_MISSING, missing, values == levels))
    columns = ((values - centres) / spreads).clip(-_FURTHEST, _FURTHEST)
    columns[missing & (levels != IS_MISSING)] = 0
    return columns
