"""Estimating a model's baseline hazard, on round times and with no step that is a few patients' own."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.estimators.cuts import choose_cuts
from riskglass.estimators.partial_likelihood import events_and_ranks, risk_sets
from riskglass.model.hazards import LARGEST_LOG_RATIO, BaselineHazard

_MOST_INTERVALS = 40  # each then adds a few hundredths of the events, and a straight line through it is close enough


class SortedOutcomes:
    """The training rows' outcomes in order of time, and the times at which a baseline may be stored."""

    def __init__(
        self,
        status: np.ndarray,
        times: np.ndarray,
        weights: np.ndarray,
        patients: np.ndarray,
        horizons: Sequence[float],
    ) -> None:
        self._order = np.argsort(times)
        self.status, self.times, self.weights, self.patients = (
            column[self._order] for column in (status, times, weights, patients)
        )
        ended = self.status > 0
        self._events, self._ranks = events_and_ranks(ended, self.times, self.weights)
        cuts = choose_cuts(self.times[ended, None], self.patients[ended], _MOST_INTERVALS, at_most=True)[0]
        end = self._end()
        self.grid = np.unique([*cuts[(cuts > 0) & (cuts < end)], end, *horizons])
        self._is_horizon = np.isin(self.grid, horizons)
        self._starts = np.append(0, np.searchsorted(self.times, self.grid, "right"))  # each interval's first row

    def _end(self) -> float:
        """The time to which five patients were followed. Unless five share it, it is rounded up to two digits."""
        longest = np.zeros(self.patients.max() + 1)
        np.maximum.at(longest, self.patients, self.times)
        longest.sort()
        end = longest[-FEWEST_PATIENTS:][0] or longest[-1] or 1.0
        if np.count_nonzero(longest == end) >= FEWEST_PATIENTS:
            return float(end)
        step = 10 ** (np.floor(np.log10(end)) - 1)
        return float(f"{np.ceil(end / step) * step:.2g}")

    def baseline(self, scores: np.ndarray, shapes: np.ndarray | None = None) -> BaselineHazard:
        """Efron's estimate, given the training rows' `scores` and any `shapes` over the intervals of `grid`."""
        shapes = np.ones((1, len(self.grid))) if shapes is None else shapes
        by_cause = scores[self._order].reshape(len(scores), -1, len(shapes))
        causes = range(by_cause.shape[1])
        hazards = [self._pooled(1 + k, self._hazards(1 + k, by_cause[:, k], shapes)) for k in causes]
        return BaselineHazard(self.grid, np.array(hazards), shapes)

    def _hazards(self, cause: int, scores: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """What each interval adds. Tied events of all causes leave the risk set together, as in Aalen and Johansen."""
        tie = self._ranks.astype(np.intp)
        own, of_any = (np.bincount(tie, self.weights * rows) for rows in (self.status == cause, self.status > 0))
        own_share = (own / np.where(of_any > 0, of_any, 1))[tie]
        steps = np.zeros(len(tie))
        changes = 1 + np.flatnonzero(np.diff(shapes).any(axis=0))
        for first, last in pairwise([0, *changes, len(self.grid)]):
            later, n_within = slice(self._starts[first], None), self._starts[last] - self._starts[first]
            log_ratios = np.clip(scores[later] @ shapes[:, first], -LARGEST_LOG_RATIO, LARGEST_LOG_RATIO)
            sums = risk_sets(
                self._events[later], self._ranks[later], np.exp(log_ratios)[None], self.weights[None, later]
            )
            steps[later][:n_within] = sums.steps[:n_within]
        return np.diff(np.append(0, np.cumsum(steps * own_share))[self._starts])

    def _pooled(self, cause: int, hazards: np.ndarray) -> np.ndarray:
        """Give one rate to each run of intervals that it takes for five patients to have the cause.

        A run never spans a horizon, where the cumulative hazard stays exact.
        """
        ends: list[int] = []
        seen: set[int] = set()
        may_extend = False
        for interval, (first, last) in enumerate(pairwise(self._starts.tolist())):
            with_cause = self.patients[first:last][self.status[first:last] == cause]
            seen.update(with_cause.tolist())
            is_full, is_fixed = len(seen) >= FEWEST_PATIENTS, self._is_horizon[interval] or last == self._starts[-1]
            if is_fixed and seen and not is_full and may_extend:
                ends.pop()
            if is_full or is_fixed:
                ends.append(interval)
                seen, may_extend = set(), not is_fixed
        cumulative = np.interp(self.grid, np.append(0, self.grid[ends]), np.append(0, np.cumsum(hazards)[ends]))
        return np.maximum(np.diff(cumulative, prepend=0), 0)
