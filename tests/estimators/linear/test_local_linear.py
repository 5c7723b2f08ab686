import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.utils.estimator_checks import parametrize_with_checks

from riskglass import PlanError, RiskglassError
from riskglass.estimators.linear.local_linear import LocalLinearRegressor
from riskglass.model.scorers.nearest import Search
from riskglass.model.scorers.neighbours import NeighbourScorer


@parametrize_with_checks([LocalLinearRegressor()])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.kernels
@pytest.mark.parametrize("solver", ["direct", "descent"])
@pytest.mark.parametrize("n_neighbours", [4, 25])
def test_each_prediction_is_a_ridge_regression_on_the_nearest_rows(solver, n_neighbours):
    rng = np.random.default_rng(0)
    X, new = (rng.normal(size=(n, 6)) * [1, 10, 100, 1, 1, 0.01] for n in (300, 20))
    y, weights = np.sin(X[:, 0]) + X[:, 1] / 10, rng.uniform(0.5, 2, 300)
    weights /= weights.mean()
    mean = np.average(X, axis=0, weights=weights)
    sd = np.sqrt(np.average((X - mean) ** 2, axis=0, weights=weights))
    points, expected = (X - mean) / sd, []
    for row in (new - mean) / sd:
        near = np.argsort(((points - row) ** 2).sum(axis=1))[:n_neighbours]
        expected.append(Ridge(0.3).fit(points[near], y[near], weights[near]).predict(row[None])[0])
    found = LocalLinearRegressor(n_neighbours, 0.3, solver).fit(X, y, weights).predict(new)
    assert found == pytest.approx(expected, abs=1e-6)


@pytest.mark.kernels
@given(
    st.sampled_from([1, 7, 130, 2000]),
    st.sampled_from([1, 3, 9, 50]),
    st.sampled_from([1, 5, 30]),
    st.sampled_from([3, 1000]),
    st.integers(1, 12),
)
def test_every_route_of_the_search_equals_a_stable_sort_even_among_ties(n_points, n_columns, n_queries, grades, count):
    rng, count = np.random.default_rng(count), min(count, n_points)
    points, queries = (rng.integers(0, grades, (n, n_columns)) / 7 for n in (n_points, n_queries))
    distances = ((queries[:, None] - points) ** 2).cumsum(axis=2)[..., -1]
    expected = np.sort(np.argsort(distances, kind="stable")[:, :count])
    assert (Search(points).nearest(queries, count) == expected).all()


@pytest.fixture(scope="module")
def fitted():
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"dose": rng.uniform(0, 10, 600), "arm": rng.choice(["a", "b"], 600)})
    y = np.where(X["arm"] == "a", X["dose"], -X["dose"])
    X.loc[:59, "dose"], y[:60] = np.nan, 40
    return LocalLinearRegressor(penalty=1e-6).fit(X, y)


def test_categories_and_gaps_have_lines_of_their_own(fitted):
    new = pd.DataFrame({"dose": [4, 4, np.nan], "arm": ["a", "b", "a"]})
    assert fitted.predict(new) == pytest.approx([4, -4, 40], abs=0.01)
    assert np.isfinite(fitted.predict(pd.DataFrame({"dose": [1e308, 3], "arm": ["a", "unseen"]}))).all()


def test_a_rescaled_scorer_gives_rescaled_scores(fitted):
    matrix = np.array([[2.5, 0], [7.0, 1]])
    assert fitted.scorer_.rescaled(2, 3).scores(matrix) == pytest.approx(2 * fitted.scorer_.scores(matrix) + 3)


@pytest.mark.parametrize(
    "damage", [{"n_neighbours": [10**6]}, {"penalty": [0.0]}, {"variables": [0, 0, 1, -1]}, {"outcomes": [1.0]}]
)
def test_arrays_that_do_not_fit_together_are_refused(fitted, damage):
    with pytest.raises(ValueError, match=r"match|range|shape"):
        NeighbourScorer(**fitted.scorer_.arrays() | damage)


@pytest.mark.parametrize("settings", [{"n_neighbours": 0}, {"n_neighbours": 10**6}, {"penalty": 0}, {"solver": "x"}])
def test_a_bad_setting_is_named(settings):
    with pytest.raises(PlanError, match=next(iter(settings))):
        LocalLinearRegressor(**settings).fit([[1], [2]], [1, 2])


def test_a_search_past_the_limit_is_refused_before_it_starts(fitted):
    rows = np.broadcast_to(np.zeros(2), (10**9, 2))
    with pytest.raises(RiskglassError, match="limit"):
        fitted.scorer_.scores(rows)


@pytest.mark.parametrize("n_variables", [2, 20, 60])
def test_the_number_of_threads_changes_nothing(n_variables):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2100, n_variables)).round(1), rng.normal(size=2100)
    alone, shared = (LocalLinearRegressor(n_jobs=n_jobs).fit(X, y).predict(X[:650] + 0.1) for n_jobs in (1, 3))
    assert np.array_equal(alone, shared)
