"""Evaluating a risk for each of several classes."""

from riskglass.study.evaluation.outcomes.base import Evaluation, LeadingMeasures


class MulticlassEvaluation(Evaluation):
    task = "multiclass"
    leading = LeadingMeasures(
        summary=("auc", "brier", "log_loss"),
        terminal=("auc", "log_loss", "balanced_accuracy"),
        saved_model=("auc", "brier", "accuracy"),
        analyses=("auc", "brier", "balanced_accuracy"),
        groups=("auc", "brier", "balanced_accuracy"),
        other_designs=("auc", "balanced_accuracy", "accuracy"),
    )
