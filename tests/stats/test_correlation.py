import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from riskglass.stats.correlation import uncorrelated


@given(st.integers(0, 999), st.floats(0.3, 0.95), st.floats(0, 0.6))
def test_the_filter_equals_a_loop_over_pandas_pairwise_correlations(seed, limit, gaps):
    rng = np.random.default_rng(seed)
    matrix = rng.normal(size=(50, 2)) @ rng.normal(size=(2, 8)) + 0.3 * rng.normal(size=(50, 8)) + 1000
    matrix[:, 2], matrix[:, 5] = 0.1, 0.7
    matrix[rng.random(matrix.shape) < gaps] = np.nan
    correlations, kept = pd.DataFrame(matrix).corr(min_periods=10).abs().to_numpy(), []
    for column in range(8):
        if not (correlations[column, kept] > limit).any():
            kept.append(column)
    assert np.flatnonzero(uncorrelated(matrix, limit)).tolist() == kept
