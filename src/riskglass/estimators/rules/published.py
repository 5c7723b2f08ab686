"""The published reductions: by score (Müller and Lió), and RF+HC and RF+HC_CMPR (Mashayekhi and Gras 2015)."""

import numpy as np

from riskglass.estimators.rules.forest import Forest
from riskglass.estimators.rules.kernels import trailing_zeros
from riskglass.kernel import inner_kernel, kernel

K = 4
BONUS = 40  # for the first preferred variable
FIRST_SIZE = 50
RESTARTS = 10
PATIENCE = 500
MOST_ROWS = 4096  # that the climb counts its accuracy on; training rows come shuffled


def rule_scores(counts: np.ndarray, lengths: np.ndarray | None, liking: np.ndarray | float = 0.0) -> np.ndarray:
    """From the rows of each class that each rule covers. `lengths` favours short rules; `liking` sums 1 / rank."""
    right = counts.max(axis=1)
    wrong = counts.sum(axis=1) - right
    scores = (right - wrong) / (right + wrong) + right / (wrong + K) + BONUS * liking
    return scores if lengths is None else scores + right / lengths


def best_by_score(scores: np.ndarray, classes: np.ndarray, size: int) -> np.ndarray:
    """The highest scores, with each class's best rule among them. On a tie the earlier rule goes."""
    ranked = np.argsort(scores, kind="stable")[::-1]
    leads = np.zeros(len(ranked), bool)
    leads[np.unique(classes[ranked], return_index=True)[1]] = True
    return ranked[np.argsort(~leads, kind="stable")[:size]]


def climb(forest: Forest, rules: np.ndarray, scores: np.ndarray, size: int) -> np.ndarray:
    """The places in `rules` of the set of at most `size` whose vote was most accurate, over several climbs."""
    rng, chances = np.random.default_rng(forest.seed), np.maximum(scores, 0) + 1e-6
    y, weights = forest.training.y[:MOST_ROWS].astype(np.int64), forest.training.weights[:MOST_ROWS]
    bits = forest.pool[rules].coverage(np.ascontiguousarray(forest.rows[:, : len(y)]))
    shares = np.bincount(y, weights, forest.counts.shape[1]) / (2 * weights.sum())  # under one vote: they break ties
    ballot = (bits, forest.counts[rules].argmax(axis=1), forest.votes[rules], y, weights)
    results = []
    for _ in range(RESTARTS):
        members, n = np.zeros(min(size, len(rules)) + 1, np.int64), min(size, FIRST_SIZE, len(rules))
        members[:n] = rng.choice(len(rules), n, replace=False, p=chances / chances.sum())
        outsiders = rng.choice(len(rules), 16 * PATIENCE, p=chances / chances.sum())
        tallies, draws = np.tile(shares, (len(y), 1)), rng.random((len(outsiders), 2))
        gain, n = _climb(ballot, tallies, 1 / chances, members, n, outsiders, draws)
        results.append((-round(gain, 6), n, members[:n]))
    return min(results, key=lambda result: result[:2])[2]


@inner_kernel
def _vote(ballot: tuple, tallies: np.ndarray, rule: int, sign: float) -> float:
    """Cast or withdraw a rule's votes, and return the change in the weight of the rows that are right."""
    bits, classes, votes, y, weights = ballot
    change = 0.0
    for word in range(bits.shape[1]):
        rest = bits[rule, word]
        while rest:
            row = 64 * word + trailing_zeros(rest)
            for after in range(2):
                tallies[row, classes[rule]] += after * sign * votes[rule]
                right = True
                for other in range(tallies.shape[1]):
                    right &= tallies[row, other] - tallies[row, y[row]] < (1e-9 if other >= y[row] else -1e-9)
                change += (2 * after - 1) * right * weights[row]
            rest &= rest - 1
    return change


@kernel
def _climb(
    ballot: tuple, tallies: np.ndarray, weakness: np.ndarray, members: np.ndarray, n: int, outsiders: np.ndarray,
    draws: np.ndarray,
) -> tuple[float, int]:  # fmt: skip
    """Add, remove or swap one rule at a time. Returns the gain in accuracy over no rules, and the members' number."""
    gain, rejected = 0.0, 0
    for place in range(n):
        gain += _vote(ballot, tallies, members[place], 1.0)
    for step in range(len(outsiders)):
        adds, removes, total, weakest = draws[step, 0] < 2 / 3, draws[step, 0] > 1 / 3, 0.0, 0
        for place in range(n):
            adds &= members[place] != outsiders[step]
            total += weakness[members[place]]
        total *= draws[step, 1]
        while weakest < n - 1 and total > weakness[members[weakest]]:
            total -= weakness[members[weakest]]
            weakest += 1
        removes |= adds and n == len(members) - 1
        removes &= adds or n > 1
        change = _vote(ballot, tallies, outsiders[step], 1.0) if adds else 0.0
        change += _vote(ballot, tallies, members[weakest], -1.0) if removes else 0.0
        if change > 1e-9 or (change > -1e-9 and removes and not adds):
            members[n] = outsiders[step]
            n += adds - removes
            members[weakest] = members[n] if removes else members[weakest]
            gain, rejected = gain + change, 0
            continue
        if adds:
            _vote(ballot, tallies, outsiders[step], -1.0)
        if removes:
            _vote(ballot, tallies, members[weakest], 1.0)
        rejected += 1
        if rejected == PATIENCE:
            break
    return gain, n
