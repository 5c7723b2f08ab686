import numpy as np
import pytest
import statsmodels.api as sm

import riskglass as rg


def test_optimism_and_instability_equal_rms(reference, reference_table):
    case = reference("optimism_instability")
    table = reference_table(case["file"]).query("split == 'train'")
    X, y = sm.add_constant(table[case["predictors"]].to_numpy()), table.y.to_numpy()
    resamples = reference_table(case["resamples"]).to_numpy().T
    risk, *refitted = (sm.Logit(y[rows], X[rows]).fit(disp=0).predict(X) for rows in [np.arange(len(y)), *resamples])
    own = [rg.stats.point_measures("binary", y[rows], p[rows]) for rows, p in zip(resamples, refitted, strict=True)]
    original = [rg.stats.point_measures("binary", y, p) for p in refitted]
    for key, name in {"auc": "auc", "brier": "brier", "slope": "calibration_slope"}.items():
        apparent = rg.stats.point_measures("binary", y, risk)[name]
        result = rg.stats.optimism(apparent, [m[name] for m in own], [m[name] for m in original])
        expected = [case["optimism"][key], case["corrected"][key]]
        assert [result.optimism, result.corrected.estimate] == pytest.approx(expected, abs=1e-5)
    expected = case["instability"]
    found = rg.stats.instability(risk, refitted, threshold=expected["threshold"])
    assert found.mean_mape == pytest.approx(expected["mean_mape"], abs=1e-5)
    assert found.mape[:10] == pytest.approx(expected["mape_first_10_rows"], abs=1e-5)
    assert found.mean_classification == pytest.approx(expected["mean_classification_instability"], abs=1e-5)


def test_a_measure_undefined_in_most_resamples_is_not_corrected():
    assert rg.stats.optimism(0.9, [1, np.nan, np.nan], [0.8, 0.8, 0.8]).corrected.estimate is None
    assert rg.stats.optimism(0.9, [1, 1, np.nan], [0.8, 0.8, 0.8]).corrected.estimate == pytest.approx(0.7)


def test_several_classes_are_unstable_when_the_likeliest_changes():
    found = rg.stats.instability([[0.5, 0.3, 0.2]], [[[0.6, 0.2, 0.2]], [[0.3, 0.5, 0.2]]])
    assert (found.mean_classification, found.mean_mape) == (0.5, pytest.approx(0.1))
