"""The scorer of naive Bayes: each class's density of each variable."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from riskglass.model.scorers.base import AdditiveScorer, level_cells, row_blocks

_FARTHEST = 1e40  # in standard deviations; an absurd value then gives an extreme score, never NaN


@dataclass(frozen=True, eq=False)
class DensityScorer(AdditiveScorer):
    """The intercept is the log prior odds, and each variable contributes its log likelihood ratio, or 0 if missing.

    A number's density in a class is a mixture of normals: `shares`, `means` and `spreads` have the shape (variables,
    components, classes). A category's is `level_shares[level_starts[v] + code]`. Two classes have one ratio, of the
    second to the first. With more, each is set against the geometric mean of all. `slope` is 1 until recalibration.
    """

    kind: ClassVar[str] = "densities"

    slope: np.ndarray
    shares: np.ndarray
    means: np.ndarray
    spreads: np.ndarray
    level_starts: np.ndarray
    level_shares: np.ndarray

    def __post_init__(self) -> None:
        self._store(np.float64, intercept=1, slope=1, shares=3, means=3, spreads=3, level_shares=2)
        self._store(np.int64, level_starts=1)
        (n, _, classes), starts = self.shares.shape, self.level_starts
        if not self.shares.size or not self.shares.shape == self.means.shape == self.spreads.shape:
            raise ValueError("the densities do not match the variables")
        if classes < 2 or len(self.intercept) != (classes if classes > 2 else 1) or len(self.slope) != 1:
            raise ValueError("the priors do not match the classes")
        if len(starts) != n + 1 or starts[0] != 0 or np.any(starts[1:] < starts[:-1]):
            raise ValueError("the levels do not match the variables")
        if self.level_shares.shape != (starts[-1], classes):
            raise ValueError("the shares do not match the levels")
        if np.any(self.shares < 0) or not np.allclose(self.shares.sum(axis=1), 1):
            raise ValueError("the parts of a density do not add up to 1")
        if np.any(self.spreads <= 0) or np.any(self.level_shares <= 0):
            raise ValueError("a spread or a share is not above 0")

    @property
    def n_variables(self) -> int:
        return len(self.shares)

    def rescaled(self, slope: float, shift: float | np.ndarray) -> Self:
        return replace(self, intercept=slope * self.intercept + shift, slope=slope * self.slope)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        self._check_width(matrix)
        joint = np.empty((self.shares.shape[2], len(matrix)))
        for rows in row_blocks(len(matrix), min(self.shares.size, 1024)):  # NumPy is slow along a short last axis
            joint[:, rows] = self._log_densities(slice(None), matrix[rows].T).sum(axis=0)
        return self.intercept + self._ratios(joint.T)

    def term_scores(self, term: int, values: np.ndarray) -> np.ndarray:
        return self._ratios(self.log_densities(term, values))

    def log_densities(self, variable: int, values: np.ndarray) -> np.ndarray:
        """Shape (rows, classes), with 0 for a missing value."""
        return self._log_densities(slice(variable, variable + 1), np.reshape(values, (1, -1)))[0].T

    def _contributions(self, block: np.ndarray) -> np.ndarray:
        return self._ratios(self._log_densities(slice(None), block.T).transpose(2, 0, 1))

    def _ratios(self, logs: np.ndarray) -> np.ndarray:
        ratios = logs[..., 1:] - logs[..., :1] if logs.shape[-1] == 2 else logs - logs.mean(axis=-1, keepdims=True)
        return self.slope * ratios

    @cached_property
    def _log_heights(self) -> np.ndarray:
        with np.errstate(divide="ignore"):
            return np.log(self.shares) - np.log(self.spreads) - np.log(2 * np.pi) / 2

    def _log_densities(self, variables: slice, values: np.ndarray) -> np.ndarray:
        """Shape (variables, classes, rows), from values of shape (variables, rows)."""
        values = np.ascontiguousarray(values, np.float64)
        with np.errstate(over="ignore"):
            parts = values[:, None, None] - self.means[variables, ..., None]  # the largest array, so used in place
            parts /= self.spreads[variables, ..., None]
            np.minimum(np.square(parts, out=parts), _FARTHEST**2, out=parts)
        parts *= -0.5
        parts += self._log_heights[variables, ..., None]
        logs = parts[:, 0]
        if parts.shape[1] > 1:
            highest = parts.max(axis=1)
            logs = highest + np.log(np.exp(parts - highest[:, None]).sum(axis=1))
        known, categories, cells = level_cells(self.level_starts, variables, values)
        logs[categories] = np.log(self.level_shares)[cells].transpose(0, 2, 1)
        return logs if known.all() else np.where(known[:, None], logs, 0)
