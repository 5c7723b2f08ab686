"""From predictions to measures with intervals: overall, within folds and subgroups, and between models."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from riskglass.data.cohort import Cohort
from riskglass.data.schema import Task
from riskglass.stats.estimate import Estimate
from riskglass.stats.measures.classification import threshold_measures
from riskglass.stats.measures.comparison import compare
from riskglass.stats.measures.decisions import net_benefit
from riskglass.stats.measures.summary import AT_THRESHOLD, performance, point_measures
from riskglass.stats.sample import prevalence_weights
from riskglass.study.groups import count_rows, rows_by_subgroup, too_few
from riskglass.study.results import AtThreshold, Comparison, GroupPerformance, HeldOut, Metrics, Spread

HIGHER_IS_BETTER = ("auc", "r2")


@dataclass(frozen=True, eq=False)
class HeldOutSample:
    """Predictions beside their outcomes. `class_weights` restate the cohort at a target prevalence."""

    cohort: Cohort
    held_out: HeldOut
    class_weights: np.ndarray | None = None

    @property
    def task(self) -> Task:
        return self.cohort.schema.outcome.task

    @cached_property
    def y(self) -> np.ndarray:
        return self.cohort.outcome[self.held_out.rows]

    @property
    def predictions(self) -> np.ndarray:
        return self.held_out.predictions

    @property
    def patients(self) -> np.ndarray:
        return self.cohort.patients[self.held_out.rows]

    @property
    def weights(self) -> np.ndarray | None:
        return None if self.class_weights is None else self.class_weights[self.y]

    @property
    def level(self) -> float:
        """The nominal level whose intervals are `widening` times as wide as those at 95%."""
        return float(2 * ndtr(self.held_out.widening * ndtri(0.975)) - 1)

    @property
    def options(self) -> dict[str, Any]:
        return {"patients": self.patients, "weights": self.weights, "level": self.level}

    def within(self, rows: np.ndarray) -> "HeldOutSample":
        """The weights stay the whole cohort's, so that a subgroup keeps its own higher or lower prevalence."""
        return HeldOutSample(self.cohort, self.held_out.within(np.isin(self.held_out.rows, rows)), self.class_weights)


def at_prevalence(cohort: Cohort, held_out: HeldOut, prevalence: float | None) -> HeldOutSample:
    if prevalence is None:
        # Thresholds differ only where each is its training rows' prevalence. A figure needs one, so take the cohort's.
        differ = held_out.thresholds.size and np.ptp(held_out.thresholds) > 0
        return HeldOutSample(cohort, _at_one_threshold(held_out, float(cohort.outcome.mean())) if differ else held_out)
    y, class_weights = cohort.outcome[held_out.rows], np.zeros(2)
    class_weights[y] = prevalence_weights(y, prevalence)
    return HeldOutSample(cohort, held_out, class_weights)


def _at_one_threshold(held_out: HeldOut, threshold: float) -> HeldOut:
    by_split = tuple(_at_one_threshold(own, threshold) for own in held_out.by_split)
    return replace(held_out, thresholds=np.full_like(held_out.thresholds, threshold), by_split=by_split)


def predicted_once(predictions: np.ndarray, threshold: float | None) -> HeldOut:
    """One model's predictions for every row of a cohort."""
    shape = (1, len(predictions))
    thresholds = np.full(shape, np.nan if threshold is None else threshold)
    return HeldOut(np.arange(len(predictions)), predictions[None], np.zeros(shape, np.intp), thresholds)


def estimated(measures: dict[str, Estimate]) -> Metrics:
    return {name: value for name, value in measures.items() if value.estimate is not None}


def all_measures(tested: HeldOutSample) -> dict[str, Estimate]:
    """Those that cannot be estimated are there too, with the reason. One rare class does not silence the others."""
    measures = performance(tested.task, tested.y, tested.predictions, min_events=1, **tested.options)
    return measures | (_decisions(tested)[0] if tested.task == "binary" else {})


def at_threshold(tested: HeldOutSample, threshold: float | None = None) -> AtThreshold:
    """Without a `threshold`, at the one that the rows were tested at."""
    measures, confusion = _decisions(tested, threshold)
    return AtThreshold(threshold or _own_threshold(tested), estimated(measures), confusion)


def measure_part(name: str, tested: HeldOutSample, intervals: bool = True) -> GroupPerformance:
    counts = count_rows(tested.cohort, tested.held_out.rows)
    if reason := too_few(tested.cohort, tested.held_out.rows):
        return GroupPerformance(name, counts, {}, f"Cannot be estimated: {reason}.")
    measures = all_measures(tested) if intervals else _without_intervals(tested)
    metrics = estimated(measures)
    return GroupPerformance(
        name, counts, metrics, "" if metrics else "Cannot be estimated: one of the classes has no patients."
    )


def measure_subgroups(tested: HeldOutSample, columns: tuple[str, ...]) -> dict[str, tuple[GroupPerformance, ...]]:
    return {
        column: tuple(
            measure_part(name, tested.within(rows)) for name, rows in rows_by_subgroup(tested.cohort, column).items()
        )
        for column in columns
    }


def spread_across(folds: tuple[GroupPerformance, ...]) -> dict[str, Spread]:
    values: dict[str, list] = {}
    for fold in folds:
        for name, value in fold.metrics.items():
            values.setdefault(name, []).append(value.estimate)
    return {
        name: Spread(float(np.mean(found)), float(np.std(found, ddof=1)), len(found))
        for name, found in values.items()
        if len(found) > 1
    }


def compare_on(
    tested: HeldOutSample, other: np.ndarray, names: tuple[str, str], measures: list[str]
) -> list[Comparison]:
    """`tested`'s predictions minus the `other` ones for the same rows."""
    comparisons = []
    for measure in measures:
        gap = compare(tested.y, tested.predictions, other, measure, task=tested.task, min_events=1, **tested.options)
        if gap.estimate is None:
            continue
        p_value = None if gap.p is None else float(2 * ndtr(ndtri(gap.p / 2) / tested.held_out.widening))
        verdict: Any = "unclear"
        if p_value is not None and p_value < 0.05:
            verdict = "better" if (gap.estimate > 0) == (measure in HIGHER_IS_BETTER) else "worse"
        comparisons.append(Comparison(*names, measure, Estimate(gap.estimate, gap.low, gap.high), p_value, verdict))
    return comparisons


def _own_threshold(tested: HeldOutSample) -> float:
    return float(tested.held_out.thresholds.flat[0])


def _decisions(tested: HeldOutSample, threshold: float | None = None) -> tuple[dict[str, Estimate], np.ndarray]:
    margins = tested.predictions - (threshold or tested.held_out.thresholds)
    decided = threshold_measures(tested.y, margins, 0, **tested.options)
    benefit = net_benefit(tested.y, (margins >= 0) * 1.0, threshold or _own_threshold(tested), **tested.options)
    return {name: getattr(decided, name) for name in AT_THRESHOLD} | {"net_benefit": benefit}, decided.confusion


def _without_intervals(tested: HeldOutSample) -> dict[str, Estimate]:
    values = point_measures(tested.task, tested.y, tested.predictions, weights=tested.weights, min_events=1)
    measures = {name: Estimate(value) for name, value in values.items() if np.isfinite(value)}
    if tested.task == "binary":
        measures |= {name: Estimate(value.estimate) for name, value in _decisions(tested)[0].items()}
    return measures
