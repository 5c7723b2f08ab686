"""Cox's partial likelihood with Efron's rule for ties, for many fits at once, in time linear in the rows.

Rows are in order of time. `events` has the number of events that each row stands for, and `ranks` are equal where
times are. Of d tied events, the k-th is compared with a risk set that has lost k/d of each of them. A study asks
for thousands of fits, each with its own weights, which `stats.survival.cox` would take one at a time.
"""

from typing import NamedTuple

import numpy as np

from riskglass.kernel import kernel

_MOST_COPIES = 1000  # whole weights up to this are counts of patients, and larger ones only relative
_ROUNDING = 1e-6


class RiskSetSums(NamedTuple):
    """Sums over the events, each with its weight, of what describes their risk sets."""

    exposures: np.ndarray  # (fits, rows): the baseline hazard that each row lived through
    log_totals: np.ndarray  # (fits,): of the logarithm of the risk set's total ratio
    squared_means: np.ndarray  # (fits,): of the square of the risk set's mean change
    steps: np.ndarray  # (rows,): the last fit's baseline hazard at each time, in the first row with that time


def risk_sets(
    events: np.ndarray,
    ranks: np.ndarray,
    ratios: np.ndarray,
    weights: np.ndarray,
    change: np.ndarray | None = None,
    with_logs: bool = False,
) -> RiskSetSums:
    """`ratios` (of hazards), `weights` and any `change` of scores are (fits, rows). What is not asked for is 0."""
    n_fits, n_rows = ratios.shape
    sums = RiskSetSums(np.empty((n_fits, n_rows), ratios.dtype), np.zeros(n_fits), np.zeros(n_fits), np.zeros(n_rows))
    arrays = (events, ranks, ratios, weights, ratios[:0] if change is None else change)
    _sum_risk_sets(*(np.ascontiguousarray(array, ratios.dtype) for array in arrays), with_logs, *sums)
    return sums


def events_and_ranks(is_event: np.ndarray, times: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A row whose weight is a whole multiple of the least is so many tied patients, as the copies of a row would be."""
    copies = weights / weights.min()
    if copies.max() > _MOST_COPIES or np.abs(copies - copies.round()).max() > _ROUNDING:
        copies = np.ones(len(weights))
    return np.where(is_event, copies.round(), 0), np.unique(times, return_inverse=True)[1].astype(np.float64)


@kernel
def _sum_risk_sets(
    events: np.ndarray,
    ranks: np.ndarray,
    ratios: np.ndarray,
    weights: np.ndarray,
    change: np.ndarray,
    with_logs: bool,
    exposures: np.ndarray,
    log_totals: np.ndarray,
    squared_means: np.ndarray,
    steps: np.ndarray,
) -> None:
    n_rows, has_change = len(events), len(change) > 0
    spared = np.zeros(n_rows)  # the part of each step that its own events did not live through
    for fit in range(len(ratios)):
        total = total_change = tied = tied_change = tied_weight = n_tied = 0.0
        for row in range(n_rows - 1, -1, -1):
            share = np.float64(weights[fit, row]) * ratios[fit, row]
            moved = share * change[fit, row] if has_change else 0.0
            total, total_change = total + share, total_change + moved
            if events[row] > 0 and weights[fit, row] > 0:
                tied, tied_change = tied + share, tied_change + moved
                tied_weight, n_tied = tied_weight + weights[fit, row], n_tied + events[row]
            steps[row] = spared[row] = 0.0
            if n_tied > 0 and (row == 0 or ranks[row - 1] != ranks[row]):
                weight = tied_weight / n_tied
                for k in range(int(n_tied)):
                    gone = k / n_tied
                    inverse = 1 / (total - gone * tied)
                    steps[row] += weight * inverse
                    spared[row] += weight * inverse * gone
                    if has_change:
                        squared_means[fit] += weight * ((total_change - gone * tied_change) * inverse) ** 2
                    if with_logs:
                        log_totals[fit] -= weight * np.log(inverse)
                tied = tied_change = tied_weight = n_tied = 0.0
        cumulative = spared_now = 0.0
        for row in range(n_rows):
            cumulative += steps[row]
            if row == 0 or ranks[row - 1] != ranks[row]:
                spared_now = spared[row]
            exposures[fit, row] = cumulative - spared_now if events[row] > 0 else cumulative
