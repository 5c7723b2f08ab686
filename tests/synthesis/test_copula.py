import numpy as np
import pytest

from riskglass.synthesis.copula import held_out_variances, learn_mixers, normal_scores, principal_axes


@pytest.mark.parametrize("n_columns", [60, 400])
def test_held_out_variances_are_those_of_new_patients(n_columns):
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(5150, n_columns)) + rng.normal(size=(5150, 1))
    sample, new = rows[:150], rows[150:]
    axes = principal_axes(sample)[1]
    # The folds' axes come from four fifths of the sample, and the first variance has a standard error of 12%.
    expected = (new @ axes).var(axis=0)
    np.testing.assert_allclose(held_out_variances(sample, np.arange(150))[: len(expected)], expected, rtol=0.3)


@pytest.mark.parametrize("n_columns", [100, 400])
def test_new_rows_keep_a_common_factor_and_do_not_lean_towards_the_real_ones(n_columns):
    rng = np.random.default_rng(0)
    rows = normal_scores(rng.normal(size=(300, n_columns)) + rng.normal(size=(300, 1)))
    (mixers,) = learn_mixers(rows[:150], np.arange(150), [np.arange(150)])
    drawn = mixers.between(rng.normal(size=(2000, n_columns)))
    assert np.corrcoef(drawn.T).mean() == pytest.approx(0.5, abs=0.08)
    own = rows - rows.mean(axis=1, keepdims=True)
    spreads = (drawn @ (own / np.linalg.norm(own, axis=1, keepdims=True)).T).var(axis=0)
    # Under the sample's own covariance, this ratio is about 1 + columns / rows.
    assert spreads[:150].mean() / spreads[150:].mean() < 1.15


def test_wide_scores_have_the_axes_of_an_svd_but_none_for_a_copied_row():
    scores = np.random.default_rng(0).normal(size=(8, 30))[[*range(8), 0]]
    _, lengths, theirs = np.linalg.svd(scores, full_matrices=False)
    variances, axes = principal_axes(scores)
    assert variances == pytest.approx(lengths[:8] ** 2 / 9)
    assert np.abs(theirs[:8] @ axes) == pytest.approx(np.eye(8), abs=1e-9)
