import pytest
from scipy import stats

import riskglass as rg


def test_paired_aucs_equal_proc(reference, reference_table):
    for case in reference("auc_delong")["paired"]:
        table = reference_table(case["file"])
        result = rg.stats.compare(table.y, table[case["score_a"]], table[case["score_b"]])
        expected = [case["difference"], case["z"], case["p"], *case["difference_ci95"]]
        assert [result.estimate, result.statistic, result.p, result.low, result.high] == pytest.approx(
            expected, abs=1e-8
        )


def test_paired_aucs_of_fellow_eyes_follow_obuchowski(reference, reference_table):
    table, case = reference_table("data/retinopathy.csv"), reference("auc_clustered")["paired"]
    result = rg.stats.compare(table.y, table[case["score_a"]], table[case["score_b"]], patients=table.cluster)
    assert [result.se, result.statistic, result.p] == pytest.approx(
        [case["se_difference"], case["z"], case["p"]], abs=1e-8
    )


def test_the_corrected_t_equals_r(reference, reference_table):
    case = reference("corrected_t")
    table = reference_table(case["file"])
    result = rg.stats.corrected_t(table.auc_logistic - table.auc_tree, case["test_train_ratio"])
    expected = [case["se"], case["t"], case["p"], *case["ci95"]]
    assert [result.se, result.statistic, result.p, result.low, result.high] == pytest.approx(expected, abs=1e-8)


def test_brier_scores_are_compared_by_a_paired_t_test_of_patients(simulate):
    y, risk, patients = simulate(0, 60, 3)
    first, second = (((y - p) ** 2).reshape(60, 3).mean(axis=1) for p in (risk, risk**2))
    result = rg.stats.compare(y, risk, [risk**2] * 4, "brier", patients=patients)
    assert result.p == pytest.approx(stats.ttest_rel(first, second).pvalue)


def test_a_model_against_itself_has_no_p_value(simulate):
    y, risk, _ = simulate(0)
    result = rg.stats.compare(y, risk, risk)
    assert (result.estimate, result.p) == (0, None)


def test_an_unknown_measure_lists_the_known_ones():
    with pytest.raises(rg.DataError, match="rmse, mae"):
        rg.stats.compare([1, 2], [1, 2], [2, 1], "auc", task="continuous")
