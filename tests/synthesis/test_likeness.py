import numpy as np
import pytest
from scipy.stats import ks_2samp, spearmanr

from riskglass.data.schema import Variable
from riskglass.synthesis.likeness import correlation_gap, distance

NUMBER = Variable(name="x", kind="numeric")


def test_the_distance_is_kolmogorov_and_smirnovs_or_the_total_variation():
    first, second = np.random.default_rng(0).poisson([[4], [5]], (2, 200)).astype(float)
    assert distance(NUMBER, np.append(first, np.nan), second) == pytest.approx(ks_2samp(first, second).statistic)
    ward = Variable(name="ward", kind="nominal", levels=tuple("abcd"))
    assert distance(ward, np.array([0.0, 2]), np.array([1.0, 3])) == 1


def test_the_correlation_gap_is_that_of_spearmans():
    first, second = np.random.default_rng(0).normal(size=(2, 100, 3))
    expected = np.abs(spearmanr(first).statistic - spearmanr(second).statistic)[np.triu_indices(3, 1)].mean()
    assert correlation_gap((NUMBER,) * 3, first, second) == pytest.approx(expected)
