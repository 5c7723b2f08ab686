"""The fields that say whose each row is, and which visit it records."""

import numpy as np
import pandas as pd

from riskglass.data.settings import ReadSettings
from tests.web.made import make_study, simulated_table, small_plan


def chosen(me, study, **fields):
    """The settings after the form is sent with these fields, and then once more as it stands."""
    for changes in (fields, {}):
        assert not me.send("choose", study, **changes).context["form"].errors
    study.refresh_from_db()
    return study.load_plan().data


def n_groups(study):
    return len(np.unique(study.cohort().patients))


def twice_each(n_patients=100):
    return simulated_table(n_patients).loc[np.repeat(range(n_patients), 2)].reset_index(drop=True)


def test_a_patient_is_given_by_several_columns(me):
    table = twice_each().assign(patient_id=np.arange(200) // 2 % 50, centre=["north"] * 100 + ["south"] * 100)
    study = make_study(me.user, table=table)
    chosen(me, study, patient="patient_id")
    assert chosen(me, study, patient_within=["centre", ""]).patient == ("centre", "patient_id")
    assert n_groups(study) == 100
    assert chosen(me, study, patient_confirmed=True).patient_confirmed
    assert chosen(me, study, patient="") == ReadSettings(outcome="relapse")


def test_rows_without_a_patient_column_are_grouped_by_their_order(me):
    table = twice_each().drop(columns="patient_id").assign(eye=["R", "L"] * 100, tilt=np.arange(200) * 37 % 101 / 7)
    study = make_study(me.user, table=table)
    assert chosen(me, study, patient_cycle="eye").patient_cycle == "eye"
    assert n_groups(study) == 100
    assert chosen(me, study, patient_cycle="", patient_runs=["age", "sex"]).patient_runs == ("age", "sex")
    assert chosen(me, study, patient="(none)") == ReadSettings(outcome="relapse", independent_rows=True)


def test_matched_sets_stay_together(me):
    study = make_study(me.user, table=simulated_table().assign(pair=np.arange(200) // 2))
    assert chosen(me, study, matched_sets="pair").matched_sets == "pair"
    assert n_groups(study) == 100


def test_the_predictors_come_from_one_visit_and_the_outcome_from_another(me):
    first = simulated_table()
    visits = [first.assign(visit="baseline", relapse=None), first.assign(visit="month 12", age=first["age"] + 1)]
    study = make_study(me.user, table=pd.concat(visits), plan=small_plan())
    chosen(me, study, visit="visit")
    assert {"baseline", "month 12"} < dict(
        me.get("choose", study).context["form"].fields["outcome_visit"].choices
    ).keys()
    chosen(me, study, predictor_visit="baseline", outcome_visit="month 12")
    cohort = study.cohort()
    np.testing.assert_equal(cohort.matrix[:, cohort.names.index("age")], first["age"].to_numpy())
    assert chosen(me, study, visit="") == ReadSettings(outcome="relapse")
