import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskglass.model.hazards import BaselineHazard


def random_baseline(rng, n_causes=2):
    shapes = np.vstack([np.ones(5), rng.normal(size=5)])
    return BaselineHazard(np.array([1.0, 2, 4, 7, 10]), rng.uniform(0, 0.3, (n_causes, 5)), shapes)


def test_risks_are_those_of_many_small_steps():
    rng, step = np.random.default_rng(0), 1e-4
    baseline, scores = random_baseline(rng), rng.normal(size=4)
    times = np.arange(0, 8.5, step) + step / 2
    interval = np.searchsorted(baseline.times, times)
    rates = baseline.hazards / np.diff(baseline.times, prepend=0) * np.exp(scores.reshape(2, 2) @ baseline.shapes)
    gained = rates[:, interval] * step
    free = np.exp(-(gained.sum(axis=0).cumsum() - gained.sum(axis=0) / 2))
    assert baseline.risks(scores, 8.5)[:, 0] == pytest.approx((free * gained).sum(axis=1), abs=1e-6)


@given(seed=st.integers(0, 999), size=st.sampled_from([0.1, 3, 1e6]))
def test_risks_start_at_zero_rise_with_time_and_sum_to_at_most_one(seed, size):
    rng = np.random.default_rng(seed)
    risks = random_baseline(rng, 3).risks(size * rng.normal(size=(5, 6)), np.linspace(0, 12, 40))
    assert not risks[..., 0].any()
    assert (np.diff(risks) >= -1e-15).all()
    assert (risks.sum(axis=1) <= 1 + 1e-12).all()
