"""From a plan file and the options to one plan."""

from pathlib import Path
from typing import Any

from riskglass.study.planning.plan import Plan


def choose_plan(
    path: Path | None,
    outcome: str | None = None,
    event: str | None = None,
    patient: str | None = None,
    exclude: list[str] | None = None,
    models: list[str] | None = None,
    seed: int | None = None,
    **reading: Any,
) -> Plan:
    """An option replaces the plan's choice, except that excluded columns add up."""
    plan = Plan.load(path) if path else Plan()
    data = plan.data
    if outcome is not None and data.outcome not in (None, outcome):
        # These described the other outcome.
        data = data.model_copy(
            update={
                "event": None,
                "task": None,
                "time": None,
                "start": None,
                "horizons": (),
                "competing": (),
                "censored": (),
            }
        )
    excluded = tuple(dict.fromkeys((*data.exclude, *(exclude or ()))))
    return plan.changed(
        data=data.updated(outcome=outcome, event=event, patient=patient, exclude=excluded, **reading),
        models=models or plan.models,
        seed=plan.seed if seed is None else seed,
    )
