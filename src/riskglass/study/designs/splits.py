"""What every validation design is made of."""

from dataclasses import dataclass, replace

import numpy as np

from riskglass.data.cohort import Cohort
from riskglass.data.wording import quote, row_list
from riskglass.errors import PlanError
from riskglass.findings import Finding
from riskglass.stats.splitting import resample_patients
from riskglass.study.fitting.seeds import rng_for
from riskglass.study.groups import target_of
from riskglass.study.planning.plan import Validation

FINAL_MODEL = "The final model was then fitted on all rows by the same procedure."


@dataclass(frozen=True, eq=False)
class Split:
    name: str
    train: np.ndarray
    test: np.ndarray
    repeat: int = 0


@dataclass(frozen=True)
class Layout:
    label: str
    method: str
    splits: list[Split]
    findings: tuple[Finding, ...] = ()


def as_split(cohort: Cohort, validation: Validation) -> Cohort:
    """The cohort as the splitter is to see it: with a patient for each row, where the plan asks for that."""
    return replace(cohort, patients=np.arange(len(cohort))) if validation.split_rows else cohort


def resample(cohort: Cohort, seed: int, number: int) -> np.ndarray:
    """The rows of one bootstrap resample. A class that the draw missed gets one patient, so every refit knows it."""
    rng = rng_for(seed, "resample", number)
    rows = resample_patients(cohort.patients, rng)
    target = target_of(cohort)
    for code in np.flatnonzero(target.class_sizes):
        if not np.any(target.values[rows] == code):
            patient = rng.choice(cohort.patients[target.values == code])
            rows = np.concatenate([rows, np.flatnonzero(cohort.patients == patient)])
    return rows


def not_recorded(cohort: Cohort, column: str, rows: np.ndarray) -> PlanError:
    return PlanError(
        f"The validation splits by {quote(column)}, which is empty in {row_list(cohort.row_numbers[rows])}. "
        "Fill it in, or take those rows out of the file."
    )
