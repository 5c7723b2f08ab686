"""The model that a study hands over, with what the study learned about it."""

import platform
from functools import cache
from importlib.metadata import version

from riskglass.data.cohort import Cohort
from riskglass.estimators.imputer import fit_imputer
from riskglass.findings import Finding
from riskglass.model.intervals import IntervalTable
from riskglass.model.model import Model
from riskglass.model.provenance import Provenance
from riskglass.model.summarising import describe_reference
from riskglass.study.catalogue import CATALOGUE
from riskglass.study.caveats import CAVEATS, in_words
from riskglass.study.external.fingerprint import fingerprint
from riskglass.study.fitting.procedure import Fitted
from riskglass.study.groups import count_rows
from riskglass.study.planning.plan import Plan
from riskglass.study.results import Design, Performance
from riskglass.study.review import no_better_than_chance


def final_model(
    name: str,
    cohort: Cohort,
    fitted: Fitted,
    validated: Performance,
    design: Design,
    plan: Plan,
    intervals: IntervalTable | None = None,
) -> Model:
    counts = count_rows(cohort)
    has_threshold = cohort.schema.outcome.task == "binary" and bool(plan.thresholds)
    if fitted.columns is not None:
        cohort = cohort.with_variables([cohort.schema.variables[place].name for place in fitted.columns])
    return Model(
        name=name,
        schema=fitted.schema or cohort.schema,
        scorer=fitted.scorer,
        intervals=intervals,
        imputer=fit_imputer(cohort, plan.prevalence),
        threshold=fitted.threshold if has_threshold else None,
        threshold_reason=threshold_reason(plan) if has_threshold else "",
        performance=validated.metrics,
        provenance=Provenance(
            versions=versions(),
            seed=plan.seed,
            rows=counts.rows,
            patients=counts.patients,
            events=counts.events,
            fingerprint=fingerprint(cohort),
            target_prevalence=plan.prevalence,
            design=design.label,
            optimistic=design.optimistic,
            simulated=any(finding.code == "simulated-data" for finding in cohort.findings),
            caveats=_caveats(cohort, validated, design),
            intended_use=plan.context.intended_use,
        ),
        settings=cohort.settings.for_prediction(),
        reference=describe_reference(cohort, fitted.scorer, plan.reference_extremes),
    )


def _caveats(cohort: Cohort, validated: Performance, design: Design) -> tuple[str, ...]:
    """Simulated data have a field of their own."""
    of_reading = in_words(finding for finding in cohort.findings if finding.code != "simulated-data")
    of_design = [CAVEATS["known-patients"]] * (design.name == "monitoring")
    return (*of_reading, *of_design, *(finding.message for finding in no_better_than_chance(validated.metrics)))


def unsaved_models(plan: Plan) -> list[Finding]:
    message = (
        "The model {!r} holds patients' rows. It is validated and compared like the others, but is saved only as "
        "patient-level output (--patient-level), which must be kept as the data are.{}"
    )
    first = " As it is named first, there is no model.riskglass."
    return [
        Finding("holds-rows", "note" if place else "warning", message.format(name, "" if place else first))
        for place, name in enumerate(plan.model_names)
        if CATALOGUE[name].holds_rows
    ]


def threshold_reason(plan: Plan) -> str:
    return plan.context.threshold_reason or "The study's authors chose this threshold."


@cache
def _installed() -> dict[str, str]:
    return {name: version(name) for name in ("riskglass", "numpy", "scipy", "pandas", "scikit-learn", "numba")}


def versions() -> dict[str, str]:
    return _installed() | {"python": platform.python_version()}
