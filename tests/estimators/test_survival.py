"""What every estimator of a time to an event must do."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import riskglass as rg
from tests.simulated_follow_up import follow_up, simulate

TIMES = [0.5, 2, 4]


@pytest.fixture(params=["PenalisedSurvival", "EBMSurvival", "XGBoostSurvival"])
def estimator(request):
    return getattr(rg, request.param)()


@pytest.fixture(scope="module")
def small():
    return simulate(200, competing=0.1)[:2]


def test_mean_risks_are_right_under_heavy_censoring_crossing_hazards_and_a_competing_risk(estimator):
    X, y, truth = simulate(20_000, crossing=2, competing=0.1, censoring=0.5)
    assert np.mean(y.status == 0) > 0.6
    estimator.fit(X, y)
    for cause in (1, 2):
        expected = [truth(time)[cause - 1].mean() for time in (1, 3)]
        assert estimator.predict_risk(X, [1, 3], cause).mean(axis=0) == pytest.approx(expected, abs=0.01)


def test_risks_start_at_zero_rise_and_sum_to_one_at_most(estimator, small):
    X, y = small
    estimator.set_params(horizons=[1.234, 99]).fit(X, y)
    risks = np.array([estimator.predict_risk(100 * X, [0, *TIMES, 1000], cause) for cause in (1, 2)])
    assert not risks[..., 0].any()
    assert (np.diff(risks) >= 0).all()
    assert risks.sum(axis=0).max() <= 1 + 1e-12
    assert {1.234, 99} <= set(estimator.baseline_.times)
    assert estimator.scorer_.n_outputs == estimator.baseline_.n_scores
    assert estimator.scorer_.scores(X.to_numpy()).mean(axis=0) == pytest.approx(0, abs=1e-6)
    assert np.corrcoef(estimator.predict(X), X.age)[0, 1] > 0.3


def test_the_order_of_rows_the_names_of_fields_and_the_unit_of_time_do_not_matter(estimator, small):
    X, y = small
    expected = clone(estimator).fit(X, follow_up(y.status == 1, y.time)).predict_risk(X, TIMES)
    other = np.rec.fromarrays([y.status == 1, 100 * y.time], names="died,days")[::-1]
    refitted = pickle.loads(pickle.dumps(estimator.fit(X[::-1], other)))
    assert refitted.predict_risk(X, 100 * np.array(TIMES)) == pytest.approx(expected, abs=1e-9)


def test_a_weight_of_two_is_a_repeated_row(estimator, small):
    X, y = small
    counts = np.arange(len(X)) % 3
    rows = np.repeat(np.arange(len(X)), counts)
    weighted = clone(estimator).fit(X, y, sample_weight=counts).predict_risk(X, TIMES)
    assert estimator.fit(X.iloc[rows], y[rows]).predict_risk(X, TIMES) == pytest.approx(weighted)


@pytest.mark.parametrize("lacking", [1, 2])
def test_a_cause_that_nobody_has_gets_no_risk(estimator, small, lacking):
    X, y = small
    estimator.set_params(n_causes=2).fit(X, follow_up(np.where(y.status == lacking, 0, y.status), y.time))
    assert not estimator.predict_risk(X, TIMES, lacking).any()
    assert estimator.predict_risk(X, TIMES, 3 - lacking).all()


def test_a_cause_of_under_five_patients_shows_nothing_of_them(estimator, small):
    X, y = small
    estimator.fit(X, follow_up(X.age > X.age.nlargest(5).min(), y.time))
    assert np.ptp(estimator.predict_risk(X, 4)) == 0


@pytest.mark.parametrize("times", [np.zeros(200), np.ones(200), np.arange(200) % 3], ids=["zero", "one", "three"])
def test_tied_and_zero_times_give_the_observed_risk(estimator, small, times):
    X, y = small
    status = np.where(times < times.max(), np.maximum(y.status, 1), y.status)  # nobody is lost before the end
    risks = estimator.fit(X, follow_up(status, times)).predict_risk(X, 2)
    assert risks.mean() == pytest.approx(np.mean(status == 1), abs=0.03)


def test_gaps_text_and_repeated_patients_are_taken(estimator, small):
    X, y = small
    X = X.assign(marker=X.marker.mask(X.noise > 1), treated=np.where(X.treated, "yes", "no"))
    table = pd.DataFrame({"time": y.time, "event": y.status})
    assert np.isfinite(estimator.fit(X, table, groups=np.arange(200) // 2).predict_risk(X, TIMES)).all()


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.arange(3.0), "status,time"),
        (follow_up([1, 0, 1], [1, -2, 3]), "negative"),
        (follow_up([1, 0, 1], [1, np.nan, 3]), "times"),
        (follow_up([1, 0.5, 1], [1, 2, 3]), "0 for censored"),
        (follow_up(["dead", "alive", "dead"], [1, 2, 3]), "statuses"),
        (follow_up([1, 0, 99], [1, 2, 3]), "status of 99"),
        (follow_up([0, 0, 0], [1, 2, 3]), "no event"),
        (follow_up([0, 1, 3], [1, 2, 3]), "n_causes is 2"),
    ],
)
def test_an_impossible_outcome_is_refused(y, message):
    with pytest.raises(rg.DataError, match=message):
        rg.PenalisedSurvival(n_causes=2).fit(np.eye(3), y)


def test_impossible_times_and_causes_are_refused(small):
    X, y = small
    with pytest.raises(rg.PlanError, match="horizons must be"):
        rg.PenalisedSurvival(horizons=[0]).fit(X, y)
    fitted = rg.PenalisedSurvival().fit(X, y)
    for times, cause in (([-1], 1), ([np.nan], 1), (["1"], 1), ([1], 0), ([1], 3)):
        with pytest.raises(rg.PlanError, match="must be"):
            fitted.predict_risk(X, times, cause)


def test_every_leaf_of_xgboost_holds_five_patients():
    X, y, _ = simulate(150)
    model = rg.XGBoostSurvival(n_rounds=60, learning_rate=0.5, max_depth=8, subsample=1.0).fit(X, y)
    scorer = model.scorer_
    leaves = scorer._leaf_values(X.to_numpy())[..., 0]
    assert min(np.unique(tree, return_counts=True)[1].min() for tree in leaves.T) >= 5
    assert len(scorer.values) > 3 * len(scorer.trees)
