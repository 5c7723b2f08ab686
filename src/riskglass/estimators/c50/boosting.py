"""One tree, or a committee in which each tree attends to the rows that the last one got wrong."""

from dataclasses import replace
from decimal import ROUND_CEILING, Context

import numpy as np

from riskglass.estimators.c50.growing import Cases, Grower, Node
from riskglass.estimators.c50.pruning import Pruner, prune_globally
from riskglass.model.scorers.c50 import C50Scorer


def fit_trees(grower: Grower, weights: np.ndarray, trials: int, confidence: float, global_pruning: bool) -> C50Scorer:
    n_rows, priors = len(weights), np.bincount(grower.y, weights, grower.n_classes) / weights.sum()
    trees: list[Node] = []
    votes, weights = np.zeros((n_rows, grower.n_classes)), weights.copy()
    for trial in range(trials):
        cases = Cases(np.flatnonzero(weights), weights[weights > 0])
        grower = replace(grower, whole_weights=weights)
        tree = grower.grow(cases)[0]
        Pruner(grower, confidence).prune(tree, cases)
        if global_pruning:
            prune_globally(tree)
        if trials == 1 or not tree.children:
            trees = trees or [tree]
            break
        vote = _as_scorer([tree], grower, priors).committee.tally(grower.columns.T)
        wrong = (vote.argmax(axis=1) != grower.y) & (weights > 0)
        if trees and weights[wrong].sum() >= 0.49 * weights.sum():
            break
        trees.append(tree)
        if weights[wrong].sum() < 0.1:
            break
        votes += vote
        weights = _reweighted(weights, wrong)
        if 2 * len(trees) > trials:  # Give up on a row whose vote the remaining trees cannot turn.
            weights[votes.max(axis=1) - votes[np.arange(n_rows), grower.y] > trials - len(trees)] = 0
        if not weights.any():
            break
        weights *= np.count_nonzero(weights) / weights.sum()
        if trial == 0:
            grower = replace(grower, leaves_per_row=1.1 * len(tree.leaves()) / n_rows)
    return _as_scorer(trees if len(trees) > 2 else trees[:1], grower, priors)


def _reweighted(weights: np.ndarray, wrong: np.ndarray) -> np.ndarray:
    """Move half-way towards equal weight on the right and the wrong rows. Wrong rows gain alike, unlike in AdaBoost."""
    right_weight = weights[~wrong].sum()
    moved = max(right_weight - weights[wrong].sum(), 0) / 4
    return np.where(wrong, weights + moved / wrong.sum(), weights * (1 - moved / (right_weight or 1)))


def _readable(threshold: float, values: np.ndarray, are_cuts: bool) -> float:
    """The largest training value not above the threshold. A long one, which could point to a patient, is rounded up."""
    below, above = float(values[values <= threshold].max()), values[values > threshold].min()
    if are_cuts:
        return below
    rounded = (float(Context(digits, ROUND_CEILING).create_decimal(repr(below))) for digits in range(4, 18))
    return next(value for value in rounded if value < above)


def _as_scorer(trees: list[Node], grower: Grower, priors: np.ndarray) -> C50Scorer:
    nodes = list(trees)
    for node in nodes:  # breadth first, so that each node's children are neighbours
        nodes += node.children
    variables, thresholds, routes = np.full(len(nodes), -1), np.zeros(len(nodes)), [np.zeros(0, np.int64)]
    n_routes = np.zeros(len(nodes), np.int64)
    for place, node in enumerate(nodes):
        if (question := node.question) is None:
            continue
        variables[place] = question.variable
        if question.routes is None:
            thresholds[place] = _readable(
                question.threshold, grower.columns[question.variable], grower.patients is not None
            )
        else:
            routes.append(question.routes)
            n_routes[place] = len(question.routes)
    return C50Scorer(
        width=np.array([len(grower.columns)]),
        variables=variables,
        thresholds=thresholds,
        n_children=np.array([len(node.children) for node in nodes]),
        n_routes=n_routes,
        routes=np.concatenate(routes),
        counts=np.array([node.counts for node in nodes], np.float64),
        priors=priors,
        slope=np.ones(1),
        shift=np.zeros(1 if len(priors) == 2 else len(priors)),
    )
