"""The scorer of a regression: a restricted cubic spline for each number, and an effect for each level."""

from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from riskglass.model.scorer import AdditiveScorer

N_KNOTS = 4
BLOCK_CELLS = 2**16  # values expanded at a time, so that the basis stays in the cache
_FARTHEST = 1e12  # in spans of the knots; an absurd value then gives an extreme score, never NaN


@dataclass(frozen=True, eq=False)
class SplineScorer(AdditiveScorer):
    """One term for each variable v, which contributes `missing[v]` where its value is missing.

    A category contributes `level_effects[level_starts[v] + code]`. A number, which has no levels, contributes
    `curves[v, 0] + spline_basis(value, knots[v]) @ curves[v, 1:]`, a straight line if `curves[v, 2:]` is 0.
    The last axis of every array of effects is the outputs.
    """

    kind: ClassVar[str] = "splines"

    knots: np.ndarray
    curves: np.ndarray
    missing: np.ndarray
    level_starts: np.ndarray
    level_effects: np.ndarray

    def __post_init__(self) -> None:
        self._store(np.float64, intercept=1, knots=2, curves=3, missing=2, level_effects=2)
        self._store(np.int64, level_starts=1)
        n, outputs, starts = len(self.knots), len(self.intercept), self.level_starts
        shapes = (self.knots.shape, self.curves.shape, self.missing.shape, starts.shape)
        if not n or not outputs or shapes != ((n, N_KNOTS), (n, N_KNOTS, outputs), (n, outputs), (n + 1,)):
            raise ValueError("the curves do not match the variables")
        if starts[0] != 0 or np.any(starts[1:] < starts[:-1]) or self.level_effects.shape != (starts[-1], outputs):
            raise ValueError("the effects do not match the levels")
        if np.any(np.diff(self.knots) <= 1e-9 * np.ptp(self.knots, axis=1, keepdims=True)):
            raise ValueError("the knots are out of order")

    @property
    def n_variables(self) -> int:
        return len(self.knots)

    def is_straight(self, variable: int) -> bool:
        return not self.curves[variable, 2:].any()

    def slope(self, variable: int) -> np.ndarray:
        """A straight line's change in score for one unit of the variable, of shape (outputs,)."""
        return self.curves[variable, 1] / np.ptp(self.knots[variable])

    def rescaled(self, slope: float, shift: float | np.ndarray) -> Self:
        effects = {name: slope * getattr(self, name) for name in ("curves", "missing", "level_effects")}
        return replace(self, intercept=slope * self.intercept + shift, **effects)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        if matrix.ndim != 2 or matrix.shape[1] != self.n_variables:
            raise ValueError(f"Expected a matrix of {self.n_variables} columns, not one of shape {matrix.shape}.")
        scores, step = np.empty((len(matrix), len(self.intercept))), max(BLOCK_CELLS // self.n_variables, 1)
        for first in range(0, len(matrix), step):
            effects = self._effects(np.arange(self.n_variables), matrix[first : first + step].T)
            scores[first : first + step] = self.intercept + effects.sum(axis=0).T
        return scores

    def term_scores(self, term: int, values: np.ndarray) -> np.ndarray:
        return self._effects(np.array([term]), np.reshape(values, (1, -1)))[0].T

    def _effects(self, variables: np.ndarray, values: np.ndarray) -> np.ndarray:
        """Shape (variables, outputs, rows), from values of shape (variables, rows)."""
        values, curves = np.ascontiguousarray(values, np.float64), self.curves[variables].transpose(0, 2, 1)
        basis = spline_basis(values, self.knots[variables], curved=bool(curves[..., 2:].any()))
        effects, known = curves[..., :1] + curves[..., 1 : 1 + basis.shape[1]] @ basis, ~np.isnan(values)
        n_levels = np.diff(self.level_starts)[variables]
        if n_levels.any():
            categories = np.flatnonzero(n_levels)
            known[categories] = (values[categories] >= 0) & (values[categories] < n_levels[categories, None])
            codes = np.where(known[categories], values[categories], 0).astype(np.intp)
            cells = self.level_starts[variables[categories], None] + codes
            effects[categories] = self.level_effects[cells].transpose(0, 2, 1)
        return effects if known.all() else np.where(known[:, None], effects, self.missing[variables, :, None])


def spline_basis(values: np.ndarray, knots: np.ndarray, curved: bool = True) -> np.ndarray:
    """Harrell's basis, with the outer knots at 0 and 1: shape (variables, 3, rows), or the line alone."""
    first, span = knots[:, :1], knots[:, -1:] - knots[:, :1]
    line = (np.clip(values - first, -_FARTHEST * span, _FARTHEST * span) / span)[:, None]
    if not curved:
        return line
    inner = ((knots[:, :-1] - first) / span)[..., None]
    past = np.maximum(np.minimum(line, 1) - inner, 0)
    # Beyond the last knot each cube goes on along its tangent: subtracting large cubes would lose precision.
    cubes = past * past * (past + 3 * np.maximum(line - 1, 0))
    return np.concatenate([line, cubes[:, :-1] - cubes[:, -1:] * ((1 - inner[:, :-1]) / (1 - inner[:, -1:]))], axis=1)
