"""Monitoring known patients: earlier visits predict later ones, beside carrying the last score forward."""

import numpy as np
import pandas as pd

from riskglass.data.cohort import Cohort
from riskglass.study.designs.splits import Split
from riskglass.study.evaluation.existing_score import against_values
from riskglass.study.evaluation.measuring import HeldOutSample
from riskglass.study.groups import people
from riskglass.study.planning.plan import Validation
from riskglass.study.results import CARRIED_FORWARD, Comparison, GroupPerformance


def against_last_score(
    models: dict[str, HeldOutSample], validation: Validation, splits: list[Split]
) -> tuple[GroupPerformance | None, list[Comparison]]:
    """Nothing, unless the design is for monitoring."""
    if validation.design != "monitoring":
        return None, []
    cohort = next(iter(models.values())).cohort
    return against_values(models, CARRIED_FORWARD, last_scores(cohort, str(validation.column), splits[0].train))


def last_scores(cohort: Cohort, time: str, train: np.ndarray) -> np.ndarray:
    """For every row, its patient's mean outcome at their last visit among `train`, or NaN."""
    visits = pd.DataFrame({"patient": people(cohort), "time": cohort.column(time), "y": cohort.outcome}).iloc[train]
    last = visits[visits["time"] == visits.groupby("patient")["time"].transform("max")]
    return last.groupby("patient")["y"].mean().reindex(people(cohort)).to_numpy(float)
