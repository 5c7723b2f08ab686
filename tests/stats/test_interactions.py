import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.inspection import partial_dependence as peers_dependence

from riskglass.stats.interactions import (
    friedman_h,
    interactions_by_performance,
    partial_dependence,
    shuffled_predictions,
)

NAMES = ["glu", "bmi", "age"]


@pytest.fixture(scope="module")
def pima(shared):
    expected = json.loads((shared / "reference/interactions.json").read_text())
    rows = pd.read_csv(shared / "reference" / expected["file"]).query("split == 'train'")[:100]
    intercept, *slopes, product = expected["logit_coefficients"].values()
    return expected, rows, lambda matrix: intercept + matrix @ slopes + product * matrix[:, 0] * matrix[:, 1]


@pytest.mark.parametrize(("scale", "link"), [("h_on_logit", np.asarray), ("h_on_probability", expit)])
def test_h_equals_rs(pima, scale, link):
    expected, rows, logit = pima
    found = friedman_h(lambda matrix: link(logit(matrix)), rows[NAMES].to_numpy(float), [0, 1, 2]).h_squared
    assert found[np.triu_indices(3, 1)] == pytest.approx([pair["h2"] for pair in expected[scale]], abs=1e-8)


def test_interactions_by_accuracy_equal_rs(pima, shared):
    expected, rows, logit = pima
    first, second = np.split(pd.read_csv(shared / "reference" / expected["permutations"]).to_numpy().T, 2)
    scores = shuffled_predictions(logit, rows[NAMES].to_numpy(float), [0, 1, 2], first, second)[..., 0]
    losses = expected["accuracy"] - ((scores >= 0) == rows["y"].to_numpy()).mean(axis=-1)
    table = interactions_by_performance(losses, 3, classification=True).mean(axis=0)
    for pair in expected["oh_2019"]:
        a, b = NAMES.index(pair["a"]), NAMES.index(pair["b"])
        assert (table[a, b], table[b, a]) == pytest.approx([pair["interaction"]] * 2, abs=1e-8)
        assert table[a, a] == pytest.approx(pair["drop_a"], abs=1e-8)


def test_the_sign_is_reversed_for_a_continuous_outcome():
    losses = np.array([[1.0], [9], [9], [2], [7]])
    assert interactions_by_performance(losses, 2, classification=False)[0].tolist() == [[1, 4], [4, 9]]


def test_a_variable_that_only_multiplies_another_is_all_interaction():
    matrix = np.array([[a, b, c] for a in (-1.0, 1) for b in (-1, 1) for c in (-1, 1)])
    found = friedman_h(lambda rows: rows[:, 0] * rows[:, 1] + rows[:, 2], matrix, [0, 1, 2])
    assert found.h_squared == pytest.approx(np.array([[0.5, 1, 0], [1, 0.5, 0], [0, 0, 0]]))
    assert found.size[0, 1] == pytest.approx(1)


def test_partial_dependence_equals_scikit_learns():
    X = np.random.default_rng(0).normal(size=(80, 4))
    model = GradientBoostingRegressor(n_estimators=10, random_state=0).fit(X, X[:, 0] * X[:, 2])
    peer = peers_dependence(model, X, [0, 2], grid_resolution=5, method="brute")
    grid = np.array([[a, b] for a in peer["grid_values"][0] for b in peer["grid_values"][1]])
    assert partial_dependence(model.predict, X, [0, 2], grid).ravel() == pytest.approx(peer["average"].ravel())
