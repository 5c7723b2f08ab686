"""Findings about the predictors that change nothing: unlikely values, missingness, and too few patients."""

from collections.abc import Sequence

import numpy as np

from riskglass.data.audit.impossible import unlikely_rows
from riskglass.data.audit.outliers import bulk, lie_apart, ratio_of_two_clusters
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.quantities import FEW_NUMBERS
from riskglass.data.wording import EXCLUDE, count, join, quote, row_list
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy

MOST_NAMED = 40  # columns in one finding
_FAR = 5  # widths of the bulk; a skewed measurement seldom reaches so far
_IN_CLASS_PER_PREDICTOR, _PATIENTS_PER_PREDICTOR = 2, 4  # far below what any sample-size rule asks for


def unlikely_values(predictors: Sequence[TypedColumn], row_numbers: np.ndarray) -> list[Finding]:
    impossible, split, far, remedies = [], [], [], []
    for column in predictors:
        if column.form != "number" or len(column.distinct) <= FEW_NUMBERS:
            continue
        rows, why = unlikely_rows(column)
        if ratio := ratio_of_two_clusters(column):
            split.append(f"{quote(column.name)} (about {ratio:,.0f} times apart)")
        elif rows.any():
            impossible.append(f"{quote(column.name)} ({why} in {row_list(row_numbers[rows])})")
            remedies.append(Remedy("data.missing", [...], column.name))
        elif (rows := _far_out(column)).any():
            far.append(f"{quote(column.name)} ({row_list(row_numbers[rows])})")
    findings = []
    if impossible:
        message: str = (
            f"These values look unlikely, but may be real and are used as they stand: {join(impossible, MOST_NAMED)}."
            + Advice("Correct them, or if they stand for no value, say so as in ", remedies[0], ".")
        )
        findings.append(Finding("unlikely-value", "warning", message))
    if split:
        message = (
            f"Values fall in two separate groups, as if in two units, in {join(split)}. If so, convert them to one."
        )
        findings.append(Finding("possible-two-units", "warning", message))
    if far:
        message = f"A few values lie very far from the rest, in {join(far)}. Check them for a slip or another unit."
        findings.append(Finding("extreme-value", "note", message))
    return findings


def unlikely_outcome(outcome: TypedColumn, row_numbers: np.ndarray) -> list[Finding]:
    """One slip in a continuous outcome sways the whole fit, and every measure of its error."""
    if not (rows := _far_out(outcome)).any():
        return []
    message = (
        f"The outcome {quote(outcome.name)} lies very far from its other values in {row_list(row_numbers[rows])}, "
        "and is used as it stands. Check for a slip or another unit: one such value can sway the whole model."
    )
    return [Finding("extreme-outcome", "warning", message)]


def _far_out(column: TypedColumn) -> np.ndarray:
    ordered = column.ordered
    # The ends tell whether every row needs a look. A zero at the low end may hide a slip just above it.
    ends = np.array([*column.extremes, *ordered[ordered.searchsorted(0, "right") :][:1].tolist()])
    if len(column.distinct) > FEW_NUMBERS and lie_apart(ends, ordered).any():
        return lie_apart(column.values, ordered)
    return _beyond_bulk(column)


def _beyond_bulk(column: TypedColumn) -> np.ndarray:
    """In a positive measurement: several times its bulk's width away, on the log scale too, or clearly negative."""
    values = column.values
    low, median, high = bulk(column.ordered)
    if low <= 0 or low == high:
        return np.zeros(0, bool)
    least_positive = column.distinct[column.distinct.searchsorted(0)]
    ceiling = max(high + _FAR * (high - low), high * (high / low))
    floor = max(low - _FAR * (high - low), min(0, least_positive - (median - low)))
    is_within = floor <= column.extremes[0] and column.extremes[1] <= ceiling
    return np.zeros(0, bool) if is_within else (values < floor) | (values > ceiling)


def missingness(predictors: Sequence[TypedColumn]) -> list[Finding]:
    n_rows = len(predictors[0].values)
    incomplete = sorted((column for column in predictors if column.n_missing), key=lambda column: -column.n_missing)
    mostly = [column for column in incomplete if column.n_missing > n_rows / 2]

    def counts(columns: Sequence[TypedColumn]) -> str:
        return join(f"{quote(column.name)} ({column.n_missing:,})" for column in columns)

    findings = []
    if incomplete:
        message = (
            f"Of {count(n_rows, 'row')}, some have no value for {counts(incomplete)}. No row is left out for that."
        )
        findings.append(Finding("missing-values", "note", message))
    if mostly:
        message = (
            f"More than half of the values are missing in {counts(mostly)}. The model may learn who was measured, "
            "rather than the measurement. If so, " + EXCLUDE + "."
        )
        findings.append(Finding("mostly-missing", "warning", message))
    return findings


def too_few_patients(n_predictors: int, n_patients: int, smallest_class: int | None) -> list[Finding]:
    if smallest_class is None:
        is_enough, in_class = n_patients >= _PATIENTS_PER_PREDICTOR * n_predictors, ""
    else:
        is_enough = smallest_class >= _IN_CLASS_PER_PREDICTOR * n_predictors
        in_class = f" ({smallest_class:,} in the smallest class)"
    if is_enough:
        return []
    message = (
        f"{count(n_patients, 'patient')}{in_class} are too few for {count(n_predictors, 'predictor')}. The model will "
        "be unstable, and its validated performance imprecise. Choose fewer predictors beforehand, on clinical grounds."
    )
    return [Finding("too-few-patients", "warning", message)]
