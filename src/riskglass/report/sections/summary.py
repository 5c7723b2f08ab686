"""The opening verdict: how good, how sure, better than regression or not, and what to distrust."""

from riskglass.charts.text import class_label
from riskglass.data.wording import count, join, without_advice
from riskglass.report.document import Block, Bullets, KeyFigure, KeyFigures, Paragraph
from riskglass.report.numbers import MEASURES, interval, measured, number, threshold_text, with_interval
from riskglass.report.scope import Scope, event_text, outcome_sentence, size_text
from riskglass.report.sections.other_designs import in_brief
from riskglass.stats.estimate import Estimate
from riskglass.study.catalogue import COMPARATOR
from riskglass.study.caveats import CAVEATS, patients_unknown
from riskglass.study.results import Comparison, Metrics, Study

# The words for a measure, each from the value that earns it.
_SEPARATION = ((0.9, "very well"), (0.8, "well"), (0.7, "moderately well"), (0.5, "weakly"))
_EXPLANATION = ((0.75, "closely"), (0.5, "moderately well"), (0.2, "roughly"), (0.0, "weakly"))
_KEY_MEASURES = {
    "binary": ("auc", "calibration_slope", "brier"),
    "multiclass": ("auc", "brier", "log_loss"),
    "continuous": ("r2", "rmse", "mae"),
}


def verdict_blocks(scope: Scope) -> list[Block]:
    points = [
        Paragraph(_how_good(scope), "How good."),
        Paragraph(_how_sure(scope), "How sure."),
        *(Paragraph(text, lead) for lead, text in comparison_verdicts(scope).items()),
        *([Paragraph(text, "Under other designs.")] if (text := in_brief(scope)) else []),
        Paragraph(" ".join([*distrust(scope), *other_warnings(scope.study)]), "What to distrust."),
    ]
    return [
        Paragraph(headline(scope), tone="verdict"),
        key_figures(scope),
        *scope.caveats,
        Bullets(points),
        Paragraph(f"{outcome_sentence(scope.outcome)} Ranges in brackets are 95% confidence intervals."),
    ]


def headline(scope: Scope) -> str:
    """One sentence. Where the interval holds chance, it claims nothing."""
    value = scope.primary.validated.metrics.get(scope.headline)
    if value is None or value.estimate is None:
        return f"The {MEASURES[scope.headline].title} of the {scope.model} cannot be estimated from these data."
    grades = _EXPLANATION if scope.task == "continuous" else _SEPARATION
    likely, assured = (
        next((words for least, words in grades if size > least), None)
        for size in (value.estimate, value.estimate if value.low is None else value.low)
    )
    grade = assured
    if assured and likely != assured:
        grade = f"{assured} or {likely}" if likely == f"very {assured}" else f"{likely}, but perhaps only {assured}"
    figure = f"{MEASURES[scope.headline].title} {with_interval(value, '.3f')}"
    unseen = f"On {'rows' if _rows_may_share(scope) else 'patients'} it had not seen"
    if scope.analysis.design.name == "monitoring":
        unseen = "On later visits of patients it knew"
    subject = f"{'In this cohort' if scope.study.external else unseen}, the {scope.model}"
    if scope.task == "continuous":
        claim = f"predicted {scope.outcome.title} {grade}"
        failure = f"was not shown to predict {scope.outcome.title} better than its mean does"
    else:
        target = f"the {len(scope.outcome.levels)} classes of {scope.outcome.title}"
        if scope.task == "binary":
            target = f"{event_text(scope.outcome)} from {scope.outcome.levels[0]}"
        claim, failure = f"separated {target} {grade}", f"was not shown to separate {target} better than chance"
    return f"{subject} {claim if grade else failure}: {figure}."


def _rows_may_share(scope: Scope) -> bool:
    return scope.analysis.design.optimistic or patients_unknown(scope.study.cohort)


def key_figures(scope: Scope) -> KeyFigures:
    metrics, tested = scope.primary.validated.metrics, scope.analysis.design.tested
    figures = [key_figure(name, metrics[name]) for name in _KEY_MEASURES[scope.task] if name in metrics]
    label, size = ("Rows", tested.rows) if _rows_may_share(scope) else ("Patients", tested.patients)
    details = [count(tested.rows, "row")] * (tested.rows > size)
    details += [] if tested.events is None else [count(tested.events, "event")]
    detail = ", ".join(details) or count(len(scope.analysis.cohort.names), "variable")
    return KeyFigures([*figures, KeyFigure(f"{label} tested", f"{size:,}", detail)])


def key_figure(name: str, value: Estimate) -> KeyFigure:
    title, form, _ = MEASURES[name]
    limits = interval(value, form)
    return KeyFigure(title, number(value.estimate, form), f"95% CI {limits}" if limits else "no interval")


def _how_good(scope: Scope) -> str:
    validated = scope.primary.validated
    metrics = validated.metrics
    sentences = []
    if scope.task == "continuous":
        if "mae" in metrics:
            unit = f" {scope.outcome.unit}".rstrip()
            sentences.append(f"Predictions missed by {number(metrics['mae'].estimate)}{unit} on average.")
        if validated.error_range:
            sentences.append("Of the errors, 95% lay between {} and {}.".format(*map(number, validated.error_range)))
    elif scope.task == "multiclass":
        aucs = {
            class_label("class", name): own.metrics["auc"].estimate or 0
            for name, own in validated.classes.items()
            if own.metrics
        }
        if aucs:
            worst, best = min(aucs, key=aucs.__getitem__), max(aucs, key=aucs.__getitem__)
            sentences.append(
                f"Against the other classes, the AUC ran from {aucs[worst]:.3f} for {worst} "
                f"to {aucs[best]:.3f} for {best}."
            )
    elif "sensitivity" in metrics and "specificity" in metrics:
        sentences.append(
            f"At a threshold risk of {threshold_text(validated.thresholds[0].threshold)}, its sensitivity was "
            f"{measured(metrics, 'sensitivity')} and its specificity {measured(metrics, 'specificity')}."
        )
    return " ".join(filter(None, [*sentences, calibration_verdict(scope)]))


def calibration_verdict(scope: Scope) -> str:
    validated = scope.primary.validated
    if scope.task == "multiclass":
        found = {
            f"The risks of {class_label('class', level)}": _miscalibration(own.metrics)
            for level, own in validated.classes.items()
        }
    else:
        found = {"The predictions" if scope.quantity else "The risks": _miscalibration(validated.metrics)}
    if faults := [f"{subject} were {fault}." for subject, fault in found.items() if fault]:
        return " ".join(faults[:3])
    if None in found.values():
        return "There is too little information to judge the calibration."
    return "Neither the calibration slope nor the intercept differed clearly from its ideal."


def _miscalibration(metrics: Metrics) -> str | None:
    """What the intervals show to be wrong. None if they show nothing, but are too wide to reassure."""
    slope, intercept = (metrics.get(f"calibration_{name}") for name in ("slope", "intercept"))
    if slope is None or intercept is None or slope.low is None or slope.high is None:
        return None
    level = _beyond(intercept, 0, below="too high on average", above="too low on average")
    faults = join(filter(None, [level, _beyond(slope, 1, below="too extreme", above="too cautious")]))
    return faults if faults or slope.high - slope.low < 1 else None


def _beyond(value: Estimate, ideal: float, below: str, above: str) -> str:
    if value.high is not None and value.high < ideal:
        return below
    return above if value.low is not None and value.low > ideal else ""


def _how_sure(scope: Scope) -> str:
    design, result = scope.analysis.design, scope.primary
    sentences = [f"The figures come from {design.label}, on {size_text(design.tested, scope.study.cohort)}."]
    sites = [fold.metrics[scope.headline].estimate or 0 for fold in result.folds if scope.headline in fold.metrics]
    if design.name == "site" and len(sites) > 1:
        low, high = (number(end, ".3f") for end in (min(sites), max(sites)))
        sentences.append(f"Within a site, the {MEASURES[scope.headline].title} ran from {low} to {high}.")
        intercepts = [fold.metrics.get("calibration_intercept") for fold in result.folds]
        if off := sum(bool(value and _beyond(value, 0, "high", "low")) for value in intercepts):
            sentences.append(f"At {off} of the {len(intercepts)} sites, predictions were clearly too high or too low.")
    if result.instability:
        gap = result.instability.mean_absolute_difference
        moved = f"prediction by {number(gap)}" if scope.quantity else f"risk by {100 * gap:.1f} percentage points"
        sentences.append(f"Refitting on resampled patients moved a patient's {moved} on average.")
    elif not scope.study.external:
        sentences.append("No refits were made, so how far one patient's prediction would move is not known.")
    return " ".join(sentences)


def comparison_verdicts(scope: Scope) -> dict[str, str]:
    """The first model against regression and against any existing score, by each one's lead."""
    by_reference: dict[str, list[Comparison]] = {}
    for comparison in scope.analysis.comparisons:
        if comparison.model == scope.primary.name:
            by_reference.setdefault(comparison.reference, []).append(comparison)
    verdicts = {}
    for reference, comparisons in by_reference.items():
        lead = (
            "regression" if reference == COMPARATOR else scope.title_of(reference).replace("Existing", "The existing")
        )
        verdicts[f"Against {lead[0].lower()}{lead[1:]}."] = _compared(comparisons)
    return verdicts


def _compared(comparisons: list[Comparison]) -> str:
    by = {
        words: join(MEASURES[each.measure].in_sentence for each in comparisons if each.verdict == verdict)
        for verdict, words in (("better", "better"), ("worse", "worse"), ("unclear", "not clearly different"))
    }
    opening = "not clearly better or worse"
    if by["better"] or by["worse"]:
        opening = join(f"{words} by {measures}" for words, measures in by.items() if measures)
    differences = join(
        f"{MEASURES[each.measure].in_sentence} {with_interval(each.difference, MEASURES[each.measure].form)}"
        for each in comparisons
    )
    return f"It was {opening}. Differences on the same rows: {differences}."


def distrust(scope: Scope) -> list[str]:
    analysis = scope.analysis
    sentences = []
    if (size := analysis.sample_size) and not size.enough:
        sentences.append(
            f"The cohort is small for {count(size.parameters, 'parameter')}: "
            f"it has {size.available:,} patients, and about {size.needed:,} are needed."
        )
    if prevalence := scope.study.plan.prevalence:
        sample = scope.study.external_sample
        source = "as the model does" if sample and sample.prevalence_from == "model" else "as the plan states"
        sentences.append(f"The figures assume that {threshold_text(prevalence)} have the event, {source}.")
    elif scope.task == "binary":
        share = (analysis.counts.events or 0) / analysis.counts.rows
        what = "Predictive values" if scope.study.external else "Risks and predictive values"
        sentences.append(f"{what} apply where about {100 * share:.{2 + (share > 0.99)}g}% have the event, as here.")
    return [*study_doubts(scope), *sentences]


def study_doubts(scope: Scope) -> list[str]:
    """Those that every analysis of a study shares."""
    sentences = ["The model has not been tested on an independent cohort."]
    if scope.study.external:
        sentences = ["The figures hold for patients like this cohort's, and may not hold elsewhere."]
    if scope.analysis.design.name == "bootstrap":
        sentences.append("The bootstrap can leave some optimism in a flexible model.")
    if scope.study.cohort.schema.patient is None and not _rows_may_share(scope):
        sentences.append("No patient column was named, so each row was taken to be a different patient.")
    return sentences


def other_warnings(study: Study) -> list[str]:
    """The warnings that the verdict has not already given, in full if they are few."""
    told = {*CAVEATS, "row-wise-split", "duplicate-rows", "small-sample", "too-few-patients", "no-better-than-chance"}
    warnings = (each for each in study.findings if each.severity == "warning" and each.code not in told)
    others = [without_advice(each.message) for each in warnings]
    if sum(map(len, others)) <= 300:
        return others
    return [f"Read the {count(len(others), 'other warning')} under “Limitations and findings” too."]
