import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

import riskglass as rg


def test_auc_and_its_interval_equal_proc(reference, reference_table):
    for case in reference("auc_delong")["single"]:
        table = reference_table(case["file"])
        for level, key in ((0.95, "ci95"), (0.9, "ci90")):
            result = rg.stats.auc(table.y, table[case["score"]], level=level)
            found = [result.estimate, result.se**2, result.low, result.high]
            assert found == pytest.approx([case["auc"], case["variance"], *case[key]], abs=1e-8)


def test_auc_of_fellow_eyes_has_obuchowskis_error(reference, reference_table):
    expected = reference("auc_clustered")
    table = reference_table(expected["file"])
    for case in expected["single"]:
        result = rg.stats.auc(table.y, table[case["score"]], patients=table.cluster)
        assert [result.estimate, result.se] == pytest.approx([case["auc"], case["se_clustered"]], abs=1e-8)


@given(st.integers(0, 10**6), st.integers(0, 3))
def test_weighted_areas_with_ties_equal_scikit_learns(simulate, seed, decimals):
    y, risk, _ = simulate(seed, 80)
    score, weights = risk.round(decimals), np.random.default_rng(seed).integers(0, 4, 80)
    area = metrics.roc_auc_score(y, score, sample_weight=weights)
    precision = metrics.average_precision_score(y, score, sample_weight=weights)
    assert rg.stats.auc(y, score, weights=weights).estimate == pytest.approx(area)
    assert rg.stats.average_precision(y, score, weights=weights).estimate == pytest.approx(precision)


def test_a_backward_score_is_not_flipped():
    assert rg.stats.auc([0, 0, 1, 1], [0.9, 0.6, 0.65, 0.2]).estimate == 0.25


@pytest.mark.parametrize("logit", [False, True])
def test_a_perfect_auc_has_no_interval(logit):
    result = rg.stats.auc(np.arange(70) >= 21, np.arange(70), logit=logit)
    assert (result.estimate, result.low, result.high) == (1, None, None)
    assert "No interval" in result.note


def test_repeats_average_the_auc_and_not_the_predictions(simulate):
    y, risk, _ = simulate(0)
    repeats = risk + np.random.default_rng(0).normal(0, 0.5, (10, len(y)))
    estimate = rg.stats.auc(y, repeats).estimate
    assert estimate == pytest.approx(np.mean([metrics.roc_auc_score(y, repeat) for repeat in repeats]))
    assert estimate < metrics.roc_auc_score(y, repeats.mean(axis=0)) - 0.05


def test_the_curves_enclose_their_areas(simulate):
    y, risk, _ = simulate(1)
    repeats, weights = np.array([risk, risk.round(1)]), rg.stats.prevalence_weights(y, 0.1)
    roc = rg.stats.roc_curve(y, repeats, weights=weights, n_points=5001)
    curve = rg.stats.precision_recall_curve(y, repeats, weights=weights, n_points=5001)
    area = np.trapezoid(roc.sensitivity, roc.false_positive_rate)
    assert area == pytest.approx(rg.stats.auc(y, repeats).estimate, abs=1e-3)
    precision = rg.stats.average_precision(y, repeats, weights=weights).estimate
    assert curve.precision.mean() == pytest.approx(precision, abs=1e-3)
    assert curve.chance == pytest.approx(0.1)
