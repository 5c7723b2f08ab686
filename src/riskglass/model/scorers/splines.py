"""The scorer of a regression: a restricted cubic spline for each number, and an effect for each level."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from riskglass.model.scorers.base import AdditiveScorer, level_cells, row_blocks

N_KNOTS = 4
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
    penalty: np.ndarray = field(default_factory=lambda: np.zeros(1))  # (1,): that of the fit, or 0 for least squares

    def __post_init__(self) -> None:
        self._store(np.float64, intercept=1, knots=2, curves=3, missing=2, level_effects=2, penalty=1)
        self._store(np.int64, level_starts=1)
        n, outputs, starts = len(self.knots), len(self.intercept), self.level_starts
        shapes = (self.knots.shape, self.curves.shape, self.missing.shape, starts.shape)
        if (
            not n
            or not outputs
            or len(self.penalty) != 1
            or shapes != ((n, N_KNOTS), (n, N_KNOTS, outputs), (n, outputs), (n + 1,))
        ):
            raise ValueError("the curves do not match the variables")
        if starts[0] != 0 or np.any(starts[1:] < starts[:-1]) or self.level_effects.shape != (starts[-1], outputs):
            raise ValueError("the effects do not match the levels")
        if np.any(np.diff(self.knots) <= 1e-9 * np.ptp(self.knots, axis=1, keepdims=True)):
            raise ValueError("the knots are out of order")

    @property
    def n_variables(self) -> int:
        return len(self.knots)

    @property
    def error_to_spread(self) -> float:
        return super().error_to_spread if self.penalty[0] else 1.0

    def is_straight(self, variable: int) -> bool:
        return not self.curves[variable, 2:].any()

    def slope(self, variable: int) -> np.ndarray:
        """A straight line's change in score for one unit of the variable, of shape (outputs,)."""
        return self.curves[variable, 1] / np.ptp(self.knots[variable])

    def rescaled(self, slope: float, shift: float | np.ndarray) -> Self:
        effects = {name: slope * getattr(self, name) for name in ("curves", "missing", "level_effects")}
        return replace(self, intercept=slope * self.intercept + shift, **effects)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        self._check_width(matrix)
        scores = np.empty((len(matrix), self.n_outputs))
        for rows in row_blocks(len(matrix), self.n_variables):
            scores[rows] = self._block_scores(matrix[rows])
        return scores

    def _block_scores(self, block: np.ndarray) -> np.ndarray:
        if self._lines is not None:
            origins, start, slopes = self._lines
            with np.errstate(over="ignore", invalid="ignore"):
                scores = start + (block - origins) @ slopes
            if np.abs(scores).max() < _FARTHEST:  # which they are not after a missing or absurd value
                return scores
        return self.intercept + self._effects(slice(None), block.T).sum(axis=0).T

    @cached_property
    def _lines(self) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """Where all the terms are straight lines, one matrix product scores them."""
        if self.curves[:, 2:].any() or len(self.level_effects):
            return None
        slopes = self.curves[:, 1] / np.ptp(self.knots, axis=1, keepdims=True)
        return self.knots[:, 0].copy(), self.intercept + self.curves[:, 0].sum(axis=0), slopes

    def term_scores(self, term: int, values: np.ndarray) -> np.ndarray:
        return self._effects(slice(term, term + 1), np.reshape(values, (1, -1)))[0].T

    def _contributions(self, block: np.ndarray) -> np.ndarray:
        return self._effects(slice(None), block.T).transpose(2, 0, 1)

    def _effects(self, variables: slice, values: np.ndarray) -> np.ndarray:
        """Shape (variables, outputs, rows), from values of shape (variables, rows)."""
        values, curves = np.ascontiguousarray(values, np.float64), self.curves[variables].transpose(0, 2, 1)
        basis = spline_basis(values, self.knots[variables], curved=bool(curves[..., 2:].any()))
        effects = curves[..., :1] + np.einsum("vob,vbr->vor", curves[..., 1 : 1 + basis.shape[1]], basis)
        known, categories, cells = level_cells(self.level_starts, variables, values)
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
