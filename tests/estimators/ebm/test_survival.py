import numpy as np
import pytest

import riskglass as rg
from tests.simulated_follow_up import follow_up, simulate


@pytest.fixture(scope="module")
def crossing():
    X, y, truth = simulate(12_000, crossing=2, competing=0.1)
    return rg.EBMSurvival().fit(X, y), X, y, truth


def test_crossing_hazards_are_followed_in_each_arm(crossing):
    ebm, X, y, truth = crossing
    proportional = rg.EBMSurvival(time_varying=False).fit(X, y)
    arms = np.array([X.treated == 0, X.treated == 1])
    true = np.column_stack([truth(time)[0] for time in (1, 2, 4)])
    ours, theirs = (
        np.abs(arms @ (model.predict_risk(X, [1, 2, 4]) - true) / arms.sum(axis=1, keepdims=True)).max()
        for model in (ebm, proportional)
    )
    assert ours < 0.02 < 0.03 < theirs  # an arm's observed risk has a standard error of 0.007
    assert ("age", "treated") in proportional.terms_  # which only stands in for the trend
    assert ("age", "treated") not in ebm.terms_
    assert (ebm.baseline_.n_shapes, proportional.baseline_.n_shapes) == (2, 1)


def test_the_tables_name_each_cause_and_trend_and_add_up(crossing):
    ebm, X, _, _ = crossing
    table = ebm.term_table("treated")
    assert list(table)[:4] == ["cause 1", "cause 1 trend", "cause 2", "cause 2 trend"]
    assert table["cause 1 trend"].iloc[2] < -0.4
    summed = ebm.term_contributions(X[:5]).T.groupby("output").sum().T
    assert summed.to_numpy() == pytest.approx(ebm.scorer_.scores(X[:5].to_numpy()))
    assert ebm.term_importances()["treated"] > 5 * ebm.term_importances()["noise"]


def test_an_effect_that_is_made_monotone_loses_its_trend(crossing):
    assert not crossing[0].with_monotone("treated", 1).term_table("treated")["cause 1 trend"].any()


def test_a_monotone_hazard_holds_at_every_time():
    X, y, _ = simulate(2000, crossing=3, competing=0.1)
    ebm = rg.EBMSurvival(monotone={"marker": 1, "treated": -1}).fit(X, y)
    for name, direction in (("marker", 1), ("treated", -1)):
        table = ebm.scorer_.grid(ebm.term_names_.index(name))[1:, : ebm.baseline_.n_shapes]
        assert (direction * np.diff(table @ ebm.baseline_.shapes, axis=0) >= 0).all()


def test_a_true_pair_is_found_and_proportional_hazards_mostly_stay_so():
    fits = [rg.EBMSurvival().fit(*simulate(1500, seed, pair=0.5)[:2]) for seed in range(8)]
    assert all(ebm.terms_[4] == ("age", "marker") for ebm in fits)
    assert sum(ebm.baseline_.n_shapes > 1 for ebm in fits) <= 2
    ranking = rg.EBMSurvival().rank_pairs(*simulate(1500, pair=0.5)[:2])
    assert list(ranking.iloc[0, :2]) == ["age", "marker"]


def test_groups_keep_a_patient_from_being_recognised():
    X, y, _ = simulate(150)
    rng, patients = np.random.default_rng(1), np.repeat(np.arange(150), 6)
    noise = rng.normal(size=X.shape)[patients] + rng.normal(0, 0.001, (900, 4))
    grouped, apart = (rg.EBMSurvival().fit(noise, y[patients], groups=own).predict(noise) for own in (patients, None))
    assert grouped.std() < 0.3 < apart.std()


def test_intervals_and_bands_hold_the_truth():
    X, y, truth = simulate(600, crossing=1, competing=0.1)
    ebm = rg.EBMSurvival(n_refits=30, horizons=[2, 4], n_jobs=1).fit(X, y)
    assert {refit.n_outputs for refit in ebm.refits_} == {ebm.scorer_.n_outputs}
    for cause in (1, 2):
        (low, high), true = ebm.predict_interval(X, cause), np.column_stack([truth(t)[cause - 1] for t in (2, 4)])
        assert np.mean((low < true) & (true < high)) > 0.9
        assert np.mean(high - low) < 0.45
    table = ebm.term_table("noise")
    assert np.mean((table.low <= 0) & (table.high >= 0)) > 0.9
    with pytest.raises(rg.PlanError, match="horizons"):
        rg.EBMSurvival().fit(X, y).predict_interval(X)


def test_threads_change_nothing():
    X, y, _ = simulate(7000, crossing=2)
    X = np.column_stack([X, np.random.default_rng(1).normal(size=(7000, 11))])
    one, two = (rg.EBMSurvival(n_jobs=n_jobs).fit(X, y).predict_risk(X, 3) for n_jobs in (1, 2))
    assert np.array_equal(one, two)


@pytest.mark.parametrize("model", [rg.EBMSurvival, rg.PenalisedSurvival])
def test_a_variable_that_gives_the_order_of_the_events_keeps_the_risks_right(model):
    times = np.arange(1.0, 601)
    risks = model().fit(times[:, None], follow_up(np.ones(600, int), times)).predict_risk([[100], [500]], 300)
    assert risks[:, 0] == pytest.approx([1, 0], abs=0.05)  # both are shrunk
