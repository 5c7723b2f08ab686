"""A time to an event is never taken for another kind of outcome without a question."""

import numpy as np
import pandas as pd
import pytest

import riskglass as rg
from tests.data.tables import said
from tests.simulated_follow_up import simulate


@pytest.fixture
def table():
    X, y, _ = simulate(400)
    return X.assign(time=y.time.round(2), status=y.status)


def asked(table, outcome, **settings):
    with pytest.raises(rg.DataError) as raised:
        rg.read_cohort(table, outcome, **settings)
    (question,) = raised.value.questions
    return question


def answered(table, outcome, answer, **settings):
    return rg.read_cohort(table, settings=rg.ReadSettings(outcome=outcome, **settings).answered([answer]))


@pytest.mark.parametrize(("outcome", "code"), [("status", "possible-follow-up"), ("time", "possible-censoring")])
def test_the_likeliest_answer_models_the_time(table, outcome, code):
    question = asked(table, outcome)
    assert (question.code, question.likeliest.text) == (code, "Model the time to the event")
    cohort = rg.read_cohort(table, outcome, accept_likeliest=True)
    np.testing.assert_array_equal(cohort.outcome["time"], table.time)
    np.testing.assert_array_equal(cohort.outcome["status"], table.status)
    assert cohort.names == ["age", "marker", "noise", "treated"]


@pytest.mark.parametrize(
    ("outcome", "task", "code"), [("status", "binary", "follow-up-time"), ("time", "continuous", "censoring-ignored")]
)
def test_a_task_that_the_plan_states_stays_with_a_warning(table, outcome, task, code):
    cohort = rg.read_cohort(table, outcome, task=task, accept_likeliest=True)
    assert cohort.schema.outcome.task == task
    assert said(cohort, code)
    answers = asked(table, outcome, task=task).answers
    tasks = [answered(table, outcome, answer, task=task).schema.outcome.task for answer in answers]
    assert tasks == [task, task, "time-to-event"]


def test_of_two_times_one_is_modelled_and_the_other_left_out(table):
    table["time_to_relapse"] = (table.time * np.linspace(0.8, 1, len(table))).round(2)
    cohorts = [answered(table, "status", answer) for answer in asked(table, "status").answers[:2]]
    assert [cohort.schema.outcome.time for cohort in cohorts] == ["time", "time_to_relapse"]
    assert all(cohort.names == ["age", "marker", "noise", "treated"] for cohort in cohorts)


def test_two_dates_are_asked_about_and_a_birth_is_no_start(table):
    days = (table.pop("time") * 365).round()
    entry = pd.Timestamp("2001-01-01") + pd.to_timedelta(np.arange(len(table)), "D")
    born = entry - pd.to_timedelta((365 * (60 + 8 * table.pop("age"))).round(), "D")
    table = table.assign(born=born, d1=entry, d2=entry + pd.to_timedelta(days, "D"))
    timed, left_out = (answered(table, "status", answer) for answer in asked(table, "status").answers)
    np.testing.assert_array_equal(timed.outcome["time"], days)
    assert "'d2'" in said(left_out, "follow-up-time")
    assert rg.read_cohort(table.drop(columns="d2"), "status").schema.outcome.task == "binary"


@pytest.mark.parametrize(
    ("choice", "reason"),
    [
        ({"contrasts": [{"other": "0", "event": "1"}]}, "do not apply"),
        ({"prevalence": 0.1}, "needs a binary outcome"),
        *(({"models": [name]}, "this outcome is time-to-event") for name in ("rules", "svm", "bayes", "forest", "c50")),
    ],
)
def test_what_does_not_apply_says_so(table, choice, reason):
    with pytest.raises(rg.RiskglassError, match=reason):
        rg.run_study(rg.read_cohort(table, "status", time="time"), rg.Plan(**choice), n_jobs=1)


def test_a_measurement_beside_a_status_is_no_question(table):
    assert "status" in rg.read_cohort(table.drop(columns="time").assign(age=60 + table.age), "age").names


@pytest.mark.parametrize("start", ["tstart", "von"])
@pytest.mark.parametrize("excluded", [False, True])
def test_start_stop_rows_are_refused_by_name(table, start, excluded):
    table = table.assign(id=np.arange(len(table)), time=table.time + 1)
    first = table.assign(time=(table.time / 2).round(2), status=0)
    rows = pd.concat([first.assign(**{start: 0.0}), table.assign(**{start: first.time})]).sort_values("id")
    with pytest.raises(rg.DataError, match=f"has start-stop rows.*'{start}'"):
        rg.read_cohort(rows, "status", time="time", patient="id", exclude=[start] if excluded else [])


def test_late_entry_is_refused_and_an_age_at_entry_is_not(table):
    ages = table.rename(columns={"age": "age_entry"}).assign(age_entry=lambda t: (60 + 5 * t.age_entry).round())
    assert "age_entry" in rg.read_cohort(ages.assign(time=100 + 365 * ages.time), "status", time="time").names
    with pytest.raises(rg.DataError, match=r"'age_entry' seems.*late entry"):
        rg.read_cohort(ages.assign(age_exit=ages.age_entry + ages.pop("time")), "status", time="age_exit")
