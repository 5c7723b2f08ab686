"""Pruning: first each subtree by its pessimistic errors, then the whole tree by cost against complexity."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from riskglass.estimators.c50.growing import Cases, Grower, Node

# C5.0 interpolates the normal deviate in this table rather than computing it.
_CONFIDENCES = (0, 0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.4, 1)
_DEVIATES = (4, 3.09, 2.58, 2.33, 1.65, 1.28, 0.84, 0.25, 0)
_SLACK = 0.1  # a simpler tree wins if it is charged no more than this above the other


@dataclass(frozen=True)
class Pruner:
    grower: Grower
    confidence: float

    def prune(self, node: Node, cases: Cases, depth: int = 0, regrow: bool = True) -> float:
        """Keep the subtree, make it a leaf or raise its largest branch, in place. Returns what it is then charged."""
        node.counts = self.grower.counts(cases)
        as_leaf = self._leaf_charge(node.counts)
        if node.question is None:
            return as_leaf
        parts = zip(node.children, self.grower.divide(node.question, cases), strict=True)
        as_tree = sum(self.prune(child, part, depth + 1) for child, part in parts)
        branch = _largest_eligible(node)
        as_branch = self._charge(branch, cases) if branch else math.inf
        if as_leaf <= min(as_tree, as_branch) + _SLACK:
            node.collapse()
            return as_leaf
        if not (branch and branch.question and as_branch <= as_tree + _SLACK):
            return as_tree
        node.question, node.children = branch.question, branch.children
        if regrow and branch.weight < 0.95 * node.weight:
            regrow = False  # or two tests could take each other's place for ever
            node.children = [self.grower.grow(part, depth + 1)[0] for part in self.grower.divide(node.question, cases)]
        return self.prune(node, cases, depth, regrow)

    def _charge(self, node: Node, cases: Cases) -> float:
        """What the subtree would be charged if it were given these rows."""
        if node.question is None:
            return self._leaf_charge(self.grower.counts(cases))
        return sum(map(self._charge, node.children, self.grower.divide(node.question, cases)))

    def _leaf_charge(self, counts: np.ndarray) -> float:
        weights = counts.tolist()
        errors = sum(weights) - max(weights)
        return errors + self.extra_errors(sum(weights), errors) if any(weights) else 0.0

    def extra_errors(self, weight: float, errors: float) -> float:
        """From a leaf's training errors up to their upper confidence limit."""
        if errors < 1e-6:
            return weight * (1 - self.confidence ** (1 / weight))
        if errors < 0.9999 and weight > 1:
            none = self.extra_errors(weight, 0)
            return none + errors * (self.extra_errors(weight, 1) - none)
        if errors + 0.5 >= weight:
            return 0.67 * (weight - errors)
        corrected, z = errors + 0.5, self._deviate
        spread = z * math.sqrt(corrected * (1 - corrected / weight) + z**2 / 4)
        return weight * (corrected + z**2 / 2 + spread) / (weight + z**2) - errors

    @cached_property
    def _deviate(self) -> float:
        return float(np.interp(self.confidence, _CONFIDENCES, _DEVIATES))


def _largest_eligible(node: Node) -> Node | None:
    asked = node.question
    eligible = [
        child
        for child in node.children
        if asked and child.question and child.weight >= 0.1 * node.weight
        if asked.routes is not None or child.question.variable != asked.variable
    ]
    return max(eligible, key=lambda child: child.weight, default=None)


def prune_globally(root: Node) -> None:
    """Collapse the subtrees that do least for their size, until the errors have grown by one standard error."""
    errors = sum(leaf.leaf_errors for leaf in root.leaves())
    budget = math.sqrt(max(errors * (1 - errors / root.weight), 0))
    while root.children and budget > 0:
        costs: list[tuple[float, float, Node]] = []
        _list_costs(root, costs)
        affordable = [cost for cost in costs if cost[1] <= budget]
        cheapest = min((per_leaf for per_leaf, _, _ in affordable), default=0)
        tied = [(added, node) for per_leaf, added, node in affordable if per_leaf <= cheapest + 1e-6]
        budget -= sum(added for added, _ in tied)
        if not tied or budget < 0:
            return
        for _, node in tied:
            node.collapse()


def _list_costs(node: Node, costs: list[tuple[float, float, Node]]) -> tuple[float, int]:
    """List each subtree's added errors per leaf removed, and in all. Returns the errors and leaves of this one."""
    if not node.children:
        return node.leaf_errors, int(node.weight > 0)
    errors, n_leaves = map(sum, zip(*(_list_costs(child, costs) for child in node.children), strict=True))
    added = node.leaf_errors - errors
    costs.append((added / max(n_leaves - 1, 1), added, node))
    return errors, n_leaves
