"""A model's whole performance: its measures, and the curves and binned distributions that a report draws."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.stats.measures.calibration_curves import calibration_curve
from riskglass.stats.measures.classification import confusion_matrix
from riskglass.stats.measures.decisions import decision_curve
from riskglass.stats.measures.discrimination import precision_recall_curve, roc_curve
from riskglass.stats.measures.losses import MEAN_ERROR
from riskglass.stats.measures.proportions import share
from riskglass.stats.measures.summary import class_performance, prediction_interval
from riskglass.stats.sample import make_sample
from riskglass.study.evaluation.measuring import HeldOutSample, all_measures, at_threshold, estimated
from riskglass.study.groups import equal_groups
from riskglass.study.results import Performance

ROUND_THRESHOLDS = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])
N_BINS = 20


def assess(tested: HeldOutSample, threshold: float | None, stated: tuple[float, ...] = ()) -> Performance:
    """`threshold` is the final model's, and `stated` are the plan's. Where it states none, several are shown."""
    measured = _measured(all_measures(tested))
    if tested.task == "continuous":
        errors = prediction_interval(tested.y, tested.predictions, patients=tested.patients)
        return replace(
            measured,
            **_calibration(tested, tested.y, tested.predictions),
            residuals=_residuals(tested),
            error_range=None if errors is None else (errors.below, errors.above),
        )
    if tested.task == "multiclass":
        return replace(measured, confusion=confusion_matrix(tested.y, tested.predictions), classes=_by_class(tested))
    own = at_threshold(tested)
    # After one split the tested model's threshold is its training rows' prevalence, and not quite the final model's.
    wanted = dict.fromkeys([*(stated or _around(own.threshold)), threshold or own.threshold])
    others = [other for other in wanted if other != own.threshold]
    return replace(
        measured,
        **_risk_curves(tested, tested.y, tested.predictions, tested.cohort.schema.outcome.levels),
        thresholds=(own, *(at_threshold(tested, other) for other in others)),
        confusion=own.confusion,
    )


def _measured(measures: dict) -> Performance:
    reasons = {name: value.note for name, value in measures.items() if value.estimate is None}
    return Performance(estimated(measures), reasons)


def _around(threshold: float) -> list[float]:
    """Round thresholds at about a quarter, a half, twice and four times the odds."""
    odds = threshold / (1 - threshold) * np.array([0.25, 0.5, 2, 4])
    nearest = np.abs(np.log(ROUND_THRESHOLDS / (1 - ROUND_THRESHOLDS) / odds[:, None])).argmin(axis=1)
    return sorted({*ROUND_THRESHOLDS[nearest].tolist(), 0.5})


def _by_class(tested: HeldOutSample) -> dict[str, Performance]:
    classes = {}
    by_class = class_performance(tested.y, tested.predictions, min_events=FEWEST_PATIENTS, **tested.options)
    for code, (level, measures) in enumerate(zip(tested.cohort.schema.outcome.levels, by_class, strict=True)):
        classes[level] = _measured(measures)
        if classes[level].metrics.get("auc"):
            y, risks = (tested.y == code).astype(np.intp), tested.predictions[..., code]
            classes[level] = replace(classes[level], **_risk_curves(tested, y, risks, (f"not {level}", level)))
        else:
            classes[level] = Performance({}, dict.fromkeys(measures, measures["auc"].note))
    return classes


def _risk_curves(tested: HeldOutSample, y: np.ndarray, risks: np.ndarray, levels: tuple[str, ...]) -> dict[str, Any]:
    roc = roc_curve(y, risks, weights=tested.weights)
    precision = precision_recall_curve(y, risks, weights=tested.weights)
    decision = decision_curve(y, risks, decision_thresholds(risks), **tested.options)
    return _calibration(tested, y, risks) | {
        "roc": _frame(roc, "false_positive_rate", "sensitivity"),
        "precision_recall": _frame(precision, sensitivity="recall", ppv="precision"),
        "decision": _frame(decision, "net_benefit", "low", "high", "treat_all", threshold="thresholds"),
        "risks": _risk_shares(y, risks, levels),
    }


def decision_thresholds(risks: np.ndarray) -> np.ndarray:
    return np.arange(1, 100) / 100 * _risk_range(risks)


def _risk_range(risks: np.ndarray) -> float:
    """A round risk that nearly all lie below, so that a rare outcome's curves are not squeezed into a corner."""
    return next(top for top in (0.05, 0.1, 0.2, 0.5, 1.0) if top >= min(2 * np.quantile(risks, 0.99), 1))


def _frame(curve: object, *same: str, **attributes: str) -> pd.DataFrame:
    columns = attributes | {name: name for name in same}
    return pd.DataFrame({column: getattr(curve, attribute) for column, attribute in columns.items()})


def _calibration(tested: HeldOutSample, y: np.ndarray, predictions: np.ndarray) -> dict[str, Any]:
    task: Any = "continuous" if tested.task == "continuous" else "binary"
    curve = calibration_curve(y, predictions, task=task, **tested.options)
    mean, weights = predictions.mean(axis=0), np.ones(len(y)) if tested.weights is None else tested.weights
    sample = make_sample(task, y, mean, tested.patients, weights)
    groups = []
    for rows in equal_groups(mean, tested.patients, most=10):
        if task == "binary":
            observed = share(sample, y == 1, np.isin(np.arange(len(y)), rows), tested.level)[0]
        else:
            group = make_sample(task, y[rows], np.zeros(len(rows)), tested.patients[rows])
            observed = MEAN_ERROR.estimate(group, tested.level)
        groups.append((np.average(mean[rows], weights=weights[rows]), observed.estimate, observed.low, observed.high))
    columns = ["predicted", "observed", "low", "high"]
    return {
        "calibration": _frame(curve, *columns),
        "calibration_groups": pd.DataFrame(groups, columns=columns, dtype=float),
    }


def _risk_shares(y: np.ndarray, risks: np.ndarray, levels: tuple[str, ...]) -> pd.DataFrame:
    edges = np.linspace(0, _risk_range(risks), N_BINS + 1)
    return pd.concat(
        [histogram(risks[:, y == code], edges).assign(outcome=level) for code, level in enumerate(levels)],
        ignore_index=True,
    )


def _residuals(tested: HeldOutSample) -> pd.DataFrame:
    errors = tested.y - tested.predictions
    return histogram(errors, error_bins(errors, np.broadcast_to(tested.patients, errors.shape)))


def error_bins(errors: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Edges about zero that hold nearly all the errors, and reach no further than five patients' do."""
    sizes = np.abs(errors).ravel()
    reach = np.fmin(np.quantile(sizes, 0.99), fifth_highest(sizes, patients.ravel()))
    return np.linspace(-1, 1, N_BINS + 2) * (float(f"{reach:.2g}") or 1.0)


def fifth_highest(values: np.ndarray, patients: np.ndarray) -> float:
    """Of each patient's highest value, so that no outlier shows. NaN with fewer patients than that."""
    highest = np.sort(pd.Series(values).groupby(patients).max().to_numpy())
    return float(highest[-FEWEST_PATIENTS]) if len(highest) >= FEWEST_PATIENTS else np.nan


def histogram(values: np.ndarray, edges: np.ndarray) -> pd.DataFrame:
    """The end bins take what lies beyond them."""
    counts = np.histogram(np.clip(values, edges[0], edges[-1]), edges)[0]
    return pd.DataFrame({"low": edges[:-1], "high": edges[1:], "share": counts / values.size})
