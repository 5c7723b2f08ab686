"""The default reduction: add the rule that lowers the log loss most, edit its conditions, and refit all the points."""

import numpy as np

from riskglass.estimators.rules.forest import Forest
from riskglass.estimators.rules.kernels import N_BINS, edit_rule, sum_covered
from riskglass.estimators.rules.points import RIDGE
from riskglass.estimators.rules.pool import Pool

MOST_RULES = 100
SHORTLIST = 300
MOST_VARIABLES = 40
SWEEPS = 2
COST = 0.5  # the fall in deviance that each condition has to bring
LIKING = 0.3  # how much more a rule is worth for using the first preferred variable


def choose_sparse(forest: Forest, scores: np.ndarray, size: int, liking: np.ndarray, allowed: np.ndarray) -> Pool:
    """Up to `size` rules, starting from the pool's best by `scores`, on the `allowed` variables alone."""
    ranked = np.argsort(-scores, kind="stable")[:SHORTLIST]
    shortlist = forest.pool[ranked[np.isfinite(scores[ranked])]]
    if not len(shortlist):
        return shortlist
    search = _Search(forest, shortlist, liking * LIKING, allowed)
    while len(search.rules) < min(size, MOST_RULES) and search.add():
        pass
    for _ in range(SWEEPS):
        for rule in range(len(search.rules)):
            search.edit(rule)
    return Pool(np.append(search.variables, -1)[search.rules.variables], search.rules.masks)


class _Search:
    """The rules so far and their points. It looks at the forest's leading variables only, and numbers them anew."""

    def __init__(self, forest: Forest, shortlist: Pool, liking: np.ndarray, allowed: np.ndarray) -> None:
        order = np.lexsort((-forest.importances, -liking))
        self.variables = np.sort(order[allowed[order]][:MOST_VARIABLES])
        places = np.full(len(allowed) + 1, -1)
        places[self.variables] = np.arange(len(self.variables))
        # A rule loses its conditions on other variables.
        variables = places[shortlist.variables]
        order = np.argsort(variables < 0, axis=1, kind="stable")
        parts = (variables, np.where(variables < 0, -1, shortlist.masks))
        self.shortlist = Pool(*(np.take_along_axis(part, order, axis=1) for part in parts))
        self.bins, self.targets, self.liking = forest.rows[self.variables], forest.guide, liking[self.variables]
        shares = np.array([np.bincount(own, minlength=N_BINS) for own in self.bins]) / self.bins.shape[1]
        nominal, seen = forest.bins.nominal[self.variables], forest.seen[self.variables]
        self.table = (np.ascontiguousarray(self.bins.T), nominal, seen, shares, self.liking)
        self.coverage = self.shortlist.coverage(self.bins)
        self.rules, self.design = self.shortlist[:0], np.ones((1, self.bins.shape[1]))
        self.points, self.is_broad = self.targets.fit(self.design), forest.is_broad

    def add(self) -> bool:
        """Add the best rule, unless it would not repay the cost of its conditions."""
        slopes = self.targets.slopes(self.points @ self.design)
        gains = _gains(sum_covered(self.coverage, slopes), slopes.sum(axis=1))
        rule = self.shortlist[[np.argmax(gains * (1 + self.shortlist.over_variables(self.liking)))]]
        self._improve(rule, slopes, edits=4)
        holds = rule.holds(self.bins)
        if not rule.lengths[0] or _gains(holds @ slopes.T, slopes.sum(axis=1))[0] <= COST * rule.lengths[0]:
            return False
        self.rules, self.design = self.rules + rule, np.vstack([self.design, holds])
        self.points = self.targets.fit(self.design, np.pad(self.points, ((0, 0), (0, 1))), steps=2)
        return True

    def edit(self, number: int) -> None:
        """Let one rule adapt to the others."""
        slopes = self.targets.slopes(self.points @ self.design)
        slopes[:-1] += self.points[:, [number + 1]] * (slopes[-1] * self.design[number + 1])
        rule = self.rules[number : number + 1]
        if self._improve(rule, slopes, edits=2):
            self.design[number + 1] = rule.holds(self.bins)[0]
            self.points = self.targets.fit(self.design, self.points, steps=1)

    def _improve(self, rule: Pool, slopes: np.ndarray, edits: int) -> bool:
        """Edit `rule` in place, and say whether it changed."""
        arguments = (self.table, slopes, slopes.sum(axis=1), RIDGE, COST, (rule.variables[0], rule.masks[0]))
        for made in range(edits):
            before = rule[[0]]
            if not (edit_rule(*arguments) and self.is_broad(rule.holds(self.bins)[0])):
                rule.variables[:], rule.masks[:] = before.variables, before.masks
                return made > 0
        return True


def _gains(sums: np.ndarray, total: np.ndarray) -> np.ndarray:
    share = sums[:, -1:] / total[-1]
    return ((sums[:, :-1] - share * total[:-1]) ** 2 / (share * (1 - share) * total[-1] + RIDGE)).sum(axis=1)
