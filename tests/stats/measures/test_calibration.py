from dataclasses import astuple

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit

import riskglass as rg


def test_calibration_equals_r(reference, reference_table):
    for case in reference("calibration")["cases"]:
        table = reference_table(case["file"])
        result = rg.stats.calibration(table.y, table[case["score"]])
        same_name = ("slope", "joint_intercept", "brier", "scaled_brier", "log_loss")
        expected = {"intercept": case["citl"], **case["lowess_exact"], **{name: case[name] for name in same_name}}
        expected["observed_expected"] = case["oe_ratio"]
        assert {name: getattr(result, name).estimate for name in expected} == pytest.approx(expected, abs=1e-6)
        assert [result.intercept.se, result.slope.se] == pytest.approx([case["citl_se"], case["slope_se"]], abs=1e-6)


def test_the_slopes_error_with_repeated_patients_lies_between_the_sandwichs_and_the_jackknifes(simulate):
    y, risk, patients = simulate(0, 60, 3)
    design = sm.add_constant(logit(risk))
    slopes = [sm.Logit(y[patients != out], design[patients != out]).fit(disp=0).params[1] for out in range(60)]
    se = rg.stats.calibration(y, risk, patients=patients).slope.se
    sandwich = sm.Logit(y, design).fit(disp=0, cov_type="cluster", cov_kwds={"groups": patients}).bse[1]
    assert sandwich < se < np.std(slopes) * 59**0.5  # known to run low and high in small samples


@given(st.integers(0, 10**6), st.floats(0.05, 6), st.floats(-8, 8))
def test_a_distorted_risk_has_the_slope_that_undoes_the_distortion(simulate, seed, stretch, shift):
    y, risk, _ = simulate(seed)
    risk = risk.clip(0.1, 0.9)
    distorted = expit(stretch * logit(risk) + shift)
    result = rg.stats.calibration(y, distorted)
    assert result.slope.estimate * stretch == pytest.approx(rg.stats.calibration(y, risk).slope.estimate, rel=1e-5)
    assert expit(logit(distorted) + result.intercept.estimate).mean() == pytest.approx(y.mean())


def test_risks_of_exactly_0_and_1_stay_finite():
    y = np.repeat([0, 1, 0, 1], [30, 5, 4, 20])
    result = rg.stats.calibration(y, np.repeat([0.0, 1.0], [35, 24]))
    assert np.isfinite([estimate[0] for estimate in astuple(result)]).all()
    assert result.brier.estimate == pytest.approx(9 / 59)


@pytest.mark.parametrize(("risk", "reason"), [(np.linspace(0.1, 0.9, 20), "separate"), (np.full(20, 0.4), "same risk")])
def test_a_slope_that_does_not_exist_has_no_number(risk, reason):
    result = rg.stats.calibration(np.arange(20) >= 10, risk)
    assert result.slope.estimate is None
    assert reason in result.slope.note
    assert result.intercept.estimate is not None
