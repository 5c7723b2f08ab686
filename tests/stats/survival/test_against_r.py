"""Every value that R's survival, riskRegression and pmsampsize gave for a time to an event."""

import numpy as np
import pandas as pd
import pytest

from riskglass import stats
from riskglass.stats.sample import make_sample
from riskglass.stats.survival.calibration import gaps

TASK = "time-to-event"
ESTIMATE, ERROR = {"abs": 1e-6}, {"rel": 0.02}
# The reference's own tolerance, as programs differ in their Fine and Gray weights at tied times.
COMPETING_CALIBRATION = {"rel": 0.01}


def outcome(table):
    return np.rec.fromarrays([table["status"], table["time"]], names="status,time")


@pytest.fixture(params=range(4), ids=["gbsg", "breast", "retinopathy", "mgus2"])
def case(request, reference, reference_table):
    expected = reference("time_to_event")["cases"][request.param]
    table = reference_table(expected["file"])
    return expected, table, outcome(table)


def test_the_measures_are_rs(case):
    expected, table, y = case
    found = stats.performance(TASK, y, table["risk_a"], horizon=expected["horizon"])
    found |= {"uno_c": found["concordance"], "harrell_c": found["harrell_concordance"]}
    sample = make_sample(TASK, y, table["risk_a"], horizon=expected["horizon"])
    found["e50"], found["e90"] = gaps(sample, 0.95)[1:3]
    for name in sorted(found.keys() & expected.keys()):
        is_loose = expected["competing"] and name in ("calibration_slope", "ici", "e50", "e90")
        tolerance = COMPETING_CALIBRATION if is_loose else ESTIMATE
        assert found[name].estimate == pytest.approx(expected[name], **tolerance), name
        if f"{name}_se" in expected:
            assert found[name].se == pytest.approx(expected[f"{name}_se"], **ERROR), name
    null = found["brier"].estimate / (1 - found["scaled_brier"].estimate)
    assert null == pytest.approx(expected["brier_null"], **ESTIMATE)


def test_net_benefit_is_rs(case):
    expected, table, y = case
    for threshold, benefit in zip(expected["thresholds"], expected["net_benefit"], strict=True):
        found = stats.performance(TASK, y, table["risk_a"], horizon=expected["horizon"], threshold=threshold)
        assert found["net_benefit"].estimate == pytest.approx(benefit, **ESTIMATE)


@pytest.mark.parametrize("measure", ["auc", "brier"])
def test_paired_differences_are_rs(case, measure):
    expected, table, y = case
    found = stats.compare(y, table["risk_b"], table["risk_a"], measure, task=TASK, horizon=expected["horizon"])
    assert found.estimate == pytest.approx(expected[f"{measure}_b_less_a"], **ESTIMATE)
    assert found.se == pytest.approx(expected[f"{measure}_b_less_a_se"], **ERROR)


def test_incidence_and_follow_up_are_rs(case):
    expected, _, y = case
    curve = stats.cumulative_incidence(y, [expected["horizon"]])
    assert curve.risk[0] == pytest.approx(expected["observed_risk"], **ESTIMATE)
    assert curve.se[0] == pytest.approx(expected["observed_risk_se"], **ERROR)
    assert stats.median_follow_up(y) == pytest.approx(expected["median_follow_up"], **ESTIMATE)


def test_two_eyes_of_a_patient_give_rs_error(reference, reference_table):
    expected = reference("time_to_event")["cases"][2]
    table = reference_table(expected["file"])
    found = stats.performance(TASK, outcome(table), table["risk_a"], horizon=36, patients=table["id"])
    assert found["harrell_concordance"].se == pytest.approx(expected["harrell_c_se_by_patient"], **ERROR)


@pytest.mark.parametrize("number", range(4))
def test_cox_regression_is_rs(reference, shared, number):
    expected = reference("time_to_event")["cox"][number]
    table = pd.read_csv(shared / "data/followup" / f"{expected['table']}.csv").dropna(subset=expected["variables"])
    x = pd.get_dummies(table[expected["variables"]], prefix_sep="")[expected["names"]].astype(float)
    fit = stats.fit_cox(x, outcome(table), cause=expected["cause"])
    assert len(table) == expected["rows"]
    assert fit.coefficients == pytest.approx(expected["coefficients"], **ESTIMATE)
    assert fit.se == pytest.approx(expected["se"], **ESTIMATE)
    assert [fit.null_log_likelihood, fit.log_likelihood] == pytest.approx(expected["log_likelihood"], **ESTIMATE)
    assert fit.baseline_hazard(expected["horizon"]) == pytest.approx(expected["baseline_hazard_at_zero"], **ESTIMATE)
    statistics = [test.chi_squared for test in fit.proportional_hazards()]
    assert statistics == pytest.approx(expected["proportional_hazards_chisq"], **ESTIMATE)
    if "se_by_patient" in expected:
        by_patient = stats.fit_cox(x, outcome(table), patients=table["id"])
        assert by_patient.se == pytest.approx(expected["se_by_patient"], **ESTIMATE)


def test_the_rotterdam_equation_is_rs(reference, shared):
    expected, table = (
        reference("time_to_event")["rotterdam_equation"],
        pd.read_csv(shared / "data/followup/rotterdam.csv"),
    )
    nodes = table["nodes"].clip(upper=19)
    bend = (nodes**3 - (nodes - 1).clip(lower=0) ** 3 * 9 / 8 + (nodes - 9).clip(lower=0) ** 3 / 8) / 81
    x = np.column_stack([table["size"] == "20-50", table["size"] == ">50", nodes, bend, table["grade"] == 3])
    censored = table.assign(status=table["status"].where(table["time"] <= 1826, 0), time=table["time"].clip(upper=1826))
    fit = stats.fit_cox(x, outcome(censored))
    assert fit.coefficients == pytest.approx(expected["coefficients"], **ESTIMATE)
    assert np.exp(-fit.baseline_hazard(1826)) == pytest.approx(expected["baseline_survival_at_1826"], **ESTIMATE)


def test_sample_sizes_are_pmsampsizes(reference):
    for given in reference("time_to_event")["sample_size"]:
        arguments = {name: value for name, value in given.items() if name != "patients"}
        assert stats.time_to_event_sample_size(**arguments).n == given["patients"]
