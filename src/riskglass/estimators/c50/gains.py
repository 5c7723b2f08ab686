"""The best test on each variable at one node. Information is in bits, times the weight that it is measured on."""

import numpy as np

from riskglass.kernel import inner_kernel, kernel

# Sums of fractional weights differ in their last digits with the order of the rows. That must not decide a tie.
ROUNDING = 1e-9


@inner_kernel
def _weighted_log(weight: float) -> float:
    return weight * np.log2(weight) if weight > ROUNDING else 0.0


@inner_kernel
def _information(first: np.ndarray, second: np.ndarray, sign: float) -> float:
    """The weight times the entropy of the class weights `first + sign * second`."""
    total = parts = 0.0
    for label in range(len(first)):
        weight = first[label] + sign * second[label]
        total += weight
        parts += _weighted_log(weight)
    return _weighted_log(total) - parts


@kernel
def best_cuts(
    values: np.ndarray,
    order: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    measured: np.ndarray,
    min_cases: float,
    known: np.ndarray,
    left: np.ndarray,
    found: np.ndarray,
) -> None:
    """Fill `found` with each variable's gain, split information and cut. Without a cut, the gain stays as it is.

    `values` is (variables, rows) and `order` sorts each variable, with NaN last. A variable that is `measured`, unlike
    a category, needs more rows on each side in a large node. `known` and `left` are room for a weight for each class.
    """
    total = weights.sum()
    for variable in range(len(values)):
        column, rows = values[variable], order[variable]
        for label in range(len(known)):
            known[label] = left[label] = 0.0
        n_known = 0
        while n_known < len(rows) and not np.isnan(column[rows[n_known]]):
            known[y[rows[n_known]]] += weights[rows[n_known]]
            n_known += 1
        known_weight = known.sum()
        least = max(min_cases, min(25.0, 0.1 * known_weight / len(known)) if measured[variable] else 0.0) - ROUNDING
        best, best_place, best_left, left_weight, n_candidates = np.inf, 0, 0.0, 0.0, 0
        for place in range(n_known - 1):
            row = rows[place]
            left[y[row]] += weights[row]
            left_weight += weights[row]
            if column[row] < column[rows[place + 1]] and least <= left_weight <= known_weight - least:
                n_candidates += 1
                remaining = _information(left, left, 0.0) + _information(known, left, -1.0)
                if remaining < best - ROUNDING:
                    best, best_place, best_left = remaining, place, left_weight
        if n_candidates:
            below, above = column[rows[best_place]], column[rows[best_place + 1]]
            span = column[rows[n_known - 1]] - column[rows[0]]
            penalty = np.log2(min(float(n_candidates), span / (above - below)))
            sides = _weighted_log(best_left) + _weighted_log(known_weight - best_left)
            middle = below / 2 + above / 2
            found[variable, 0] = (_information(known, known, 0.0) - best - penalty) / total
            found[variable, 1] = (_weighted_log(total) - sides - _weighted_log(total - known_weight)) / total
            found[variable, 2] = middle if middle < above else below


@kernel
def best_grouping(
    table: np.ndarray, total: float, min_cases: float, penalties: np.ndarray, groups: np.ndarray, best: np.ndarray
) -> tuple[float, float]:
    """Merge a category's levels, the most alike first, and return the best grouping's gain and split information.

    `table` is (levels, classes) and is used up. `groups` starts as 0, 1, 2, ..., and `best` receives the first level of
    each level's group. `penalties` has the bits that it takes to name a grouping, by its number of groups.
    """
    best_gain, best_split, base = 0.0, 1.0, 0.0
    for label in range(table.shape[1]):
        base -= _weighted_log(table[:, label].sum())
    known_weight = table.sum()
    base += _weighted_log(known_weight)
    for n_groups in range(len(table), 1, -1):
        gain, split = base - penalties[n_groups], _weighted_log(total) - _weighted_log(total - known_weight)
        n_large, least_loss, kept, merged = 0, np.inf, 0, 0
        for first in range(len(table)):
            if groups[first] == first:
                own, weight = _information(table[first], table[first], 0.0), table[first].sum()
                gain, split = gain - own, split - _weighted_log(weight)
                n_large += weight >= min_cases - ROUNDING
                for second in range(first + 1, len(table)):
                    if groups[second] == second:
                        apart = own + _information(table[second], table[second], 0.0)
                        loss = _information(table[first], table[second], 1.0) - apart
                        if loss < least_loss - ROUNDING:
                            least_loss, kept, merged = loss, first, second
        better = n_large >= 2 and gain > 0 and gain / split >= best_gain / best_split - ROUNDING
        if better:
            best_gain, best_split = gain, split
        for level in range(len(table)):
            best[level] = groups[level] if better else best[level]
            groups[level] = kept if groups[level] == merged else groups[level]
        for label in range(table.shape[1]):
            table[kept, label] += table[merged, label]
    return best_gain / total, best_split / total
