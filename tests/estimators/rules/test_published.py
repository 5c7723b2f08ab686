import numpy as np
import pytest

from riskglass.estimators.rules.estimator import RuleSetClassifier
from riskglass.estimators.rules.published import best_by_score, climb, rule_scores
from tests.simulated_rules import simulated

pytestmark = pytest.mark.kernels


def test_scores_equal_the_worked_example():
    counts, length = np.array([[2.0, 20.0]]), np.array([3])
    assert rule_scores(counts, None) == pytest.approx([4.151515])
    assert rule_scores(counts, length) == pytest.approx([10.818182])
    assert rule_scores(counts, length, liking=1 / 2) == pytest.approx([30.818182])


def test_the_lowest_scores_go_but_every_class_keeps_a_rule():
    scores, classes = np.array([9.0, 8, 8, 1, 2]), np.array([1, 1, 1, 0, 0])
    assert sorted(best_by_score(scores, classes, 3)) == [0, 2, 4]


def test_the_climb_votes_more_accurately_than_the_best_scores_or_its_random_starts():
    forest = RuleSetClassifier(1, n_trees=30).fit(*simulated(400)[:2]).forest_
    leaves, y = np.flatnonzero(forest.votes), forest.training.y
    scores, classes = rule_scores(forest.counts[leaves], None), forest.counts[leaves].argmax(axis=1)

    def accuracy(kept):
        margins = ((2 * classes - 1) * forest.votes[leaves])[kept] @ forest.pool[leaves[kept]].holds(forest.real)
        return np.mean(np.where(margins == 0, y.mean() > 0.5, margins > 0) == y)

    climbed, rng = climb(forest, leaves, scores, 8), np.random.default_rng(0)
    others = [best_by_score(scores, classes, 8), *(rng.choice(len(leaves), 8, False) for _ in range(200))]
    assert len(set(climbed)) == len(climbed) <= 8
    assert accuracy(climbed) > max(map(accuracy, others))
