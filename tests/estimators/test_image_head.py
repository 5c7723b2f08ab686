import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from riskglass.estimators.image_head import _Ridge, fit_head


@pytest.mark.parametrize("width", [10, 200])
def test_the_ridge_equals_scikit_learns(width):
    rng = np.random.default_rng(0)
    X, y, rows = rng.normal(size=(60, width)), rng.normal(size=60), np.arange(60) % 4 > 0
    expected = Ridge(7).fit(X[rows], y[rows]).coef_
    assert _Ridge(X, y).weights(rows, np.array([7.0]))[:, 0] == pytest.approx(expected)


def test_the_scores_to_learn_from_do_not_know_a_patients_outcome():
    """Each patient's three images are nearly alike, and say nothing of the outcome."""
    rng, patients = np.random.default_rng(0), np.repeat(np.arange(200), 3)
    embeddings = rng.normal(size=(200, 400))[patients] + rng.normal(0, 0.1, (600, 400))
    embeddings[0] = np.nan
    weights, intercept, scores = fit_head(embeddings, patients % 2, patients, rng)
    assert np.isnan(scores[0])
    assert roc_auc_score(patients[1:] % 2, embeddings[1:] @ weights + intercept) > 0.95
    assert roc_auc_score(patients[1:] % 2, scores[1:]) == pytest.approx(0.5, abs=0.12)
