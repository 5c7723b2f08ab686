import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import riskglass as rg
from riskglass.model.intervals import shape_band


def simulated(n, seed):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(n, 4)), columns=list("abcd"))


def model_of(table, name="ebm", refits=0, **reading):
    plan = rg.Plan(models=[name], validation={"refits": refits, "repeats": 1})
    return rg.run_study(rg.read_cohort(table, "y", **reading), plan, n_jobs=1).model


def stepped_risk(X):
    return expit(2 * (X.a > 0.3) + X.b - 1)


@pytest.mark.parametrize("name", ["ebm", "regression"])
def test_a_risks_interval_holds_the_true_risk_and_is_narrower_with_more_patients(name):
    new, held, widths = simulated(2000, 0), [], {}
    for n, seed in [(300, 1), (300, 2), (3000, 3)]:
        X = simulated(n, seed)
        y = np.random.default_rng(seed + 10).random(n) < stepped_risk(X)
        frame = model_of(X.assign(y=y.astype(int)), name, refits=15).predict(new, confirmed=True)
        held.append(stepped_risk(new).between(frame.risk_low, frame.risk_high).mean())
        widths[n] = (frame.risk_high - frame.risk_low).mean()
    assert np.mean(held) >= 0.9
    assert widths[3000] < widths[300] < 0.6


@pytest.mark.parametrize("name", ["c50", "bayes"])
def test_a_method_whose_intervals_would_miss_or_say_nothing_shows_none(name):
    X = simulated(200, 0)
    model = model_of(X.assign(y=(X.a + simulated(200, 1).a > 0).astype(int)), name, refits=5)
    assert list(model.predict(X[:2])) == ["risk", "warnings"]


def test_a_skewed_outcomes_interval_grows_with_the_prediction_and_stays_above_zero():
    X = simulated(6000, 0)
    y = np.exp(0.7 * X.a + 0.4 * X.b + 0.5 * simulated(6000, 1).a)
    frame = model_of(X[:1000].assign(y=y[:1000])).predict(X[1000:], confirmed=True)
    held = y[1000:].between(frame.prediction_low, frame.prediction_high)
    tenth = pd.qcut(frame.prediction.rank(method="first"), 10, labels=False)
    assert 0.93 < held.mean() < 0.98
    assert held.groupby(tenth).mean().min() >= 0.9
    widths = (frame.prediction_high - frame.prediction_low).groupby(tenth).mean()
    assert widths[9] > 3 * widths[2]
    assert (frame.prediction_low[frame.prediction >= 0] >= 0).all()


def test_an_interval_stops_at_a_scales_ceiling():
    X = simulated(400, 0)
    y = np.clip(np.round(26 + 3 * X.a + 2 * simulated(400, 1).a), 0, 30)
    frame = model_of(X.assign(y=y), task="continuous").predict(X)
    assert frame.prediction_high[frame.prediction <= 30].max() == 30


def test_the_band_of_least_squares_is_the_textbooks():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 1)), rng.normal(size=400)
    line, *refits = (
        rg.LeastSquaresRegressor().fit(X[rows], y[rows]).scorer_
        for rows in [np.arange(400), *rng.integers(400, size=(300, 400))]
    )
    low, high = shape_band(line, refits, 0, np.array([3.0]))
    assert (high - low).item() / 2 == pytest.approx(1.96 * 3 / 400**0.5, rel=0.2)  # the bootstrap is random
