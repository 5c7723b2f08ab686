"""95% intervals for scores and shapes, from refits of the whole procedure on resampled patients."""

from collections.abc import Iterable, Sequence

import numpy as np

from riskglass.data.schema import Task
from riskglass.model.scorer import AdditiveScorer, Scorer, to_predictions

_Z = 1.959964


def prediction_interval(
    scorer: Scorer, refits: Sequence[Scorer], matrix: np.ndarray, task: Task, offset: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Low and high risks, or expected values of a continuous outcome, shaped like the predictions."""

    def scores(model: Scorer) -> np.ndarray:
        own = model.scores(matrix) + (0 if offset is None else offset)
        if task != "multiclass":
            return own[:, 0]
        risks = np.clip(to_predictions(own, task), 1e-300, 1 - 1e-16)
        return np.log(risks) - np.log1p(-risks)  # each class against the rest

    low, high = _interval(scores(scorer), map(scores, refits), scorer.error_to_spread)
    if task == "continuous":
        return low, high
    return to_predictions(low[..., None], "binary"), to_predictions(high[..., None], "binary")


def shape_band(
    scorer: AdditiveScorer, refits: Sequence[AdditiveScorer], variable: int, values: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Low and high contributions of one variable at `values`, each of shape (values, outputs)."""
    column = np.asarray(values, np.float64).reshape(-1, 1)

    def shape(model: AdditiveScorer) -> np.ndarray:
        if (variable,) not in model.terms:
            return np.zeros((len(column), len(model.intercept)))
        return model.term_scores(model.terms.index((variable,)), column)

    return _interval(shape(scorer), map(shape, refits), scorer.error_to_spread)


def _interval(
    estimate: np.ndarray, replicates: Iterable[np.ndarray], error_to_spread: float
) -> tuple[np.ndarray, np.ndarray]:
    """The estimate, give or take 1.96 errors. The spread is the root mean square distance of the refits from it."""
    squares, count = np.zeros_like(estimate), 0
    for replicate in replicates:
        squares += (replicate - estimate) ** 2
        count += 1
    if count < 2:
        raise ValueError("An interval needs refits on resampled patients, and this model has none.")
    margin = _Z * error_to_spread * np.sqrt(squares / count)
    return estimate - margin, estimate + margin
