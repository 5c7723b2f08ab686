"""Ridge regression for many folds and penalties at once, by preconditioned conjugate gradients.

Each step is two matrix products for the whole batch, with no Hessian, so wide tables and many classes stay cheap.
Arrays have shape (outputs, fits, rows) or (outputs, fits, axes).
"""

from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import scipy.linalg

from riskglass.data.schema import Task

MANY_COLUMNS = 256  # with more, finding the axes is most of a fit


@dataclass(frozen=True)
class Axes:
    """Columns turned to their principal axes. That leaves ridge's answer alone, and there are never more than rows.

    `columns` starts with the intercept's ones. `loadings` turns the other axes' coefficients into the original ones.
    """

    columns: np.ndarray
    variances: np.ndarray
    loadings: np.ndarray

    @classmethod
    def of(cls, columns: np.ndarray, scales: np.ndarray, weights: np.ndarray, dtype: type = np.float64) -> Self:
        """The axes of the first `len(scales)` columns, each multiplied by its scale."""
        columns, roots = columns[: len(scales)], np.sqrt(weights / weights.sum())
        blocks = [slice(first, first + 4096) for first in range(0, len(roots), 4096)]
        # Any rotation leaves the answer alone, so axes for single precision need be no finer than that.
        is_rough = dtype is np.float32 and MANY_COLUMNS < len(columns) <= len(roots)
        if is_rough:
            columns, roots, scales = (array.astype(dtype) for array in (columns, roots, scales))
        if len(columns) <= len(roots):
            gram = sum((part := columns[:, block] * roots[block]) @ part.T for block in blocks)
            eigh = partial(scipy.linalg.eigh, driver="evd") if is_rough else np.linalg.eigh  # NumPy's works in double
            variances, loadings = eigh(gram * np.outer(scales, scales))
        else:
            weighted = columns * scales[:, None] * roots
            variances, by_row = np.linalg.eigh(weighted.T @ weighted)
            loadings = weighted @ (by_row / np.sqrt(np.maximum(variances, 1e-12)))
        kept = variances > 1e-10
        loadings = loadings[:, kept] * scales[:, None]
        turned: np.ndarray = np.ones((1 + loadings.shape[1], len(roots)), dtype)
        for block in blocks:
            turned[1:, block] = loadings.T @ columns[:, block]
        return cls(turned, np.append(1, variances[kept]).astype(dtype), loadings)


def solve(
    task: Task,
    axes: Axes,
    targets: np.ndarray,
    weights: np.ndarray,
    penalties: np.ndarray,
    tolerance: float,
    steps: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Minimise the weighted mean loss plus `penalty / 2` times the squared coefficients, the intercept's apart.

    `targets` is (outputs, 1, rows), and `weights` (fits, rows) with each fit's summing to 1. It stops when no fit
    can gain more than about `tolerance`. Returns the coefficients, and the fitted means of every row.
    """
    columns, dtype = axes.columns, axes.columns.dtype
    targets, weights = targets.astype(dtype), weights.astype(dtype)
    ridge = np.outer(penalties, np.arange(len(columns)) > 0).astype(dtype)
    coefficients = np.zeros((len(targets), *ridge.shape), dtype)
    coefficients[..., 0] = _null_scores(task, targets[:, 0] @ weights.T)
    scores = _times(coefficients, columns)
    means = _means(task, scores)
    residuals = weights * (targets - means)
    direction, last_downhill, last_gain = np.zeros_like(coefficients), np.zeros_like(coefficients), np.ones(1, dtype)
    for _ in range(steps):
        downhill = _times(residuals, columns.T) - ridge * coefficients
        curvature = weights[None] if task == "continuous" else weights * means * (1 - means)
        scaled = downhill / (curvature.sum(axis=2)[..., None] * axes.variances + ridge + 1e-12)
        gain = _dot(downhill, scaled)
        if gain.max() < tolerance:
            break
        memory = np.maximum(gain - _dot(last_downhill, scaled), 0) / (last_gain + 1e-30)  # Polak and Ribière
        direction = scaled + (memory * (_dot(downhill, direction) * memory > -gain / 2))[:, None] * direction
        last_downhill, last_gain = downhill, gain
        change, descent = _times(direction, columns), _dot(downhill, direction)
        pull, stiffness = _dot(ridge * coefficients, direction), _dot(ridge * direction, direction)
        step = descent / (_bend(task, weights, curvature, means, change) + stiffness + 1e-30) * (gain > tolerance / 100)
        for _ in range(30):  # Newton's step along the line can overshoot: shorten any that ends by climbing steeply.
            moved = scores + step[:, None] * change
            means = _means(task, moved)
            residuals = weights * (targets - means)
            climb = pull + step * stiffness - _dot(residuals, change)
            too_far = (climb > descent / 2) & (step > 0)
            if not too_far.any():
                break
            step[too_far] /= 2
        coefficients, scores = coefficients + step[:, None] * direction, moved
    return coefficients, means


def losses(task: Task, targets: np.ndarray, means: np.ndarray) -> np.ndarray:
    """Each fit's loss on each row: the squared error, or the log loss."""
    if task == "continuous":
        return (targets - means)[0] ** 2
    of_outcome = np.abs(1 - targets - means)[0] if task == "binary" else (targets * means).sum(axis=0)
    return -np.log(np.maximum(of_outcome, 1e-7))


def _null_scores(task: Task, means: np.ndarray) -> np.ndarray:
    if task == "continuous":
        return means
    shares = np.clip(means, 1e-6, 1 - 1e-6)
    return np.log(shares / (1 - shares) if task == "binary" else shares)


def _means(task: Task, scores: np.ndarray) -> np.ndarray:
    # The floors keep single precision clear of overflow, and of subnormal numbers, which are slow.
    if task == "continuous":
        return scores
    if task == "binary":
        return 1 / (1 + np.exp(-np.maximum(scores, -40)))
    odds = np.exp(np.maximum(scores - scores.max(axis=0), -40))
    return odds / odds.sum(axis=0)


def _bend(task: Task, weights: np.ndarray, curvature: np.ndarray, means: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The loss's second derivative along `change`."""
    if task != "multiclass":
        return _dot(curvature * change, change)
    centred = change - (means * change).sum(axis=0)
    return _dot(weights * means * centred, centred)


def _times(batch: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (batch.reshape(-1, len(matrix)) @ matrix).reshape(*batch.shape[:2], -1)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.vecdot(a, b).sum(axis=0)
