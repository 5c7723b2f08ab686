import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import log_loss
from sklearn.utils.estimator_checks import parametrize_with_checks

from riskglass import PlanError
from riskglass.estimators.c50.estimator import C50Classifier, CalibratedC50Classifier


@parametrize_with_checks([C50Classifier(), C50Classifier(trials=4), CalibratedC50Classifier()])
def test_scikit_learns_checks_pass(estimator, check):
    check(estimator)


@pytest.mark.parametrize("number", range(20))
def test_trees_match_rs(shared, number):
    folder = shared / "reference"
    case = json.loads((folder / "c50.json").read_text())["cases"][number]
    table, theirs = pd.read_csv(folder / case["file"]), pd.read_csv(folder / case["predictions"])
    y, train = table.pop(case["outcome"]), table.pop("split") == "train"
    model = C50Classifier(case["trials"], case["cf"], case["min_cases"], case["global_pruning"])
    predicted = model.fit(table[train], y[train]).predict(table[~train])
    assert (predicted == y[~train]).mean() == pytest.approx(case["test_accuracy"], abs=0.05)
    assert len(model.n_leaves_) == case["trials_built"]
    if case["trials"] == 1 and not any(model.layout_.levels):
        assert model.n_leaves_ == case["leaves"]
        # R computes in single precision, which moves one row across a threshold.
        assert (predicted == theirs[case["setting"]].to_numpy()).mean() >= 0.99
        if case["setting"] == "default":
            gaps = np.abs(model.predict_proba(table[~train]) - theirs.filter(like="default_p").to_numpy())
            assert np.quantile(gaps, 0.99) < 1e-6


def test_a_tree_reads_as_its_conditions():
    dose = np.arange(1.0, 41)
    model = C50Classifier().fit(pd.DataFrame({"dose": dose}), np.where(dose > 30, "harm", "safe"))
    assert model.to_text() == "dose ≤ 30: safe (30)\ndose > 30: harm (10)"
    assert model.predict(pd.DataFrame({"dose": [30, 30.001]})).tolist() == ["safe", "harm"]


def test_a_threshold_is_no_patients_long_value():
    dose = np.arange(1.0, 41)[:, None] + 0.123456
    assert C50Classifier().fit(dose, dose[:, 0] > 31).to_text().startswith("x0 ≤ 30.13: False (30)")


def test_a_missing_value_goes_down_every_branch():
    dose = np.arange(1.0, 41)[:, None]
    risk = C50Classifier().fit(dose, dose[:, 0] > 30).predict_proba([[np.nan]])[0, 1]
    weight = 0.75 * 30 + 0.25 * 10
    assert risk == pytest.approx((weight * 0.25 + 0.25) / (weight + 1))


@pytest.mark.kernels
@pytest.mark.parametrize(("n_levels", "n_classes"), [(6, 3), (90, 2)])
def test_levels_of_like_outcome_are_grouped(n_levels, n_classes):
    codes = np.arange(1800) % n_levels
    X = pd.DataFrame({"site": [f"site {code}" for code in codes]})
    model = C50Classifier().fit(X, codes % n_classes, groups=np.arange(1800))
    assert model.n_leaves_ == [n_classes]
    assert model.score(X, codes % n_classes) > 0.97


@pytest.mark.kernels
def test_an_ordered_category_is_cut_in_its_order():
    stage = pd.Categorical(["mild", "moderate", "severe"] * 20, ["mild", "moderate", "severe"], ordered=True)
    model = C50Classifier().fit(pd.DataFrame({"stage": stage}), stage == "severe", groups=np.arange(60))
    assert model.to_text() == "stage in {mild, moderate}: False (40)\nstage = severe: True (20)"


@pytest.mark.kernels
@given(st.integers(0, 10_000), st.sampled_from([1, 5]))
def test_missing_weight_is_shared_and_never_lost(seed, trials):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"a": rng.normal(size=60), "b": rng.choice(list("wxyz"), 60), "c": rng.normal(size=60)})
    y = (X["a"] + (X["b"] == "x") + rng.normal(size=60) > 0.3).astype(int) + (X["c"] > 1)
    X = X.mask(rng.random(X.shape) < [0.25, 0.25, 0])
    model = C50Classifier(trials).fit(X, y)
    first_tree = model.scorer_.branches(0, model.layout_.names, model.layout_.levels)
    assert sum(branch.counts for branch in first_tree if branch.counts is not None) == pytest.approx(np.bincount(y))
    assert (model.predict_proba(X) > 0).all()


def test_pruning_ends_where_regrowing_brings_the_first_test_back():
    rng = np.random.default_rng(625)
    X = rng.normal(size=(100, 3))
    y = X.sum(axis=1) + rng.normal(size=100) > 0
    assert C50Classifier().fit(X, y).score(X, y) > 0.75


def test_calibration_tames_a_tree_that_learned_noise():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 8))
    y = X[:, :4].sum(axis=1) + 2 * rng.normal(size=2400) > 0
    own, calibrated = (kind().fit(X[:400], y[:400]) for kind in (C50Classifier, CalibratedC50Classifier))
    assert log_loss(y[400:], calibrated.predict_proba(X[400:])) < log_loss(y[400:], own.predict_proba(X[400:]))


@pytest.mark.kernels
@pytest.mark.parametrize("trials", [1, 4])
@pytest.mark.parametrize("seed", range(3))
def test_no_leaf_of_a_study_s_tree_describes_a_few_patients(seed, trials):
    rng = np.random.default_rng(seed)
    age, ward = rng.normal(60, 9, 120).round(1), rng.choice(list("abcde"), 120, p=[0.4, 0.3, 0.24, 0.03, 0.03])
    ill = (age - 60) / 9 + 2 * (ward == "b") - 3 * (ward == "d") + rng.normal(size=120) > 0.5
    patients = np.repeat(np.arange(120), 6)
    X = pd.DataFrame({"age": age[patients], "ward": ward[patients], "visit": np.tile(np.arange(6.0), 120)})
    own, shared = (
        kind(trials=trials).fit(X, ill[patients], groups=patients) for kind in (C50Classifier, CalibratedC50Classifier)
    )

    def smallest_leaf(tree):
        branches = tree.scorer_.branches(0, tree.layout_.names, tree.layout_.levels)
        return min(branch.counts.sum() for branch in branches if branch.counts is not None)

    assert smallest_leaf(own) < 5 * 6 <= smallest_leaf(shared)
    assert shared.n_leaves_[0] > 2


@pytest.mark.parametrize("setting", [{"trials": 0}, {"cf": 1}, {"min_cases": "2"}, {"global_pruning": "no"}])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(PlanError, match=next(iter(setting))):
        C50Classifier(**setting).fit([[0], [1]], [0, 1])
