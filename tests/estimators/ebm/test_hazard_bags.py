"""The kernels between sweeps, against a plain table with a row for each patient and period."""

import numpy as np
import pytest

import riskglass as rg
from riskglass.estimators.ebm.bags import SMOOTH
from riskglass.estimators.ebm.hazard_kernels import PRIOR_EVENTS
from tests.simulated_follow_up import simulate


@pytest.mark.parametrize("has_trend", [False, True])
def test_the_derivatives_and_the_held_out_loss_are_poissons(has_trend):
    X, y, _ = simulate(300, competing=0.1)
    rng, estimator = np.random.default_rng(0), rg.EBMSurvival()
    grid, target, _ = estimator._problem(estimator._training_set(X, y, rng.uniform(0.5, 2, 300)))
    bags = target.bags(grid, SMOOTH, rng)
    if has_trend:
        bags = bags.changing(np.array([0.5, 1, 3]), 1)
    bags._go_back(np.exp(rng.normal(0, 0.4, bags.states.shape)))
    periods, weights, lane = bags.periods, target.weights, 3

    places = np.arange(len(periods.lengths))
    spent = np.clip(target.start.fitted[0, :, None] - (periods.lengths.cumsum() - periods.lengths), 0, periods.lengths)
    events = target.classes[:, None] & (periods.last[:, None] == places)
    shapes = np.array([np.ones(len(places)), places - 1])[: len(bags.states)]
    ratios = np.exp(np.log(bags.states[..., lane]).T @ shapes)
    in_bag = weights * (periods.folds != lane)
    counts, at_risk = in_bag @ events, in_bag @ (ratios * spent)
    hazards = ratios * (counts + PRIOR_EVENTS) / (at_risk + PRIOR_EVENTS * at_risk.sum() / counts.sum())

    for output, shape in enumerate(shapes):
        gradient, hessian = bags.derivatives(output)
        assert gradient[:, lane] == pytest.approx(weights * ((events - hazards * spent) @ shape), abs=1e-4)
        assert hessian[:, lane] == pytest.approx(weights * ((hazards * spent) @ shape**2), abs=1e-4)
    losses = weights * (hazards * spent - events * np.log(hazards)).sum(axis=1)
    assert bags.held_out_losses()[in_bag == 0] == pytest.approx(losses[in_bag == 0], abs=1e-4)
