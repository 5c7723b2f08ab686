"""The model that a study hands over, with what the study learned about it."""

import platform
from functools import cache
from importlib.metadata import version

from riskglass.data.cohort import Cohort
from riskglass.model.model import Model, Provenance
from riskglass.model.scorer import Scorer
from riskglass.study.fitting import Fitted
from riskglass.study.groups import count_rows
from riskglass.study.plan import Plan
from riskglass.study.results import Design, Performance


def final_model(
    name: str,
    cohort: Cohort,
    fitted: Fitted,
    refits: tuple[Scorer, ...],
    validated: Performance,
    design: Design,
    plan: Plan,
) -> Model:
    counts, binary = count_rows(cohort), cohort.schema.outcome.task == "binary"
    return Model(
        name=name,
        schema=cohort.schema,
        scorer=fitted.scorer,
        refits=refits,
        threshold=fitted.threshold if binary else None,
        threshold_reason=threshold_reason(plan) if binary else "",
        performance=validated.metrics,
        error_range=validated.error_range,
        provenance=Provenance(
            versions=versions(),
            seed=plan.seed,
            rows=counts.rows,
            patients=counts.patients,
            events=counts.events,
            target_prevalence=plan.prevalence,
            design=design.label,
            optimistic=design.optimistic,
            simulated=any(finding.code == "simulated-data" for finding in cohort.findings),
            intended_use=plan.context.intended_use,
        ),
        settings=cohort.settings.for_prediction(),
    )


def threshold_reason(plan: Plan) -> str:
    if plan.thresholds:
        return plan.context.threshold_reason or "The plan states this threshold."
    prevalence = "the target prevalence" if plan.prevalence else "the cohort's share of events"
    return f"The plan states no threshold, so this is {prevalence}, and not a clinical choice."


@cache
def _installed() -> dict[str, str]:
    return {name: version(name) for name in ("riskglass", "numpy", "scipy", "pandas", "scikit-learn", "numba")}


def versions() -> dict[str, str]:
    return _installed() | {"python": platform.python_version()}
