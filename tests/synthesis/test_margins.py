import numpy as np
import pytest

from riskglass.synthesis.margins import Margin


@pytest.mark.parametrize("side", [1, -1])
@pytest.mark.parametrize("visits", [1, 3])
def test_a_margin_does_not_tell_how_far_out_one_patient_lies(side, visits):
    patients = np.repeat(np.arange(100), visits)
    values = np.random.default_rng(0).normal(size=100)[patients]
    far, farther = (Margin.learn(np.where(patients == 0, side * value, values), patients) for value in (90, 900))
    np.testing.assert_allclose(far.values, farther.values)
    assert np.abs(far.values).max() < 4


def test_a_margin_keeps_the_mean_of_a_tail_without_an_outlier():
    tail = [96, 98, 101, 105, 112]
    margin = Margin.learn(np.append(np.arange(95.0), tail), np.arange(100))
    assert margin.values[-2:].mean() == pytest.approx(np.mean(tail))
