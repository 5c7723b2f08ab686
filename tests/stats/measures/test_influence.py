"""Simulations of how often the 95% intervals hold the truth, which a very large sample stands in for."""

import numpy as np
import pytest
from scipy.special import softmax

import riskglass as rg

N_SAMPLES = 400  # so a coverage has a standard error of about 0.012


@pytest.mark.parametrize(("rows_each", "prevalence"), [(1, None), (4, None), (2, 0.1), (1, 0.02)])
def test_binary_intervals_cover_the_truth(simulate, rows_each, prevalence):
    def measure(seed, n_patients):
        y, risk, patients = simulate(seed, n_patients, rows_each)
        weights = prevalence and rg.stats.prevalence_weights(y, prevalence)
        return rg.stats.performance("binary", y, risk, threshold=0.3, patients=patients, weights=weights)

    truth, samples = measure(N_SAMPLES, 200_000 // rows_each), [measure(seed, 200) for seed in range(N_SAMPLES)]
    for name in truth.keys() - {"auc_pr_chance"}:
        coverage = np.mean([sample[name].low <= truth[name].estimate <= sample[name].high for sample in samples])
        assert 0.89 <= coverage <= (1 if name in ("ici", "auc_pr") else 0.99), name


def test_a_subgroup_of_a_reweighted_cohort_keeps_the_error_of_its_own_prevalence(simulate):
    def observed_expected(seed, n_patients):
        y, risk, _ = simulate(seed, n_patients)
        weights, part = rg.stats.prevalence_weights(y, 0.2), slice(n_patients // 5)
        return rg.stats.calibration(y[part], risk[part], weights=weights[part]).observed_expected

    truth, samples = observed_expected(N_SAMPLES, 10**6).estimate, [observed_expected(seed, 500) for seed in range(200)]
    assert np.mean([sample.low <= truth <= sample.high for sample in samples]) >= 0.92


def test_the_calibration_band_covers_the_diagonal_with_repeated_patients(simulate):
    samples = (simulate(seed, 200, 4) for seed in range(N_SAMPLES))
    curves = [rg.stats.calibration_curve(y, risk, patients=patients) for y, risk, patients in samples]
    coverage = np.mean([(curve.low <= curve.predicted) & (curve.predicted <= curve.high) for curve in curves])
    assert 0.91 <= coverage <= 0.98


def test_continuous_intervals_cover_the_truth_with_repeated_patients():
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(100), 5)
    truth = {"rmse": 2**0.5, "mae": 2 / np.pi**0.5, "r2": 1 / 3, "calibration_intercept": 0, "calibration_slope": 1}
    samples = []
    for _ in range(N_SAMPLES):
        prediction = rng.normal(size=100)[patients]
        y = prediction + rng.normal(size=100)[patients] + rng.normal(size=500)
        samples.append(rg.stats.performance("continuous", y, prediction, patients=patients))
    for name, value in truth.items():
        assert 0.89 <= np.mean([sample[name].low <= value <= sample[name].high for sample in samples]) <= 0.99, name


def test_multiclass_intervals_cover_the_truth_with_repeated_patients():
    def measure(seed, n_patients):
        rng, patients = np.random.default_rng(seed), np.repeat(np.arange(n_patients), 3)
        risks = softmax(rng.normal([0, 0, -1], size=(n_patients, 3))[patients] + rng.normal(size=(len(patients), 3)), 1)
        y = (rng.random((n_patients, 1))[patients] > risks.cumsum(axis=1)).sum(axis=1)
        return rg.stats.performance("multiclass", y, risks, patients=patients)

    truth, samples = measure(N_SAMPLES, 100_000), [measure(seed, 150) for seed in range(N_SAMPLES)]
    for name, value in truth.items():
        coverage = np.mean([sample[name].low <= value.estimate <= sample[name].high for sample in samples])
        assert 0.91 <= coverage <= 0.99, name
