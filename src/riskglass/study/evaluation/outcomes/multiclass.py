"""Evaluating a risk for each of several classes."""

from dataclasses import replace

import numpy as np

from riskglass.data.cohort import Cohort
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.stats.measures.classification import confusion_matrix
from riskglass.stats.measures.summary import class_performance
from riskglass.study.evaluation.curves import risk_curves
from riskglass.study.evaluation.held_out import HeldOutSample
from riskglass.study.evaluation.outcomes.base import LeadingMeasures, as_performance
from riskglass.study.evaluation.outcomes.classes import (
    ClassEvaluation,
    clipped_risks,
    patients_for_classes,
    softmax_line,
)
from riskglass.study.planning.plan import Plan
from riskglass.study.results import Performance


class MulticlassEvaluation(ClassEvaluation):
    task = "multiclass"
    leading = LeadingMeasures(
        summary=("auc", "brier", "log_loss"),
        terminal=("auc", "log_loss", "balanced_accuracy"),
        saved_model=("auc", "brier", "accuracy"),
        analyses=("auc", "brier", "balanced_accuracy"),
        groups=("auc", "brier", "balanced_accuracy"),
        other_designs=("auc", "balanced_accuracy", "accuracy"),
    )
    compared = ("auc", "log_loss")

    def assess(self, tested: HeldOutSample, threshold: float | None, stated: tuple[float, ...]) -> Performance:
        confusion = confusion_matrix(tested.y, tested.predictions)
        return replace(as_performance(self.measures(tested)), confusion=confusion, classes=_by_class(tested))

    def followed(self, predictions: np.ndarray, y: np.ndarray) -> tuple[tuple, np.ndarray]:
        likeliest = predictions.argmax(axis=1)
        return (np.arange(len(y)), likeliest), (y == likeliest).astype(np.intp)

    def patients_needed(self, cohort: Cohort, parameters: int, plan: Plan) -> tuple[int, str]:
        needed, assumed = patients_for_classes(cohort, parameters, plan.expected_auc)
        return needed, f"This assumes {assumed} for every pair of classes."

    def recalibration(self, tested: HeldOutSample, slopes: tuple[float, float]) -> tuple[float, np.ndarray]:
        return softmax_line(np.log(clipped_risks(tested)), tested, slopes)

    def decide(self, predictions: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        return predictions.argmax(axis=-1)

    def misses(self, predictions: np.ndarray, decisions: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return decisions != y, 1 - predictions[np.arange(len(y)), y]


def _by_class(tested: HeldOutSample) -> dict[str, Performance]:
    classes = {}
    by_class = class_performance(tested.y, tested.predictions, min_events=FEWEST_PATIENTS, **tested.options)
    for code, (level, measures) in enumerate(zip(tested.cohort.schema.outcome.levels, by_class, strict=True)):
        if measures["auc"].estimate is None:
            classes[level] = Performance({}, dict.fromkeys(measures, measures["auc"].note))
        else:
            y, risks = (tested.y == code).astype(np.intp), tested.predictions[..., code]
            classes[level] = replace(as_performance(measures), **risk_curves(tested, y, risks, (f"not {level}", level)))
    return classes
