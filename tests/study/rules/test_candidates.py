import numpy as np
import pytest

from riskglass import Plan, read_cohort
from riskglass.model.scorers.rules import all_hold
from riskglass.study.planning.completion import complete_plan
from riskglass.study.rules import candidates as rule_candidates
from riskglass.study.rules.candidates import candidate_rules
from riskglass.study.rules.folds import RuleFolds
from tests.simulated_rules import simulated


def folds_of(n, seed=0):
    X, y, _ = simulated(n, seed)
    cohort = read_cohort(X.assign(ill=y), "ill")
    plan = Plan(models="rules", settings={"rules": {"n_trees": 30}}, validation={"folds": 3})
    return RuleFolds(cohort, complete_plan(plan, cohort)[0], n_jobs=1)


def test_a_candidates_figures_are_those_of_its_two_by_two_table_and_the_strongest_comes_first():
    folds, correlations = folds_of(200), []
    ill = folds.cohort.outcome == 1
    for rule in candidate_rules(folds):
        holds = all_hold(rule.conditions, folds.cohort.matrix)
        a, b, c, d = (np.sum(rows & side) + 0.5 for rows in (holds, ~holds) for side in (ill, ~ill))
        assert rule.points[0] == pytest.approx(np.log(a * d / b / c), abs=0.0051)  # rounded
        assert (rule.support, rule.precision) == pytest.approx((holds.mean(), np.mean(ill[holds] == rule.favours)))
        assert holds.sum() >= 5
        correlations.append(np.corrcoef(holds, ill == rule.favours)[0, 1])
    assert len(correlations) > 100
    assert np.diff(correlations).max() < 1e-9


def test_every_variable_has_its_candidates(monkeypatch):
    monkeypatch.setattr(rule_candidates, "MOST_CANDIDATES", 25)
    used = [condition.variable for rule in candidate_rules(folds_of(200)) for condition in rule.conditions]
    assert np.bincount(used, minlength=5).min() >= 5


def test_the_best_candidates_held_out_precision_is_nearer_than_the_apparent_one_to_that_on_new_patients():
    X, y, _ = simulated(5000, seed=9)
    errors = []
    for seed in range(6):
        folds = folds_of(150, seed)
        new = folds.validate({"max_rules": 1}).model.conform(X).matrix
        for rule in candidate_rules(folds)[:50]:
            truth = np.mean(y[all_hold(rule.conditions, new)] == rule.favours)
            errors.append([rule.precision - truth, rule.held_out_precision - truth])
    apparent, held_out = np.mean(errors, axis=0)
    assert abs(held_out) < apparent / 2
