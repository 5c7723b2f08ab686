import numpy as np
import pandas as pd
import pytest

import riskglass as rg
from riskglass.stats.survival.follow_up import FollowUp
from tests.simulated_follow_up import END, simulate

READING = {"time": "years", "event": "1", "competing": ["2"], "horizons": [3]}


@pytest.fixture(scope="module")
def table():
    X, y, _ = simulate(1500, competing=0.1)
    return X.assign(years=y.time.round(2), status=y.status)


def observed_risk(table, horizon):
    weights = np.ones(len(table)) / len(table)
    return FollowUp.until(horizon, table.status.to_numpy(), table.years.to_numpy(), weights).observed_risk()[0]


def test_a_stand_in_keeps_time_and_status_coherent(table):
    synthesis = rg.synthesize(table, "status", **READING)
    drawn = synthesis.table
    for horizon in (1, 3, 4.5):
        assert observed_risk(drawn, horizon) == pytest.approx(observed_risk(table, horizon), abs=0.02)
    assert drawn.years.between(0, END).all()
    assert (drawn.status[drawn.years == END] == 0).mean() > 0.95  # those who reach the study's end are censored
    assert synthesis.trials.performance.simulated > 0.6
    plan = rg.Plan(models=["regression"]).quick()
    study = rg.run_study(rg.read_cohort(drawn, "status", **READING), plan, n_jobs=1)
    assert study.analyses[0].primary.validated.metrics["auc"].estimate > 0.6


def test_two_dates_become_days_and_nobody_need_be_censored(table):
    events = table[table.status > 0]
    start = pd.Timestamp("2001-01-01") + pd.to_timedelta(np.arange(len(events)), "D")
    dated = events.drop(columns="years").assign(start=start, end=start + pd.to_timedelta(events.years * 365 // 1, "D"))
    drawn = rg.synthesize(dated, "status", time="end", start="start", competing=["2"], trials=False).table
    assert {"start", "end"}.isdisjoint(drawn.columns)
    assert drawn.follow_up_days.median() == pytest.approx(365 * events.years.median(), rel=0.1)
    assert drawn.status.value_counts().to_dict() == pytest.approx(events.status.value_counts().to_dict(), abs=2)
