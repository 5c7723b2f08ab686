import numpy as np
import pytest

from riskglass.estimators.baseline_hazard import SortedOutcomes
from riskglass.stats.survival.cox import fit_cox
from tests.simulated_follow_up import simulate


def test_the_baseline_at_a_horizon_is_that_of_the_plain_cox_fit():
    X, y, _ = simulate(400)
    y.time = y.time.round(1)
    cox = fit_cox(X, y)
    outcomes = SortedOutcomes(y.status, y.time, np.ones(400), np.arange(400), [0.77, 3])
    baseline = outcomes.baseline(X.to_numpy() @ cox.coefficients[:, None])
    ours = np.interp([0.77, 3], baseline.times, baseline.hazards[0].cumsum())
    assert ours == pytest.approx(cox.baseline_hazard([0.77, 3]))


@pytest.mark.parametrize("seed", range(5))
def test_each_rate_stands_on_five_patients_and_on_nobodys_own_time(seed):
    _, y, _ = simulate(120, seed, competing=0.05, censoring=0.4)
    rows = np.repeat(np.arange(120), 3)
    baseline = SortedOutcomes(y.status[rows], y.time[rows], np.ones(360), rows, []).baseline(np.zeros((360, 2)))
    assert not np.isin(baseline.times, y.time[y.time < 5]).any()
    for cause, hazards in enumerate(baseline.hazards, 1):
        rates = hazards / np.diff(baseline.times, prepend=0)
        ends = baseline.times[np.append(np.abs(np.diff(rates)) > 1e-9, True)]
        counts = np.histogram(y.time[y.status == cause], np.append(0, ends))[0]
        assert ((counts == 0) | (counts >= min(5, counts.sum()))).all()
