import numpy as np
import pytest

import riskglass as rg

NAMES = ("sensitivity", "specificity", "ppv", "npv", "accuracy")


def check(result, case):
    assert result.confusion.tolist() == [[case["tn"], case["fp"]], [case["fn"], case["tp"]]]
    for name in NAMES:
        found, expected = getattr(result, name), case[name]
        wilson = [expected["estimate"], *expected["wilson95"]]
        assert [found.estimate, found.low, found.high] == pytest.approx(wilson, abs=1e-8)
        exact = rg.stats.proportion(expected["k"], expected["n"], method="exact")
        assert [exact.low, exact.high] == pytest.approx(expected["exact95"], abs=1e-8)


def test_measures_from_counts_equal_r(reference):
    for case in reference("proportions")["from_counts"]:
        counts = [case[cell] for cell in ("tn", "fp", "fn", "tp")]
        check(rg.stats.threshold_measures(np.repeat([0, 0, 1, 1], counts), np.repeat([0, 1, 0, 1], counts), 0.5), case)


def test_measures_from_scores_on_the_threshold_equal_r(reference, reference_table):
    for case in reference("proportions")["from_scores"]:
        table = reference_table(case["file"])
        check(rg.stats.threshold_measures(table.y, table[case["score"]], case["threshold"]), case)


def test_a_patient_found_ten_times_is_found_once():
    patients = np.repeat(np.arange(12), 10)
    result = rg.stats.threshold_measures(patients < 6, patients < 7, 0.5, patients=patients)
    assert result.sensitivity.low == pytest.approx(rg.stats.proportion(6, 6).low)


def test_predictive_values_at_a_prevalence_follow_bayes(simulate):
    y, risk, _ = simulate(0)
    result = rg.stats.threshold_measures(y, risk, 0.4, weights=rg.stats.prevalence_weights(y, 0.02))
    true, false = 0.02 * np.mean(risk[y == 1] >= 0.4), 0.98 * np.mean(risk[y == 0] >= 0.4)
    assert result.ppv.estimate == pytest.approx(true / (true + false))


def test_no_false_positive_among_few_controls_says_little_at_a_low_prevalence():
    y = np.arange(100) < 50
    ppv = rg.stats.threshold_measures(y, y, 0.5, weights=rg.stats.prevalence_weights(y, 0.01)).ppv
    assert ppv.estimate == 1
    assert ppv.low < 0.2


def test_with_nobody_positive_there_is_no_ppv(simulate):
    y, risk, _ = simulate(0)
    result = rg.stats.threshold_measures(y, risk, 1)
    assert (result.ppv.estimate, result.sensitivity.estimate) == (None, 0)
