"""Evaluating the risk of one event."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logit

from riskglass.data.cohort import Cohort
from riskglass.data.schema import Outcome
from riskglass.stats.estimate import Estimate
from riskglass.stats.measures.classification import AT_THRESHOLD, threshold_measures
from riskglass.stats.measures.decisions import decision_curves, net_benefit
from riskglass.stats.measures.discrimination import auc
from riskglass.study.evaluation.curves import decision_thresholds, risk_curves
from riskglass.study.evaluation.held_out import HeldOutSample, estimated
from riskglass.study.evaluation.outcomes.base import LeadingMeasures, as_performance, assumption
from riskglass.study.evaluation.outcomes.classes import (
    ClassEvaluation,
    clipped_risks,
    patients_for_classes,
    softmax_line,
)
from riskglass.study.planning.plan import Plan
from riskglass.study.results import AtThreshold, Performance

ROUND_THRESHOLDS = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])


class BinaryEvaluation(ClassEvaluation):
    task = "binary"
    leading = LeadingMeasures(
        summary=("auc", "calibration_slope", "brier"),
        terminal=("auc", "brier", "calibration_slope"),
        saved_model=("auc", "calibration_slope", "sensitivity", "specificity"),
        analyses=("auc", "brier", "calibration_slope", "balanced_accuracy"),
        groups=("auc", "calibration_intercept", "calibration_slope", "sensitivity", "specificity"),
        other_designs=("auc", "balanced_accuracy", "accuracy"),
    )
    compared = ("auc", "brier")
    plan_keys = ("thresholds", "prevalence", "expected_auc", "existing_score")

    def measures(self, tested: HeldOutSample) -> dict[str, Estimate]:
        return super().measures(tested) | _decisions(tested)[0]

    def point_measures(self, tested: HeldOutSample) -> dict[str, Estimate]:
        decided = {name: Estimate(value.estimate) for name, value in _decisions(tested)[0].items()}
        return super().point_measures(tested) | decided

    def assess(self, tested: HeldOutSample, threshold: float | None, stated: tuple[float, ...]) -> Performance:
        own = _at_threshold(tested)
        # After one split the tested model's threshold is its training rows' prevalence, not quite the final model's.
        wanted = dict.fromkeys([*(stated or _around(own.threshold)), threshold or own.threshold])
        return replace(
            as_performance(self.measures(tested)),
            **risk_curves(tested, tested.y, tested.predictions, tested.cohort.schema.outcome.levels),
            thresholds=(own, *(_at_threshold(tested, other) for other in wanted if other != own.threshold)),
            confusion=own.confusion,
        )

    def allowing_for_pessimism(self, validated: Performance, tested: HeldOutSample) -> Performance:
        """Raise the upper limit of a cross-validated AUC, which understates the final model's.

        The folds' models learn from fewer patients, and pooling ranks one model's risks against another's. The limit
        becomes the highest of its own and DeLong's plain ones for the pooled risks and for the ranks within folds.
        """
        own = validated.metrics.get("auc")
        if own is None or own.high is None:
            return validated
        risks = pd.Series(tested.predictions.ravel()).groupby(tested.held_out.splits.ravel())
        ranks = ((risks.rank() - 0.5) / risks.transform("size")).to_numpy().reshape(tested.predictions.shape)
        plain = [auc(tested.y, scores, **tested.options).high or 0 for scores in (tested.predictions, ranks)]
        return replace(validated, metrics=validated.metrics | {"auc": replace(own, high=max(own.high, *plain))})

    def net_benefits(self, final: HeldOutSample, refitted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        thresholds = decision_thresholds(final.predictions[0])[1::4]
        return thresholds, decision_curves(final.y, refitted, thresholds, weights=final.weights)

    def patients_needed(self, cohort: Cohort, parameters: int, plan: Plan) -> tuple[int, str]:
        needed, assumed = patients_for_classes(cohort, parameters, plan.expected_auc)
        return needed, assumption(assumed, "expected_auc", plan.expected_auc)

    def recalibration(self, tested: HeldOutSample, slopes: tuple[float, float]) -> tuple[float, np.ndarray]:
        log_odds = logit(clipped_risks(tested))
        slope, shifts = softmax_line(np.column_stack([np.zeros(len(log_odds)), log_odds]), tested, slopes)
        return slope, np.diff(shifts)

    def decide(self, predictions: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        return (predictions >= thresholds).astype(np.intp)

    def misses(self, predictions: np.ndarray, decisions: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return decisions != y, np.abs(predictions - y)

    def mistake_groups(self, outcome: Outcome, y: np.ndarray, missed: np.ndarray, error: np.ndarray) -> dict[str, Any]:
        """The event first."""
        return dict(reversed(super().mistake_groups(outcome, y, missed, error).items()))


def _at_threshold(tested: HeldOutSample, threshold: float | None = None) -> AtThreshold:
    """Without a `threshold`, at the one that the rows were tested at."""
    measures, confusion = _decisions(tested, threshold)
    return AtThreshold(threshold or _own_threshold(tested), estimated(measures), confusion)


def _own_threshold(tested: HeldOutSample) -> float:
    return float(tested.held_out.thresholds.flat[0])


def _decisions(tested: HeldOutSample, threshold: float | None = None) -> tuple[dict[str, Estimate], np.ndarray]:
    margins = tested.predictions - (threshold or tested.held_out.thresholds)
    decided = threshold_measures(tested.y, margins, 0, **tested.options)
    benefit = net_benefit(tested.y, margins >= 0, threshold or _own_threshold(tested), **tested.options)
    return {name: getattr(decided, name) for name in AT_THRESHOLD} | {"net_benefit": benefit}, decided.confusion


def _around(threshold: float) -> list[float]:
    """Round thresholds at about a quarter, a half, twice and four times the odds."""
    odds = threshold / (1 - threshold) * np.array([0.25, 0.5, 2, 4])
    nearest = np.abs(np.log(ROUND_THRESHOLDS / (1 - ROUND_THRESHOLDS) / odds[:, None])).argmin(axis=1)
    return sorted({*ROUND_THRESHOLDS[nearest].tolist(), 0.5})
