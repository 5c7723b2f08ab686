import numpy as np
import pytest
from scipy.special import logit

from riskglass.model.explain.boundaries import boundaries, posteriors
from riskglass.model.scorers.densities import DensityScorer


def normal_classes(means, intercept):
    ones = np.ones((1, 1, len(means)))
    levels = np.empty((0, len(means)))
    return DensityScorer(np.array(intercept), np.ones(1), ones, ones * means, ones, np.array([0, 0]), levels)


@pytest.mark.parametrize("threshold", [None, 0.1, 0.8])
def test_two_normal_classes_of_one_spread_have_the_textbook_boundary(threshold):
    (found,) = boundaries(normal_classes([3, 1], [logit(0.3)]), 0, -5, 9, threshold)
    assert found == pytest.approx((2 + (logit(0.3) - logit(threshold or 0.5)) / 2, 1, 0))


def test_several_classes_meet_half_way():
    scorer = normal_classes([0, 2, 6], [0.0, 0, 0])
    assert np.array(boundaries(scorer, 0, -3, 9)) == pytest.approx(np.array([(1, 0, 1), (4, 1, 2)]))
    assert posteriors(scorer, 0, np.array([np.nan])) == pytest.approx(1 / 3)
