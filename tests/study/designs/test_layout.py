import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskglass.data.reading import read_cohort
from riskglass.errors import PlanError
from riskglass.study.designs.layout import lay_out
from riskglass.study.designs.splits import resample
from riskglass.study.planning.plan import Plan
from tests.study.simulated import cohort_of, cohort_with_a_class_of_one, simulated_table

DESIGNS = [
    {"repeats": 2},
    {"design": "hold-out", "test_share": 0.3},
    {"design": "hold-out", "column": "site", "test_values": ["north "]},
    {"design": "bootstrap", "refits": 20},
    {"design": "time", "column": "seen", "test_share": 0.4},
    {"design": "site", "column": "site"},
]


def wandering_cohort(seed=0):
    """Patients who come back in other years and to other sites."""
    table, rng = simulated_table(120, rows_each=3, seed=seed), np.random.default_rng(seed)
    table["site"] = np.where(rng.random(len(table)) < 0.1, "West", table["site"])
    table["seen"] = pd.Timestamp("2018-01-01") + pd.to_timedelta(rng.integers(0, 2000, len(table)), "D")
    return cohort_of(table.sample(frac=0.9, random_state=seed), set_aside=["site", "seen"])


def split(cohort, seed=0, **validation):
    return lay_out(cohort, Plan(validation=validation).validation, seed)


@pytest.mark.parametrize("validation", DESIGNS, ids=str)
@settings(max_examples=8)
@given(seed=st.integers(0, 1000))
def test_no_patient_is_on_both_sides_of_any_split(validation, seed):
    cohort = wandering_cohort(seed)
    design, splits, _ = split(cohort, seed, **validation)
    patients = cohort.column("patient").to_numpy()
    assert splits
    assert not design.optimistic
    for part in splits:
        assert set(patients[part.train]).isdisjoint(patients[part.test])
    for repeat in {part.repeat for part in splits}:
        tested = np.concatenate([part.test for part in splits if part.repeat == repeat])
        assert len(tested) == len(set(tested)) == design.tested.rows


def test_telemonitoring_patients_stay_whole_in_every_fold(shared):
    path = shared / "data/parkinsons_telemonitoring/parkinsons_updrs.data"
    cohort = read_cohort(path, "total_UPDRS", patient="subject#", exclude=["motor_UPDRS"])
    subjects = pd.read_csv(path)["subject#"].to_numpy()
    design, splits, _ = split(cohort, repeats=5)
    assert (len(splits), design.tested.rows, design.tested.patients) == (25, 5875, 42)
    assert all(set(subjects[part.train]).isdisjoint(subjects[part.test]) for part in splits)


def test_a_row_wise_split_is_labelled_optimistic_unless_rows_are_patients():
    design, _, findings = split(wandering_cohort(), split_rows=True)
    assert design.optimistic
    assert design.label == "5-fold cross-validation by row (optimistic)"
    assert [(finding.code, finding.severity) for finding in findings] == [("row-wise-split", "warning")]
    assert not split(cohort_of(simulated_table()), split_rows=True)[0].optimistic


@pytest.mark.parametrize("share", [0.15, 0.3, 0.6])
def test_a_hold_out_takes_its_share_of_each_class(share):
    cohort = cohort_of(simulated_table(200))
    (part,) = split(cohort, design="hold-out", test_share=share)[1]
    assert np.abs(np.bincount(cohort.outcome[part.test]) - share * np.bincount(cohort.outcome)).max() <= 1


def test_a_split_by_time_never_learns_from_the_future():
    cohort = wandering_cohort()
    _, (part,), findings = split(cohort, design="time", column="seen", test_from="2019-06-01")
    seen = cohort.column("seen")
    assert seen[part.train].max() < pd.Timestamp("2019-06-01") <= seen[part.test].min()
    assert [finding.code for finding in findings] == ["patients-kept-apart"]


def test_a_site_of_few_patients_is_not_named():
    table = simulated_table()
    table.loc[:2, "site"] = "Dr Okafor's surgery"
    design = split(cohort_of(table, set_aside=["site"]), design="site", column="site")[0]
    assert design.splits == ("North", "South", "West", "(rare levels)")


def test_a_site_that_holds_every_event_is_not_tested_by_a_model_that_saw_none():
    table = simulated_table()
    table["disease"] *= table["site"] == "North"
    with pytest.raises(PlanError, match="fewer than 5 patients with the event"):
        split(cohort_of(table, set_aside=["site"]), design="site", column="site")


@pytest.mark.parametrize(
    ("validation", "message"),
    [
        ({"design": "time", "column": "site"}, "dates or numbers"),
        ({"design": "time", "column": "seen", "test_from": "June"}, "2021-06-30"),
        ({"design": "time", "column": "seen", "test_from": "2040-01-01"}, "cannot be estimated"),
        ({"design": "time", "column": "seen", "test_from": "1990-01-01"}, "cannot be estimated"),
        ({"design": "hold-out", "column": "site", "test_values": ["East"]}, "'North', 'South' and 'West'"),
        ({"design": "hold-out", "test_share": 0.01}, "fewer than 5"),
        ({"design": "site", "column": "patient"}, "two sites"),
    ],
)
def test_a_split_that_the_cohort_cannot_support_is_refused(validation, message):
    with pytest.raises(PlanError, match=message):
        split(wandering_cohort(), **validation)


def test_every_resample_has_every_class():
    cohort = cohort_with_a_class_of_one()
    assert all(len(set(cohort.outcome[resample(cohort, 0, number)])) == 4 for number in range(30))
