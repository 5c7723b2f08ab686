import numpy as np
import pytest

from riskglass.estimators.rules.estimator import RuleSetClassifier
from riskglass.estimators.rules.pool import extract
from riskglass.model.scorers.rules import all_hold
from tests.simulated_rules import simulated

pytestmark = pytest.mark.kernels


@pytest.fixture(scope="module")
def forest():
    return RuleSetClassifier(1, max_conditions=15, n_trees=8).fit(*simulated(300)[:2]).forest_


def leaf_of(nodes, row):
    node = 0
    while nodes[node, 0] >= 0:
        node = nodes[node, 2] + (not nodes[node, 1] >> int(row[nodes[node, 0]]) & 1)
    return node


def test_simplified_rules_cover_exactly_the_rows_of_their_leaves(forest):
    for nodes, _ in forest.trees:
        pool, votes = extract([nodes], forest.seen, 15)
        leaves = np.array([leaf_of(nodes, row) for row in forest.real.T])
        walked = {tuple(leaves == leaf) for leaf in np.flatnonzero(nodes[:, 0] < 0)}
        assert set(map(tuple, pool[votes > 0].holds(forest.real))) == walked


@pytest.mark.parametrize("max_conditions", [1, 2, 15])
def test_every_tree_gives_each_row_one_vote_however_short_the_rules(forest, max_conditions):
    pool, votes = extract([nodes for nodes, _ in forest.trees], forest.seen, max_conditions)
    assert pool.lengths.max() <= max_conditions
    assert np.all(votes @ pool.holds(forest.real) == len(forest.trees))


def test_conditions_in_clinical_units_and_bit_sets_agree_with_the_bins(forest):
    holds, y = forest.pool.holds(forest.real), forest.training.y
    for rule, (variables, masks) in enumerate(zip(forest.pool.variables, forest.pool.masks, strict=True)):
        conditions = [forest.bins.condition(v, int(mask)) for v, mask in zip(variables, masks, strict=True) if v >= 0]
        assert np.array_equal(all_hold(conditions, forest.training.matrix), holds[rule])
    assert forest.counts == pytest.approx(holds @ np.column_stack([1 - y, y]))


def test_the_forests_vote_equals_a_plain_walk(forest):
    walked = [[shares[leaf_of(nodes, row)] for nodes, shares in forest.trees] for row in forest.real.T]
    assert forest.risks(forest.training.matrix) == pytest.approx(np.mean(walked, axis=1))
