"""Proper scores of risks, and the errors of a continuous prediction."""

import numpy as np

from riskglass.stats.estimate import NotEstimable
from riskglass.stats.measures.influence import Linearised, Measure, ratio, weighted_mean

# Risks are kept this far from 0 and 1 wherever a logarithm is taken.
RISK_FLOOR = 1e-12


def _squared_errors(y: np.ndarray, prediction: np.ndarray) -> np.ndarray:
    """With a column for each class, the sum over the classes."""
    if prediction.ndim == 1:
        return (y - prediction) ** 2
    return ((np.eye(prediction.shape[1])[y] - prediction) ** 2).sum(axis=1)


def _mean_squared_error(y: np.ndarray, prediction: np.ndarray, weights: np.ndarray) -> Linearised:
    return weighted_mean(_squared_errors(y, prediction), weights)


def _explained_share(y: np.ndarray, prediction: np.ndarray, weights: np.ndarray) -> Linearised:
    """One minus the squared error over that of the outcome's own mean: R squared, or the scaled Brier score."""
    if np.ptp(y) == 0:
        raise NotEstimable("the outcome does not vary")
    mean = weights @ y if prediction.ndim == 1 else np.bincount(y, weights, prediction.shape[1])
    spread = _mean_squared_error(y, np.broadcast_to(mean, prediction.shape), weights)
    unexplained, influence = ratio(_mean_squared_error(y, prediction, weights), spread)
    return 1 - unexplained, -influence


def _log_loss(y: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> Linearised:
    of_outcome = np.where(y == 1, risk, 1 - risk) if risk.ndim == 1 else risk[np.arange(len(y)), y]
    return weighted_mean(-np.log(np.clip(of_outcome, RISK_FLOOR, 1)), weights)


def _rmse(y: np.ndarray, prediction: np.ndarray, weights: np.ndarray) -> Linearised:
    mean, influence = _mean_squared_error(y, prediction, weights)
    return mean**0.5, influence / (2 * mean**0.5) if mean else influence


def _mae(y: np.ndarray, prediction: np.ndarray, weights: np.ndarray) -> Linearised:
    return weighted_mean(np.abs(y - prediction), weights)


def _mean_error(y: np.ndarray, prediction: np.ndarray, weights: np.ndarray) -> Linearised:
    return weighted_mean(y - prediction, weights)


def _linear_slope(y: np.ndarray, prediction: np.ndarray, weights: np.ndarray) -> Linearised:
    if np.ptp(prediction) == 0:
        raise NotEstimable("every row has the same prediction")
    centred = prediction - weights @ prediction
    return ratio(weighted_mean(centred * (y - weights @ y), weights), weighted_mean(centred**2, weights))


BRIER = Measure(_mean_squared_error, "log")
EXPLAINED_SHARE = Measure(_explained_share, "complement")
LOG_LOSS = Measure(_log_loss, "log")
RMSE = Measure(_rmse, "log")
MAE = Measure(_mae, "log")
MEAN_ERROR = Measure(_mean_error)
LINEAR_SLOPE = Measure(_linear_slope)
