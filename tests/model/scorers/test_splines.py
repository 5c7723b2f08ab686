from dataclasses import replace

import numpy as np
import pytest
from scipy.interpolate import CubicSpline

from riskglass.model.scorers.splines import SplineScorer

KNOTS = np.array([40.0, 55, 62, 80])


@pytest.fixture
def scorer():
    curves = np.array([[0.3, 1, -4, 9], [0, 0, 0, 0]])[..., None]
    effects = np.array([[-1.0], [2.0]])
    return SplineScorer(
        np.ones(1), np.array([KNOTS, KNOTS]), curves, np.array([[7.0], [8]]), np.array([0, 0, 2]), effects
    )


def test_a_curve_is_the_natural_spline_through_its_knots_and_straight_beyond(scorer):
    natural = CubicSpline(KNOTS, scorer.term_scores(0, KNOTS)[:, 0], bc_type="natural")
    values = np.linspace(-100, 300, 801)
    inside = values.clip(40, 80)
    assert scorer.term_scores(0, values)[:, 0] == pytest.approx(
        natural(inside) + natural(inside, 1) * (values - inside)
    )


def test_a_missing_value_or_unknown_code_has_the_effect_of_missing(scorer):
    matrix = np.array([[np.nan, 0], [40, 1], [40, np.nan], [40, 2], [40, -1]])
    assert scorer.scores(matrix)[:, 0] == pytest.approx([7, 3.3, 9.3, 9.3, 9.3])


def test_absurd_values_give_finite_scores(scorer):
    assert np.isfinite(scorer.scores(np.array([[1e308, 0], [-np.inf, 1e308]]))).all()


@pytest.mark.parametrize(
    "change",
    [
        {"knots": np.zeros((2, 4))},
        {"level_starts": np.array([0, 3, 2])},
        {"level_starts": np.array([0, 0, 3])},
        {"missing": np.full((2, 1), np.nan)},
        {"intercept": np.zeros(2)},
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(scorer, change):
    with pytest.raises(ValueError, match=r"order|match|finite"):
        replace(scorer, **change)
