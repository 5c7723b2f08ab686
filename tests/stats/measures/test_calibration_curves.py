import numpy as np
import pytest
from statsmodels.nonparametric.smoothers_lowess import lowess

import riskglass as rg


@pytest.mark.parametrize(("n_rows", "tolerance"), [(300, 1e-7), (20_000, 5e-4)])  # many rows are pooled
def test_the_curve_equals_statsmodels(simulate, n_rows, tolerance):
    y, risk, _ = simulate(0, n_rows)
    curve = rg.stats.calibration_curve(y, risk)
    expected = lowess(y, risk, frac=2 / 3, it=0, xvals=curve.predicted)
    assert curve.observed == pytest.approx(expected.clip(0, 1), abs=tolerance)
    assert np.all((curve.low <= curve.observed) & (curve.observed <= curve.high))


def test_a_straight_line_is_left_alone_in_any_units():
    prediction = np.random.default_rng(0).normal(5e6, 1e6, 200)
    curve = rg.stats.calibration_curve(7 + 2 * prediction, prediction, task="continuous")
    assert curve.observed == pytest.approx(7 + 2 * curve.predicted)


def test_one_risk_for_everyone_gives_one_point():
    curve = rg.stats.calibration_curve(np.arange(50) < 10, np.full(50, 0.3))
    assert (curve.predicted, curve.observed) == (pytest.approx([0.3]), pytest.approx([0.2]))


def test_repeats_give_the_mean_of_their_curves(simulate):
    y, risk, _ = simulate(0)
    curve = rg.stats.calibration_curve(y, [risk, risk**1.2])
    each = rg.stats.calibration_curves(y, [risk, risk**1.2], curve.predicted)
    assert curve.observed[5:-5] == pytest.approx(each.mean(axis=0)[5:-5])
