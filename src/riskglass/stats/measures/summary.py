"""Every measure of a task at once, under the names that results and reports use."""

import numpy as np
from numpy.typing import ArrayLike

from riskglass.errors import DataError
from riskglass.stats.estimate import Estimate, NotEstimable, PredictionInterval
from riskglass.stats.measures import calibration as reliability
from riskglass.stats.measures import discrimination, losses
from riskglass.stats.measures.classification import accuracies, measures_at
from riskglass.stats.measures.decisions import net_benefit_measure
from riskglass.stats.measures.influence import Measure, weighted_mean
from riskglass.stats.sample import Sample, Task, make_sample

FEWEST_FOR_INTERVAL = 20  # patients
MIN_EVENTS = 5
_SCORES = {"brier": losses.BRIER, "scaled_brier": losses.EXPLAINED_SHARE, "log_loss": losses.LOG_LOSS}
MEASURES: dict[Task, dict[str, Measure]] = {
    "binary": {
        "auc": discrimination.LOGIT_AUC,
        "auc_pr": discrimination.AVERAGE_PRECISION,
        **_SCORES,
        "calibration_intercept": reliability.INTERCEPT,
        "calibration_slope": reliability.SLOPE,
        "observed_expected": reliability.OBSERVED_EXPECTED,
    },
    "multiclass": {"auc": discrimination.MACRO_AUC, **_SCORES},
    "continuous": {
        "rmse": losses.RMSE,
        "mae": losses.MAE,
        "r2": losses.EXPLAINED_SHARE,
        "calibration_intercept": losses.MEAN_ERROR,
        "calibration_slope": losses.LINEAR_SLOPE,
    },
}
AT_THRESHOLD = ("sensitivity", "specificity", "ppv", "npv", "accuracy", "balanced_accuracy")


def performance(
    task: Task,
    y: ArrayLike,
    predictions: ArrayLike,
    *,
    threshold: float | None = None,
    patients: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    level: float = 0.95,
    min_events: int = MIN_EVENTS,
) -> dict[str, Estimate]:
    """Every measure with its interval. None is estimated with fewer than `min_events` patients in a class.

    `predictions` has shape (rows,), or (rows, classes) if multiclass, with repeats on an axis before those.

    Returns
    -------
    dict
        Binary: auc, auc_pr, brier, scaled_brier, log_loss, calibration_intercept, calibration_slope,
        observed_expected, ici and auc_pr_chance (the event's share); with a `threshold`, also sensitivity,
        specificity, ppv, npv, accuracy, balanced_accuracy and net_benefit.
        Multiclass: auc (the mean of each class against the rest), brier, scaled_brier, log_loss, accuracy and
        balanced_accuracy.
        Continuous: rmse, mae, r2, calibration_intercept (observed less predicted) and calibration_slope.
    """
    measures = measures_of(task)
    sample = make_sample(task, y, predictions, patients, weights, min_events=min_events)
    if task == "binary":
        return _binary_performance(sample, threshold, level)
    results = {name: measure.estimate(sample, level) for name, measure in measures.items()}
    if task == "multiclass":
        if results["brier"].estimate is None:
            return results | dict.fromkeys(("accuracy", "balanced_accuracy"), results["brier"])
        accuracy, balanced, _ = accuracies(sample, sample.predictions.argmax(axis=2), level)
        results |= {"accuracy": accuracy, "balanced_accuracy": balanced}
    return results


def class_performance(
    y: ArrayLike,
    risks: ArrayLike,
    *,
    patients: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    level: float = 0.95,
    min_events: int = MIN_EVENTS,
) -> list[dict[str, Estimate]]:
    """The binary measures of each class against the rest. A row is positive for its likeliest class."""
    sample = make_sample("multiclass", y, risks, patients, weights, min_events=min_events)
    likeliest, results = sample.predictions.argmax(axis=2), []
    for code in range(sample.n_classes):
        one = sample.one_class(code)
        decided = measures_at(
            Sample("binary", one.y, likeliest == code, one.patients, one.weights, min_events), 1, level
        )
        results.append(_binary_performance(one, None, level) | {name: getattr(decided, name) for name in AT_THRESHOLD})
    return results


def point_measures(
    task: Task,
    y: ArrayLike,
    predictions: ArrayLike,
    *,
    names: list[str] | None = None,
    threshold: float | None = None,
    weights: ArrayLike | None = None,
    min_events: int = 2,
) -> dict[str, float]:
    """The measures of `measures_of`, without intervals, for a fold or a refit. NaN where there is no estimate."""
    sample, values = make_sample(task, y, predictions, None, weights, min_events=min_events), {}
    for name in names or measures_of(task, threshold):
        try:
            values[name] = find_measure(task, name, threshold).over_repeats(sample)[0]
        except NotEstimable:
            values[name] = np.nan
    return values


def prediction_interval(
    y: ArrayLike, predictions: ArrayLike, *, patients: ArrayLike | None = None, level: float = 0.95
) -> PredictionInterval | None:
    """Quantiles of held-out errors, widened for the number of patients as in conformal prediction.

    Each patient weighs the same. None with fewer than 20 patients, whose errors say little about the tails.
    """
    sample = make_sample("continuous", y, predictions, patients)
    if sample.n_patients < FEWEST_FOR_INTERVAL:
        return None
    weights = 1 / np.bincount(sample.patients)[sample.patients]
    tail = conformal_tail(sample.n_patients, level)
    limits = [reliability.quantiles(sample.y - repeat, weights, [tail, 1 - tail]) for repeat in sample.predictions]
    below, above = np.mean(limits, axis=0).tolist()
    return PredictionInterval(below, above, level)


def conformal_tail(n_patients: int, level: float = 0.95) -> float:
    """The quantile of the errors below which a new patient's falls with a chance of (1 - `level`) / 2."""
    return max((1 - level) / 2 * (n_patients + 1) - 1, 0) / (n_patients - 1)


def measures_of(task: Task, threshold: float | None = None) -> dict[str, Measure]:
    """The measures that can be compared between models, or taken for each fold."""
    if task not in MEASURES:
        raise DataError(f"The task is {task!r}. Choose from {', '.join(MEASURES)}.")
    if task == "continuous" or (task == "binary" and threshold is None):
        return MEASURES[task]

    def right(y: np.ndarray, risk: np.ndarray) -> np.ndarray:
        return (risk.argmax(axis=1) if task == "multiclass" else risk >= threshold) == y

    def balanced(y: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> tuple[float, np.ndarray]:
        hits, totals = right(y, risk), np.bincount(y, weights)
        by_class = np.bincount(y, weights * hits) / totals
        return by_class.mean(), weights * (hits - by_class[y]) / totals[y] / len(totals)

    measures = MEASURES[task] | {
        "accuracy": Measure(lambda y, risk, weights: weighted_mean(right(y, risk), weights), "unit"),
        "balanced_accuracy": Measure(balanced, "unit"),
    }
    if task == "binary" and threshold is not None:
        measures["net_benefit"] = net_benefit_measure(threshold)
    return measures


def find_measure(task: Task, name: str, threshold: float | None) -> Measure:
    measures = measures_of(task, threshold)
    if name not in measures:
        hint = " Others need a threshold." if task == "binary" and threshold is None else ""
        raise DataError(f"There is no measure {name!r} for a {task} outcome. Choose from {', '.join(measures)}.{hint}")
    return measures[name]


def _binary_performance(sample: Sample, threshold: float | None, level: float) -> dict[str, Estimate]:
    calibrated = reliability.calibration_of(sample, level)
    results = {name: MEASURES["binary"][name].estimate(sample, level) for name in ("auc", "auc_pr")}
    results |= {name: getattr(calibrated, name) for name in _SCORES}
    results |= {"calibration_intercept": calibrated.intercept, "calibration_slope": calibrated.slope}
    results |= {"observed_expected": calibrated.observed_expected, "ici": calibrated.ici}
    observed = calibrated.brier.estimate is not None
    results["auc_pr_chance"] = Estimate(float(sample.weights @ sample.y)) if observed else calibrated.brier
    if threshold is not None:
        decided = measures_at(sample, threshold, level)
        results |= {name: getattr(decided, name) for name in AT_THRESHOLD}
        results["net_benefit"] = net_benefit_measure(threshold).estimate(sample, level)
    return results
