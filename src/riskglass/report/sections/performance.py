"""How well the models predicted held-out rows: measures, discrimination, calibration and decisions."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from riskglass.charts import performance as charts
from riskglass.charts.text import class_labels
from riskglass.report.document import Block, Figure, Paragraph, Section, Table
from riskglass.report.numbers import ABSENT, MEASURES, measured, number, threshold_text
from riskglass.report.scope import Scope, in_sentence
from riskglass.report.sections.summary import calibration_verdict
from riskglass.study.results import ModelResult, Performance

MOST_CLASSES = 9
_CALIBRATION_NOTE = (
    "The line is a smooth curve with its 95% band, and the points are groups of equal size with their intervals. "
    "On the dashed diagonal, predictions agree with what happened."
)


def performance_sections(scope: Scope) -> Iterator[Section]:
    yield Section("Measures", [*scope.caveats, measures_table(scope), *_beside_apparent(scope)], ["23a"])
    parts = {
        "Discrimination": _discrimination,
        "Calibration": _calibration,
        "Errors": _errors,
        "Decisions": _decisions,
    }
    for title, part in parts.items():
        if blocks := list(part(scope)):
            yield Section(title, blocks, ["15", "23a"] if part is _decisions else ["23a"])


def measures_table(scope: Scope) -> Table:
    results = list(scope.analysis.models.values())
    known = {name for result in results for name in (*result.validated.metrics, *result.validated.not_estimated)}
    rows = [
        [measure.title, measure.meaning, *(measured(result.validated.metrics, name) for result in results)]
        for name, measure in MEASURES.items()
        if name in known
    ]
    reasons = dict.fromkeys(reason for result in results for reason in result.validated.not_estimated.values())
    notes = list(reasons)
    if thresholds := scope.primary.validated.thresholds:
        notes.append(
            f"Measures from sensitivity on are at a threshold risk of {threshold_text(thresholds[0].threshold)}."
        )
    header = ["Measure", "How to read it", *(result.title for result in results)]
    caption = "Validated performance, with 95% confidence intervals."
    return Table(
        scope.name("performance"), caption, header, rows, scope.note(" ".join(notes)), 2, data=partial(_exact, scope)
    )


def _exact(scope: Scope) -> pd.DataFrame:
    table = scope.study.comparison_table()
    return table[table["analysis"] == scope.analysis.name]


def _beside_apparent(scope: Scope) -> list[Table]:
    """What a model scores on its own rows, beside what it scores in each fold."""
    results = list(scope.analysis.models.values())
    if not scope.primary.apparent:
        return []
    names = ("r2", "rmse", "mae") if scope.quantity else ("auc", "auc_pr", "brier", "calibration_slope", "accuracy")
    last = "Optimism" if scope.primary.optimism else "Mean (SD) across folds" if scope.primary.across_folds else None
    header = ["Measure", "Apparent", "Validated", *filter(None, [last])]
    rows: list[list[str]] = []
    headings = set()
    for result in results:
        headings.add(len(rows))
        rows.append([result.title, *[""] * (len(header) - 1)])
        rows += [_apparent_row(result, name)[: len(header)] for name in names if name in result.apparent]
    note = (
        "Apparent figures are on the rows that the model learned from. They flatter it, and are not to be quoted alone."
    )
    if scope.primary.across_folds:
        few = "patients" if scope.task == "continuous" else "events"
        note += f" A fold with too few {few} is left out of the mean. The SD is not a standard error."
    caption = "Apparent against validated performance."
    return [Table(scope.name("apparent"), caption, header, rows, scope.note(note), headings=frozenset(headings))]


def _apparent_row(result: ModelResult, name: str) -> list[str]:
    form, spread = MEASURES[name].form, result.across_folds.get(name)
    last = number(result.optimism.get(name), form)
    if spread and not result.optimism:
        last = f"{number(spread.mean, form)} ({number(spread.sd, form)})"
    return [MEASURES[name].title, measured(result.apparent, name), measured(result.validated.metrics, name), last]


def _drawn_classes(scope: Scope) -> tuple[dict[str, Performance], str]:
    """The largest classes that have curves, in their own order, and a note if any is left out."""
    classes, sizes = scope.primary.validated.classes, scope.analysis.counts.classes
    largest = sorted((name for name in classes if classes[name].roc is not None), key=lambda name: -sizes[name])
    drawn = {name: own for name, own in classes.items() if name in largest[:MOST_CLASSES]}
    note = f" {scope.primary.title}, with each class against the rest."
    return drawn, note + (
        f" The {len(drawn)} largest of {len(classes)} classes are drawn." * (len(drawn) < len(classes))
    )


def _curves(scope: Scope, part: str) -> tuple[dict[str, Performance], str]:
    """The models, or the first model's classes, that have this part, and what to note about them."""
    curves, note = _drawn_classes(scope) if scope.task == "multiclass" else (scope.curves, "")
    frames = {name: getattr(own, part) for name, own in curves.items()}
    return {name: curves[name] for name, frame in frames.items() if frame is not None and len(frame)}, note


def _discrimination(scope: Scope) -> Iterator[Block]:
    curves, which = _curves(scope, "roc")
    if not curves:
        return
    yield Paragraph("Discrimination is how well the risks rank those with the outcome above those without it.")
    note = scope.note(f"Dashed lines show chance. The curves are thinned.{which}")
    yield Figure(
        scope.name("discrimination"),
        "ROC and precision-recall curves.",
        partial(charts.discrimination, curves, scope.analysis.design.tested),
        note,
    )
    validated, sizes = scope.primary.validated, scope.analysis.design.tested
    if scope.task == "binary":
        threshold = validated.thresholds[0].threshold
        chart = partial(charts.risk_distributions, validated, scope.outcome, sizes, threshold)
        which = f" {scope.primary.title}. The dashed line is the threshold."
    else:
        yield _by_class(scope)
        chart = partial(charts.class_risk_distributions, curves, sizes)
    note = scope.note(f"The less the two sides overlap, the better. Bins of few rows are joined.{which}")
    yield Figure(scope.name("risk-distributions"), "Distribution of risk, by outcome.", chart, note)


def _by_class(scope: Scope) -> Table:
    names = ("auc", "auc_pr", "calibration_slope", "sensitivity", "specificity")
    rows = [
        [level, *(measured(own.metrics, name) for name in names)]
        for level, own in scope.primary.validated.classes.items()
    ]
    header = ["Class", *(MEASURES[name].title for name in names)]
    note = scope.note(f"{scope.primary.title}. A row counts as positive for its likeliest class.")
    return Table(scope.name("classes"), "Each class against the rest.", header, rows, note)


def _calibration(scope: Scope) -> Iterator[Block]:
    curves, which = _curves(scope, "calibration")
    if not curves:
        return
    meaning = "Calibration is whether risks can be taken at face value: of those given 20%, a fifth have the outcome."
    if scope.quantity:
        meaning = "Calibration is whether patients given a prediction had that value on average."
    yield Paragraph(f"{meaning} {calibration_verdict(scope)}".strip())
    chart = partial(charts.calibration_plots, curves, scope.quantity)
    yield Figure(scope.name("calibration"), "Calibration.", chart, scope.note(_CALIBRATION_NOTE + which))


def _errors(scope: Scope) -> Iterator[Block]:
    curves, _ = _curves(scope, "residuals")
    if not curves or not scope.quantity:
        return
    ranges = [
        f"{in_sentence(name)}, from {number(own.error_range[0])} to {number(own.error_range[1])}"
        for name, own in curves.items()
        if own.error_range
    ]
    if ranges:
        yield Paragraph(
            f"The middle 95% of the errors ran, for the {'; for the '.join(ranges)}. A patient's prediction interval "
            "comes from the errors of patients with a like prediction, so its width varies."
        )
    note = scope.note("A narrow peak at zero is best. The end bins take what lies beyond them.")
    chart = partial(charts.residual_densities, curves, scope.quantity, scope.analysis.design.tested)
    yield Figure(scope.name("residuals"), "Density of the residuals.", chart, note)


def _decisions(scope: Scope) -> Iterator[Block]:
    curves, which = _curves(scope, "decision")
    if curves:
        yield Paragraph(
            "Net benefit counts the cases found, less the false alarms weighted by the threshold at which one would "
            "act. A model is worth using at the thresholds where it lies above both treating all and treating none."
        )
        chart = partial(charts.decision_curves, curves)
        if scope.task == "multiclass":
            chart = partial(charts.class_decision_curves, curves, scope.primary.title)
        note = scope.note(f"The band is the 95% interval{'' if which else f' of the {scope.model}'}.{which}")
        yield Figure(scope.name("decision-curve"), "Decision curve.", chart, note)
    if scope.primary.validated.thresholds:
        yield _thresholds(scope)
    if (confusion := scope.primary.validated.confusion) is not None:
        yield _confusion(scope, confusion)


def _thresholds(scope: Scope) -> Table:
    own, *_ = thresholds = scope.primary.validated.thresholds
    names = ("sensitivity", "specificity", "ppv", "npv", "net_benefit")
    rows = [
        [threshold_text(at.threshold) + " *" * (at is own), *(measured(at.metrics, name) for name in names)]
        for at in sorted(thresholds, key=lambda at: at.threshold)
    ]
    header = ["Threshold", *(MEASURES[name].title for name in names)]
    note = scope.note(
        f"{scope.primary.title}. A row is positive at the threshold or above. * marks that of the main figures."
    )
    return Table(scope.name("thresholds"), "Classification at several thresholds.", header, rows, note)


def _confusion(scope: Scope, confusion: np.ndarray) -> Table:
    levels, thresholds = class_labels(scope.outcome), scope.primary.validated.thresholds
    whole = bool((confusion == np.round(confusion)).all())
    rows = [
        [level, *(number(cell, ",.0f" if whole else ",.1f") if np.isfinite(cell) else ABSENT for cell in cells)]
        for level, cells in zip(levels, confusion, strict=True)
    ]
    where = f"a threshold of {threshold_text(thresholds[0].threshold)}" if thresholds else "the likeliest class"
    note = scope.note(f"{scope.primary.title}. Cells count rows{'' if whole else ', as a mean over the repeats'}.")
    header = ["Observed", *(f"Predicted {level}" for level in scope.outcome.levels)]
    return Table(scope.name("confusion"), f"Confusion matrix, by {where}.", header, rows, note)
