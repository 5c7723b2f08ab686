"""Who is still followed at each time: censoring weights, and the observed risk of Kaplan-Meier and Aalen-Johansen.

The observed risk is the total censoring weight of the events, which is those estimators by another route
(Satten and Datta 2001). Of tied times, events come before censoring.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from riskglass.errors import DataError
from riskglass.stats.targets.base import as_numbers

CENSORED, EVENT = 0, 1  # any higher status is a competing cause


def status_and_time(y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The checked fields of an outcome array. Under other names, as scikit-survival allows, the status comes first."""
    outcome = np.asarray(y)
    names = outcome.dtype.names or ()
    if len(names) != 2 or outcome.ndim != 1:
        raise DataError('Give a time to an event as np.rec.fromarrays([status, time], names="status,time").')
    of_status, of_time = names[::-1] if names[0] == "time" or names[1] == "status" else names
    status, time = as_numbers(outcome[of_status], "statuses"), as_numbers(outcome[of_time], "times")
    if np.any((status < 0) | (status != np.floor(status))):
        raise DataError("Code the status as 0 for censored, 1 for the event, and 2 and up for competing causes.")
    if np.any(time < 0):
        raise DataError("Some times are negative. Give the time from the start of follow-up.")
    return status.astype(np.intp), time


@dataclass(frozen=True, eq=False)
class FollowUp:
    """Rows on the steps of their distinct `times`. Those followed through the horizon share one more step, the last.

    Methods that give an influence give each row's derivative with respect to the logarithm of its weight.
    """

    times: np.ndarray
    steps: np.ndarray
    status: np.ndarray  # at the horizon
    weights: np.ndarray

    @classmethod
    def until(cls, horizon: float, status: np.ndarray, time: np.ndarray, weights: np.ndarray) -> Self:
        through = followed_through(horizon, status, time)
        times, earlier = np.unique(time[~through], return_inverse=True)
        steps = np.full(len(time), len(times))
        steps[~through] = earlier
        return cls(times, steps, np.where(through, CENSORED, status), weights)

    def among(self, rows: np.ndarray) -> Self:
        """With no weight on the rows outside a mask."""
        return replace(self, weights=np.where(rows, self.weights, 0.0))

    @cached_property
    def had_event(self) -> np.ndarray:
        return (self.status == EVENT).astype(np.intp)

    @cached_property
    def lost(self) -> np.ndarray:
        """A mask of the rows that were censored before the horizon."""
        return (self.status == CENSORED) & (self.steps < len(self.times))

    def by_step(self, values: np.ndarray) -> np.ndarray:
        return np.bincount(self.steps, values, len(self.times) + 1)

    @cached_property
    def _losses(self) -> tuple[np.ndarray, np.ndarray]:
        """At each step, the share that is censored of those who had no event, and the weight that stays."""
        lost, staying = self.by_step(np.where(self.lost, self.weights, 0.0)), total_after(self.by_step(self.weights))
        return divided(lost, lost + staying), staying

    @cached_property
    def still_followed(self) -> np.ndarray:
        """G(t-): the chance of not being censored before each step."""
        return np.append(1.0, np.cumprod(1 - self._losses[0][:-1]))

    @cached_property
    def censoring_weights(self) -> np.ndarray:
        """The weights of the rows whose outcome is known, raised to stand for the others too, which get 0."""
        return np.where(self.lost, 0.0, divided(self.weights, self.still_followed[self.steps]))

    def with_censoring(self, influence: np.ndarray) -> np.ndarray:
        """From the influence of the censoring weights to that of the rows, from which those weights were estimated."""
        share_lost, staying = self._losses
        pull = divided(total_after(self.by_step(influence)), staying)
        expected = share_lost * pull
        before = np.cumsum(expected) - expected
        at_own_step = np.where(self.lost, (pull - expected)[self.steps], 0.0)
        return influence + self.weights * (at_own_step - before[self.steps])

    def total(self, values: np.ndarray) -> tuple[float, np.ndarray]:
        """The weighted total that `values` would have if nobody were censored, and each row's influence on it."""
        parts = self.censoring_weights * values
        return float(parts.sum()), self.with_censoring(parts)

    def observed_risk(self) -> tuple[float, np.ndarray]:
        """Of the event by the horizon, with each row's influence. The weights must sum to 1."""
        risk, influence = self.total(self.had_event)
        return min(risk, 1.0), influence - risk * self.weights


def followed_through(horizon: float, status: np.ndarray, time: np.ndarray) -> np.ndarray:
    """A mask of the rows that count as free of every event at the horizon.

    The usual rule takes those followed past it. Where follow-up was ended at the horizon itself, that would leave few
    or none, so those censored there count too if they are the greater number.
    """
    past, ended = time > horizon, (time == horizon) & (status == CENSORED)
    return past | ended if ended.sum() > past.sum() else past


def total_after(amounts: np.ndarray) -> np.ndarray:
    """The total of the later steps, which are on the last axis."""
    totals = np.zeros(amounts.shape)
    totals[..., :-1] = np.cumsum(amounts[..., :0:-1], axis=-1)[..., ::-1]
    return totals


def divided(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """With 0 where nobody is left to divide by."""
    return np.divide(top, bottom, out=np.zeros(np.shape(top)), where=bottom > 0)
