import numpy as np
import pytest

import riskglass as rg


def test_net_benefit_equals_dcurves(reference, reference_table):
    expected = reference("net_benefit")
    table, benefits = reference_table(expected["file"]), expected["net_benefit"]
    for name in ("p_full", "p_small", "p_overconfident", "p_tied"):
        curve = rg.stats.decision_curve(table.y, table[name], expected["thresholds"])
        assert curve.net_benefit == pytest.approx(benefits[name], abs=1e-9)
        assert curve.treat_all == pytest.approx(benefits["all"], abs=1e-9)


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_the_curve_and_its_band_equal_each_threshold_taken_alone(simulate, prevalence):
    y, risk, patients = simulate(0, 80, 3)
    repeats, thresholds = np.array([risk, risk.round(1)]), [0.5, 0.1, 0.3]
    weights = prevalence and rg.stats.prevalence_weights(y, prevalence)
    curve = rg.stats.decision_curve(y, repeats, thresholds, patients=patients, weights=weights)
    alone = [rg.stats.net_benefit(y, repeats, t, patients=patients, weights=weights) for t in thresholds]
    assert curve.net_benefit == pytest.approx([point.estimate for point in alone])
    assert curve.low == pytest.approx([point.low for point in alone])
    assert curve.net_benefit == pytest.approx(rg.stats.decision_curves(y, repeats, thresholds, weights=weights).mean(0))


def test_a_threshold_in_percent_is_refused():
    with pytest.raises(rg.DataError, match="20%"):
        rg.stats.decision_curve([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4], [20])
