"""Simulated cohorts for the tests of studies and commands."""

import numpy as np
import pandas as pd
from scipy.special import expit

from riskglass.data.reading import read_cohort
from riskglass.study.planning.plan import Plan
from riskglass.study.run import run_study

OUTCOMES = ("disease", "stage", "volume")


def simulated_table(n_patients=150, rows_each=1, seed=0, outcome="disease"):
    rng = np.random.default_rng(seed)
    marker, other = rng.standard_normal((2, n_patients))
    truth = 1.5 * marker + 0.7 * other
    outcomes = {
        "disease": (rng.random(n_patients) < expit(truth - 0.3)).astype(int),
        "stage": np.array(["control", "mild", "severe"])[np.digitize(truth + rng.logistic(size=n_patients), [-1, 1])],
        "volume": np.round(50 + 5 * truth + 4 * rng.standard_normal(n_patients), 3),
    }
    patients = pd.DataFrame(
        {
            "patient": [f"MRN-{7301 + 13 * number}" for number in rng.permutation(n_patients)],
            "marker": marker,
            "other": other,
            "age": rng.integers(40, 85, n_patients),
            "sex": rng.choice(["F", "M"], n_patients),
            "site": rng.choice(["North", "South", "West"], n_patients),
            outcome: outcomes[outcome],
        }
    )
    table = patients.loc[patients.index.repeat(rows_each)].reset_index(drop=True)
    table[["marker", "other"]] = (table[["marker", "other"]] + rng.normal(0, 0.2, (len(table), 2))).round(6)
    return table


def cohort_of(table, **settings):
    return read_cohort(table, next(name for name in OUTCOMES if name in table), patient="patient", **settings)


def cohort_with_a_class_of_one():
    """The reader refuses so rare a class, but a subset or a training fold can have one."""
    table = simulated_table(outcome="stage")
    table.loc[:9, "stage"] = "fatal"
    return cohort_of(table).subset(table.index >= 9)


def small_plan(validation=(), **choices):
    """The regression alone, once and without refits, unless a test says otherwise."""
    return Plan(**{"models": ["regression"], **choices}, validation={"repeats": 1, "refits": 0, **dict(validation)})


def study_of(table, validation=(), **choices):
    plan = small_plan(validation, **choices)
    return run_study(cohort_of(table, settings=plan.read_settings), plan, n_jobs=1)


def codes(study):
    return [finding.code for finding in study.findings]
