import json

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LinearRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from riskglass import PlanError
from riskglass.estimators.linear.least_squares import LeastSquaresRegressor, SteepestDescentRegressor


@parametrize_with_checks([LeastSquaresRegressor(), SteepestDescentRegressor()])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [LeastSquaresRegressor(), SteepestDescentRegressor(tolerance=1e-12)])
def test_coefficients_and_errors_match_rs_lm(shared, estimator):
    expected = json.loads((shared / "reference/least_squares.json").read_text())
    table = pd.read_csv(shared / "reference/data/diabetes.csv")
    intercept, *slopes = expected["coefficients"].values()
    names = list(expected["coefficients"])[1:]
    train, test = (table[table["split"] == part] for part in ("train", "test"))
    estimator.fit(train[names], train["target"])
    assert [estimator.scorer_.slope(place)[0] for place in range(10)] == pytest.approx(slopes, rel=1e-6)
    assert estimator.predict(0 * test[names])[0] == pytest.approx(intercept, rel=1e-6)
    errors = test["target"] - estimator.predict(test[names])
    assert np.mean(errors**2) == pytest.approx(expected["test"]["mse"], rel=1e-6)


@pytest.fixture
def untidy():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(50, 9, 200), "b": rng.normal(size=200), "site": rng.choice(list("xyz"), 200)})
    y = 0.2 * X["a"] + X["b"] + 2 * (X["site"] == "y") + rng.normal(size=200)
    return X.assign(b=X["b"].mask(rng.random(200) < 0.2), copy=3 * X["a"], constant=7.1), y, rng.uniform(0.5, 2, 200)


@pytest.mark.parametrize("estimator", [LeastSquaresRegressor(), SteepestDescentRegressor(tolerance=1e-10)])
def test_text_gaps_copies_and_weights_give_the_fit_of_a_design_made_by_hand(untidy, estimator):
    X, y, weights = untidy
    by_hand = np.column_stack([X["a"], X["b"].fillna(0), X["b"].isna(), X["site"] == "y", X["site"] == "z"])
    expected = LinearRegression().fit(by_hand, y, weights).predict(by_hand)
    assert estimator.fit(X, y, weights).predict(X) == pytest.approx(expected, abs=1e-7)


def test_descent_stops_on_the_gradients_norm_and_warns_if_it_cannot(untidy):
    X, y, _ = untidy
    loose, tight = (SteepestDescentRegressor(tolerance).fit(X, y) for tolerance in (1e-2, 1e-8))
    assert 1e-8 < loose.gradient_norm_ <= 1e-2
    assert loose.n_steps_ < tight.n_steps_
    with pytest.warns(ConvergenceWarning, match="after 2 steps"):
        SteepestDescentRegressor(max_steps=2).fit(X, y)


@pytest.mark.parametrize("settings", [{"tolerance": 0}, {"tolerance": "low"}, {"max_steps": 2.5}])
def test_a_bad_setting_is_named(untidy, settings):
    with pytest.raises(PlanError, match=next(iter(settings))):
        SteepestDescentRegressor(**settings).fit(*untidy)


@pytest.mark.kernels
@pytest.mark.parametrize("estimator", [LeastSquaresRegressor(), SteepestDescentRegressor(tolerance=1e-12)])
def test_a_wide_table_gets_the_smallest_standardised_coefficients_that_fit(estimator):
    rng = np.random.default_rng(0)
    X, new, y = rng.normal(5, 3, (12, 60)), rng.normal(5, 3, (20, 60)), rng.normal(size=12)
    mean, sd = X.mean(axis=0), X.std(axis=0)
    expected = y.mean() + (new - mean) / sd @ np.linalg.pinv((X - mean) / sd, rcond=1e-10) @ y
    assert estimator.fit(X, y).predict(new) == pytest.approx(expected, abs=1e-9)


@pytest.mark.kernels
@pytest.mark.parametrize("shape", [(40, 3), (40, 25), (12, 60)])
def test_each_step_is_that_of_a_plain_descent(shape):
    rng = np.random.default_rng(0)
    X, y, slopes = rng.normal(size=shape), rng.normal(size=shape[0]), np.zeros(shape[1])
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    for _ in range(3):
        downhill = X.T @ (y - X @ slopes)
        slopes += downhill * (downhill @ downhill) / np.sum((X @ downhill) ** 2)
    with pytest.warns(ConvergenceWarning):
        fitted = SteepestDescentRegressor(max_steps=3).fit(X, y)
    assert fitted.predict(X) == pytest.approx(y.mean() + X @ slopes, abs=1e-10)
