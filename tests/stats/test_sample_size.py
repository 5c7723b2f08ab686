import pytest

import riskglass as rg

ARGUMENTS = {"csrsquared": "cox_snell_r2", "nagrsquared": "nagelkerke_r2", "cstatistic": "auc"}


def test_binary_sample_sizes_equal_pmsampsize(reference):
    for case in reference("sample_size")["binary"]:
        result = rg.stats.binary_sample_size(
            **{ARGUMENTS.get(key, key): value for key, value in case["inputs"].items()}
        )
        # pmsampsize rounds or simulates an R² that it was not given.
        tolerance = 0 if "csrsquared" in case["inputs"] else 0.01
        found = [result.n, *result.by_criterion.values()]
        assert found == pytest.approx([case["n"], *case["n_by_criterion"]], rel=tolerance)
        assert result.max_r2 == pytest.approx(case["max_r2"])


def test_continuous_sample_sizes_equal_pmsampsize(reference):
    for case in reference("sample_size")["continuous"]:
        given = case["inputs"]
        result = rg.stats.continuous_sample_size(
            given["parameters"], given["rsquared"], given["intercept"], given["sd"]
        )
        assert [result.n, *result.by_criterion.values()] == [case["n"], *case["n_by_criterion"]]


def test_a_centred_outcome_has_no_criterion_for_its_mean():
    assert len(rg.stats.continuous_sample_size(5, 0.3, 1e-17, 1).by_criterion) == 3


@pytest.mark.parametrize("given", [{"cox_snell_r2": 0.7}, {"auc": 0.4}, {"auc": 0.8, "nagelkerke_r2": 0.2}])
def test_an_impossible_expectation_is_refused(given):
    with pytest.raises(rg.DataError, match="Give"):
        rg.stats.binary_sample_size(5, 0.1, **given)
