"""A support vector machine as plain arrays. Its support vectors are patients' rows."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np

from riskglass.model.scorers.base import MAX_VARIABLES, row_blocks
from riskglass.model.scorers.calibrated import CalibratedScorer
from riskglass.model.scorers.columns import Columns

_CELLS_AT_ONCE = 2**17


@dataclass(frozen=True, eq=False)
class SupportVectorScorer(CalibratedScorer):
    """The raw score is `base + exp(-gamma * squared distance to each vector) @ coefficients`.

    `variables`, `levels`, `centres` and `scales` say how each of the vectors' columns is made: see `Columns`.
    """

    kind: ClassVar[str] = "support-vectors"
    holds_rows: ClassVar[bool] = True

    width: np.ndarray  # (1,): the number of variables
    variables: np.ndarray
    levels: np.ndarray
    centres: np.ndarray
    scales: np.ndarray
    gamma: np.ndarray  # (1,)
    vectors: np.ndarray  # (vectors, columns)
    coefficients: np.ndarray  # (vectors, outputs)
    base: np.ndarray

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(np.int64, "width", "variables", "levels")
        self._store(np.float64, "centres", "scales", "gamma", "vectors", "coefficients", "base")
        if not (
            self.width.shape == self.gamma.shape == (1,)
            and 0 < self.width[0] <= MAX_VARIABLES
            and self.vectors.ndim == 2
            and self.coefficients.shape == (len(self.vectors), len(self.shift))
            and self.base.shape == self.shift.shape
            and self.gamma[0] > 0
        ):
            raise ValueError("its support vectors' arrays do not fit together")
        self.columns.check(self.n_variables, self.vectors.shape[1])

    @property
    def n_variables(self) -> int:
        return int(self.width[0])

    @property
    def columns(self) -> Columns:
        return Columns(self.variables, self.levels, self.centres, self.scales)

    @cached_property
    def _half_lengths(self) -> np.ndarray:
        return np.vecdot(self.vectors, self.vectors) / 2

    def raw_scores(self, matrix: np.ndarray) -> np.ndarray:
        scores = np.empty((len(matrix), self.n_outputs))
        for rows in row_blocks(len(matrix), max(self.vectors.shape), _CELLS_AT_ONCE):
            columns = self.columns.of(matrix[rows])
            kernel = columns @ self.vectors.T  # worked on in place, as it is the largest array
            kernel -= np.vecdot(columns, columns)[:, None] / 2
            kernel -= self._half_lengths
            np.exp(np.multiply(np.minimum(kernel, 0, out=kernel), 2 * self.gamma, out=kernel), out=kernel)
            scores[rows] = kernel @ self.coefficients + self.base
        return scores
