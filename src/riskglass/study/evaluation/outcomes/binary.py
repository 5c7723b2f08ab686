"""Evaluating the risk of one event."""

from riskglass.study.evaluation.outcomes.base import Evaluation, LeadingMeasures


class BinaryEvaluation(Evaluation):
    task = "binary"
    leading = LeadingMeasures(
        summary=("auc", "calibration_slope", "brier"),
        terminal=("auc", "brier", "calibration_slope"),
        saved_model=("auc", "calibration_slope", "sensitivity", "specificity"),
        analyses=("auc", "brier", "calibration_slope", "balanced_accuracy"),
        groups=("auc", "calibration_intercept", "calibration_slope", "sensitivity", "specificity"),
        other_designs=("auc", "balanced_accuracy", "accuracy"),
    )
