"""The measures against plain loops and identities, on simulated rows with ties, zero times and a competing cause."""

import numpy as np
import pytest

from riskglass import stats
from riskglass.errors import DataError
from riskglass.stats.measures.summary import measures_of
from riskglass.stats.sample import make_sample
from riskglass.stats.survival.calibration import spline_curves
from riskglass.stats.survival.cox import RiskSets, maximise
from riskglass.stats.survival.curves import censored_decision_curves

TASK, HORIZON = "time-to-event", 6


def outcome(status, time):
    return np.rec.fromarrays([status, time], names="status,time")


def simulate(seed, n=120):
    rng = np.random.default_rng(seed)
    risk = rng.uniform(0.05, 0.8, n).round(2)
    times = np.floor([rng.uniform(0, 16, n), rng.exponential(HORIZON / -np.log1p(-risk)), rng.exponential(20, n)])
    return outcome(times.argmin(axis=0), times.min(axis=0)), risk


def aalen_johansen(y, until):
    free, risk = 1.0, 0.0
    for time in np.unique(y.time[y.time <= until]):
        now = y.status[y.time == time]
        risk += free * np.sum(now == 1) / np.sum(y.time >= time)
        free *= 1 - np.sum(now > 0) / np.sum(y.time >= time)
    return risk


def followed_before(y, until):
    chance = 1.0
    for time in np.unique(y.time[y.time < until]):
        lost = np.sum((y.time == time) & (y.status == 0))
        chance *= 1 - lost / max(lost + np.sum(y.time > time), 1)
    return chance


@pytest.mark.parametrize("seed", range(3))
def test_the_cumulative_incidence_is_aalen_and_johansens(seed):
    y, times = simulate(seed)[0], [0, 2.5, 6, 100]
    curve = stats.cumulative_incidence(y, times)
    assert curve.risk == pytest.approx([aalen_johansen(y, time) for time in times])
    assert curve.at_risk.tolist() == [np.sum(y.time >= time) for time in times]


@pytest.mark.parametrize("seed", range(3))
def test_concordance_counts_every_pair_once(seed):
    y, risk = simulate(seed)
    followed = np.array([followed_before(y, time) for time in y.time])
    found = stats.point_measures(TASK, y, risk, horizon=HORIZON)
    for name, chance in {"concordance": followed, "harrell_concordance": np.ones(len(y))}.items():
        right = pairs = 0.0
        for i in np.flatnonzero((y.status == 1) & (y.time <= HORIZON)):
            later = (y.time > y.time[i]) | ((y.time == y.time[i]) & (y.status != 1))
            weights = np.where(later, 1 / chance[i], (y.status == 2) / chance) / chance[i]
            right += weights @ (np.sign(risk[i] - risk) + 1) / 2
            pairs += weights.sum()
        assert found[name] == pytest.approx(right / pairs)


def test_without_censoring_the_measures_are_the_binary_ones():
    y, risk = simulate(0, 300)
    y, risk = y[y.status > 0], risk[y.status > 0]
    found = stats.performance(TASK, y, risk, horizon=HORIZON, threshold=0.3)
    binary = stats.performance("binary", (y.status == 1) & (y.time <= HORIZON), risk, threshold=0.3)
    for name in found.keys() & binary.keys() - {"calibration_slope", "ici"}:
        assert found[name].estimate == pytest.approx(binary[name].estimate), name


# Uno's is left out: as in R, its error takes the censoring weights as known.
@pytest.mark.parametrize("name", sorted(measures_of(TASK, 0.3).keys() - {"concordance"}))
def test_a_rows_influence_is_the_derivative_by_its_weight(name):
    y, risk = simulate(1)
    if name == "calibration_slope":  # Fine and Gray's weights are taken as known too
        y = outcome(y.status == 1, y.time)
    measure = measures_of(TASK, 0.3)[name]
    value, influence = measure.over_repeats(make_sample(TASK, y, risk, horizon=HORIZON))
    for row in range(12):
        weights = np.where(np.arange(len(y)) == row, 1 + 1e-5, 1)
        moved = measure.over_repeats(make_sample(TASK, y, risk, None, weights, horizon=HORIZON))[0]
        # With ties, the robust errors of a Cox model share each tie's weight out evenly, as R's do.
        tolerance = 2e-3 if name == "calibration_slope" else 1e-6
        assert (moved - value) / 1e-5 == pytest.approx(influence[row], abs=tolerance)


def test_the_calibration_curves_band_allows_for_its_baseline():
    y, risk = simulate(2)
    y = outcome(y.status == 1, y.time + np.linspace(0, 0.5, len(y)))
    (curve,) = spline_curves(make_sample(TASK, y, risk, horizon=HORIZON))
    for row in range(8):
        weights = np.where(np.arange(len(y)) == row, 1 + 1e-6, 1)
        sets = RiskSets(make_sample(TASK, y, risk, None, weights, horizon=HORIZON).observed)
        change = np.log(maximise(sets, curve.fit.columns).hazards.sum() / curve.fit.hazards.sum())
        assert change / 1e-6 == pytest.approx(curve.fit.baseline_influence()[row], abs=1e-5)


def test_copies_of_a_patient_do_not_narrow_an_interval():
    y, risk = simulate(3)
    once = stats.performance(TASK, y, risk, horizon=HORIZON, threshold=0.3)
    patients = np.tile(np.arange(len(y)), 3)
    thrice = stats.performance(TASK, y[patients], risk[patients], horizon=HORIZON, threshold=0.3, patients=patients)
    for name in once.keys() - {"calibration_slope", "ici"}:  # which Efron's rule moves, as the copies tie
        assert (thrice[name].estimate, thrice[name].se) == pytest.approx((once[name].estimate, once[name].se)), name


def test_follow_up_that_ends_at_the_horizon_reaches_it():
    y, risk = simulate(4)
    late = y.time > HORIZON
    ended = outcome(np.where(late, 0, y.status), np.minimum(y.time, HORIZON))
    found = stats.point_measures(TASK, ended, risk, horizon=HORIZON)
    just_after = outcome(ended.status, ended.time + 0.5 * ((ended.status == 0) & (ended.time == HORIZON)))
    assert found == pytest.approx(stats.point_measures(TASK, just_after, risk, horizon=HORIZON))


def test_a_horizon_beyond_the_last_time_gives_reasons_and_no_error():
    y, risk = simulate(5)
    y = outcome(np.where(y.time >= 4, 0, y.status), np.minimum(y.time, 4))
    found = stats.performance(TASK, y, risk, horizon=HORIZON, threshold=0.2)
    assert all(each.estimate is None and "followed to the horizon" in each.note for each in found.values())
    assert not len(stats.censored_calibration_curve(y, risk, horizon=HORIZON).observed)


def test_equal_risks_have_a_flat_curve_and_no_slope():
    y = simulate(6, 400)[0]
    found = stats.performance(TASK, y, np.full(len(y), 0.9), horizon=HORIZON)
    assert (found["auc"].estimate, found["concordance"].estimate, found["calibration_slope"].estimate) == (
        0.5,
        0.5,
        None,
    )
    assert found["ici"].estimate == pytest.approx(0.9 - aalen_johansen(y, HORIZON), abs=0.005)


def test_risks_that_order_the_events_perfectly_have_no_slope():
    y = outcome(np.ones(40), np.arange(40.0) / 4)
    found = stats.performance(TASK, y, np.linspace(0.9, 0.1, 40), horizon=HORIZON)
    assert found["concordance"].estimate == 1
    assert "perfectly" in found["calibration_slope"].note


def test_the_decision_curve_takes_each_treated_groups_own_incidence():
    (y, risk), thresholds = simulate(7), np.array([0.0, 0.3, 0.6, 0.95])
    observed = np.array([aalen_johansen(y[risk >= each], HORIZON) for each in thresholds])
    treated = np.mean(risk >= thresholds[:, None], axis=1)
    expected = treated * (observed - (1 - observed) * thresholds / (1 - thresholds))
    assert stats.censored_decision_curve(y, risk, thresholds, horizon=HORIZON).net_benefit == pytest.approx(expected)
    assert censored_decision_curves(y, risk, thresholds, horizon=HORIZON)[0] == pytest.approx(expected)


def test_fine_and_gray_without_censoring_keep_competing_rows_at_risk():
    y, risk = simulate(8, 300)
    y, x = y[y.status > 0], risk[y.status > 0, None]
    kept = outcome(y.status == 1, np.where(y.status == 2, 1e3, y.time))
    assert stats.fit_cox(x, y, subdistribution=True).coefficients == pytest.approx(stats.fit_cox(x, kept).coefficients)


@pytest.mark.parametrize(
    ("y", "horizon", "words"),
    [
        (np.zeros(3), 1, "np.rec.fromarrays"),
        (outcome([0, 1, 1], [1, -1, 2]), 1, "negative"),
        (outcome([0, 0.5, 1], [1, 1, 2]), 1, "0 for censored"),
        (outcome([0, 1, 1], [1, np.nan, 2]), 1, "missing"),
        (outcome([0, 1, 1], [1, 1, 2]), None, "horizon"),
    ],
)
def test_bad_input_is_refused(y, horizon, words):
    with pytest.raises(DataError, match=words):
        stats.performance(TASK, y, [0.1, 0.2, 0.3], horizon=horizon)
