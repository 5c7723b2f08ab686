"""Between two sweeps over the terms: each bag's baseline hazard, and what each row then says of a step.

Time is cut into periods, and measured as the cumulative hazard of a model with no variable. So a baseline that is
level within each period uses the exact times, and the loss is Poisson's with one row for each patient.

A sweep gets each row's Hessian, which its steps multiply, and a target, which is that plus the negative gradient. So
`ratios` are divided by the Hessians before a sweep, and multiplied by them after it.
"""

from typing import Any, NamedTuple

import numpy as np

from riskglass.estimators.ebm.lanes import larger, load, smaller, spread, store
from riskglass.kernel import inner_kernel, kernel

TINY = 1e-12
LARGEST_RATIO = 1e8  # of hazards, so that sums stay within single precision
LARGEST_TREND = 16.0  # of one period's hazard ratio to the last's. As a power of 2, it and its inverse are exact.
PRIOR_EVENTS = 0.1  # in each period, so that a held-out event is possible where the bag has none


class Periods(NamedTuple):
    events: np.ndarray  # (rows,): 1 for an event of the cause, else 0
    last: np.ndarray  # (rows,): the period in which the row ends
    part: np.ndarray  # (rows,): how long it spends there
    lengths: np.ndarray  # (periods,)
    middle: int  # the period in which a trend adds nothing
    weights: np.ndarray
    folds: np.ndarray
    in_bag: np.ndarray
    counts: np.ndarray  # (periods, 8): the weight of each bag's events


@inner_kernel
def _set_rates(periods: Periods, rates: np.ndarray) -> None:
    """Turn each period's weighted time at risk into its baseline hazard."""
    all_events, all_time = spread(TINY), spread(TINY)
    for period in range(len(rates)):
        all_events += load(periods.counts, period)
        all_time += load(rates, period)
    prior_time = PRIOR_EVENTS * all_time / all_events
    for period in range(len(rates)):
        store(rates, period, (load(periods.counts, period) + PRIOR_EVENTS) / (load(rates, period) + prior_time))


@inner_kernel
def _within(ratio: Any, largest: float) -> Any:
    return larger(smaller(ratio, largest), 1 / largest)


@kernel
def refresh_proportional(
    ratios: np.ndarray, periods: Periods, hessians: np.ndarray, held_out: np.ndarray, work: np.ndarray
) -> None:
    """Set `hessians` (1, rows, 8), which are the expected events, from the hazard `ratios` (1, rows, 8).

    `held_out` (2, rows) gets each row's expected events and its last hazard, in the lane that holds it out.
    """
    rates, passing, before = work[0], work[1], work[2]
    work[:] = 0
    for row in range(np.uint64(len(periods.last))):
        ratio, last = _within(load(ratios, row), LARGEST_RATIO), periods.last[row]
        store(ratios, row, ratio)
        ratio *= load(periods.in_bag, periods.folds[row]) * periods.weights[row]
        store(rates, last, load(rates, last) + ratio * periods.part[row])
        store(passing, last, load(passing, last) + ratio)
    later = spread(0)
    for period in range(len(rates) - 1, -1, -1):
        store(rates, period, load(rates, period) + later * periods.lengths[period])
        later += load(passing, period)
    _set_rates(periods, rates)
    for period in range(1, len(rates)):
        store(before, period, load(before, period - 1) + load(rates, period - 1) * periods.lengths[period - 1])
    for row in range(np.uint64(len(periods.last))):
        last, lane = periods.last[row], periods.folds[row]
        expected = load(ratios, row) * (load(before, last) + load(rates, last) * periods.part[row])
        store(hessians, row, expected + TINY)
        held_out[0, row], held_out[1, row] = hessians[0, row, lane], ratios[0, row, lane] * rates[last, lane]


@inner_kernel
def _first_ratio(ratio: Any, trend: Any, middle: int) -> Any:
    inverse = 1 / trend
    for _ in range(middle):
        ratio *= inverse
    return ratio


@kernel
def refresh_changing(
    ratios: np.ndarray,
    periods: Periods,
    spent: np.ndarray,
    hessians: np.ndarray,
    targets: np.ndarray,
    held_out: np.ndarray,
    work: np.ndarray,
) -> None:
    """The same where `ratios[1]`, the trend, multiplies the hazard ratio from each period to the next.

    `spent` (rows, periods) is each row's time in each period. `targets` (rows, 8) gets those of the trend.
    """
    rates, hazards, n_rows = work[0], work[1], len(periods.last)
    work[:] = 0
    for row in range(n_rows):
        level = _within(load(ratios, row), LARGEST_RATIO)
        trend = _within(load(ratios, n_rows + row), LARGEST_TREND)
        store(ratios, row, level)
        store(ratios, n_rows + row, trend)
        weight = load(periods.in_bag, periods.folds[row]) * periods.weights[row]
        ratio = _first_ratio(level * weight, trend, periods.middle)
        for period in range(np.uint64(len(rates))):
            store(rates, period, load(rates, period) + ratio * spent[np.uint64(row), period])
            ratio *= trend
    _set_rates(periods, rates)
    for row in range(n_rows):
        trend = load(ratios, n_rows + row)
        ratio = _first_ratio(load(ratios, row), trend, periods.middle)
        expected, first, second, shape = spread(TINY), spread(0), spread(TINY), np.float32(-periods.middle)
        for period in range(np.uint64(len(rates))):
            hazard = ratio * load(rates, period)
            store(hazards, period, hazard)
            within = hazard * spent[np.uint64(row), period]
            expected += within
            first += within * shape
            second += within * (shape * shape)
            ratio *= trend
            shape += np.float32(1)
        last, lane = periods.last[row], periods.folds[row]
        store(hessians, row, expected)
        store(hessians, n_rows + row, second)
        store(targets, row, second - first + periods.events[row] * (np.int64(last) - periods.middle))
        held_out[0, row], held_out[1, row] = hessians[0, row, lane], hazards[last, lane]
