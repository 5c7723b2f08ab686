import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logit
from scipy.stats import gaussian_kde, norm
from sklearn.utils.estimator_checks import check_estimator

from riskglass.errors import PlanError
from riskglass.estimators.bayes.estimator import NaiveBayesClassifier

DENSITIES = ["gaussian", "kernel"]


def simulated(n=300, seed=0):
    rng = np.random.default_rng(seed)
    y = (rng.random(n) < 0.3).astype(int)
    X = pd.DataFrame(
        {"ratio": rng.normal(2 - y, 0.5 - 0.2 * y), "sign": np.where(rng.random(n) < 0.2 + y / 2, "a", "b")}
    )
    return X.mask(rng.random(X.shape) < 0.1), y


@pytest.mark.parametrize("case", range(3))
def test_posteriors_match_e1071(shared, case):
    folder = shared / "reference"
    case = json.loads((folder / "naive_bayes.json").read_text())["cases"][case]
    table = pd.read_csv(folder / case["file"], keep_default_na=False, na_values=["", "NA"])
    train, test = table[table.split == "train"], table[table.split == "test"]
    model = NaiveBayesClassifier(smoothing=case["laplace"]).fit(train[case["predictors"]], train[case["outcome"]])
    assert model.priors_ == pytest.approx(case["priors"], abs=1e-10)
    expected = pd.read_csv(folder / case["posteriors"]).to_numpy()
    assert model.predict_proba(test[case["predictors"]]) == pytest.approx(expected, abs=1e-8)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("density", DENSITIES)
def test_passes_the_estimator_checks(density):
    check_estimator(NaiveBayesClassifier(density))


def test_the_explanation_is_each_variables_log_likelihood_ratio():
    X, y = simulated()
    model = NaiveBayesClassifier(smoothing=0).fit(X, y)
    patients = pd.DataFrame({"ratio": [1.3, np.nan], "sign": ["a", "never seen"]})
    numbers = [norm.logpdf(1.3, X.ratio[y == c].mean(), X.ratio[y == c].std()) for c in (0, 1)]
    levels = [np.log((X.sign[y == c].dropna() == "a").mean()) for c in (0, 1)]
    ratios = model.log_likelihood_ratios(patients)
    assert ratios == pytest.approx(np.array([[numbers[1] - numbers[0], levels[1] - levels[0]], [0, 0]]))
    assert model.predict_proba(patients)[:, 1] == pytest.approx(expit(logit(y.mean()) + ratios.sum(axis=1)))


@pytest.mark.parametrize("priors", [0.02, [0.98, 0.02], {1: 0.02, 0: 0.98}])
def test_a_stated_prevalence_moves_only_the_prior(priors):
    X, y = simulated()
    own, stated = (NaiveBayesClassifier(priors=p).fit(X, y).decision_function(X) for p in (None, priors))
    assert stated - own == pytest.approx(logit(0.02) - logit(y.mean()))


def test_kernel_densities_follow_an_ordinary_kernel_estimate_and_integrate_to_one():
    rng = np.random.default_rng(1)
    y = np.arange(1000) % 2
    x = np.where(y, rng.choice([-2, 2], 1000) + rng.normal(0, 0.5, 1000), rng.normal(0, 2, 1000))
    scorer = NaiveBayesClassifier("kernel").fit(x[:, None], y).scorer_
    grid = np.linspace(-12, 12, 2001)
    ours = np.exp(scorer.log_densities(0, grid))
    assert np.trapezoid(ours, grid, axis=0) == pytest.approx(1, abs=1e-6)
    # Pooling neighbours keeps two moments of each run, and not its shape: allow 2% of the peak.
    assert ours[:, 1] == pytest.approx(gaussian_kde(x[y == 1], 0.9 * 500**-0.2)(grid), abs=0.005)


@pytest.mark.parametrize("density", DENSITIES)
def test_no_patients_value_is_stored_even_of_an_outlier_a_lone_class_or_many_visits(density):
    x = np.concatenate([np.random.default_rng(2).normal(size=60), [123.456] * 20, [-7.89]])
    y, patients = np.array([0, 1] * 30 + [1] * 20 + [2]), np.array([*range(60), *[60] * 20, 61])
    visits = np.arange(len(x), dtype=float) + 0.123
    scorer = NaiveBayesClassifier(density).fit(np.column_stack([x, visits]), y, groups=patients).scorer_
    stored = np.concatenate([array.ravel() for array in scorer.arrays().values()])
    assert np.abs(stored[:, None] - x).min() > 1e-7


@given(st.integers(0, 1000), st.sampled_from(DENSITIES), st.integers(2, 4), st.floats(-1e300, 1e300))
def test_posteriors_add_up_to_one_for_any_value(seed, density, n_classes, value):
    rng = np.random.default_rng(seed)
    y = np.arange(40) % n_classes
    X = np.column_stack([rng.normal(size=40), y, np.ones(40), np.where(y, np.nan, rng.random(40)), np.full(40, np.nan)])
    model = NaiveBayesClassifier(density).fit(X, y)
    assert model.predict_proba(np.vstack([X, np.full(5, value)])).sum(axis=1) == pytest.approx(1)
    assert (model.predict(X) == y).all()


def test_recalibration_scales_and_shifts_the_scores():
    X, y = simulated()
    model = NaiveBayesClassifier().fit(X, y)
    matrix = model.layout_.matrix(X)
    assert model.scorer_.rescaled(0.5, -1).scores(matrix) == pytest.approx(0.5 * model.scorer_.scores(matrix) - 1)


@pytest.mark.parametrize(
    "setting",
    [{"density": "t"}, {"bandwidth": 0}, {"smoothing": -1}, *({"priors": p} for p in (10, [0.5, 0.6], {"x": 1}, "a"))],
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(PlanError, match=next(iter(setting))):
        NaiveBayesClassifier(**setting).fit(*simulated())
