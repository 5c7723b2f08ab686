"""From log hazard ratios to absolute risks, for a time to an event with any competing causes.

A scorer of such a model has `n_shapes` outputs for each cause, cause after cause. In an interval of time, a cause's log
hazard ratio is the sum of those scores, each times its shape there. Proportional hazards have one shape, which is 1.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from riskglass.model.arrays import PlainArrays
from riskglass.model.scorers.base import row_blocks

LARGEST_LOG_RATIO = 50.0  # so that an absurd value gives a risk of 1, and never NaN


@dataclass(frozen=True, eq=False)
class BaselineHazard(PlainArrays):
    """Each cause's hazard where every score is 0. It is constant within an interval, and 0 after the last.

    Attributes
    ----------
    times : array of shape (intervals,)
        Where each interval ends. The first starts at 0. They are round numbers, and no patient's own time.
    hazards : array of shape (causes, intervals)
        The cumulative hazard that each interval adds. Cause 0 is the event of interest.
    shapes : array of shape (shapes, intervals)
        The first row is all 1.
    """

    times: np.ndarray
    hazards: np.ndarray
    shapes: np.ndarray

    def __post_init__(self) -> None:
        self._store(np.float64, times=1, hazards=2, shapes=2)
        if not (
            self.hazards.size
            and self.shapes.size
            and self.hazards.shape[1] == self.shapes.shape[1] == len(self.times)
            and (np.diff(self.times, prepend=0) > 0).all()
            and (self.hazards >= 0).all()
            and (self.shapes[0] == 1).all()
        ):
            raise ValueError("its baseline hazard's arrays do not fit together")

    @property
    def n_causes(self) -> int:
        return len(self.hazards)

    @property
    def n_shapes(self) -> int:
        return len(self.shapes)

    @property
    def n_scores(self) -> int:
        return self.n_causes * self.n_shapes

    def risks(self, scores: np.ndarray, times: ArrayLike) -> np.ndarray:
        """The chance of each cause by each time: from (..., scores) to (..., causes, times)."""
        wanted, flat = np.atleast_1d(np.asarray(times, np.float64)), scores.reshape(-1, self.n_scores)
        interval = np.minimum(np.searchsorted(self.times, wanted), len(self.times) - 1)
        passed = self.shares_passed(wanted)[np.arange(len(wanted)), interval]
        n_needed = int(interval.max(initial=0)) + 1
        risks = np.empty((len(flat), self.n_causes, len(wanted)))
        for rows in row_blocks(len(flat), self.n_causes * n_needed):
            log_ratios = flat[rows].reshape(-1, self.n_causes, self.n_shapes) @ self.shapes[:, :n_needed]
            hazards = self.hazards[:, :n_needed] * np.exp(np.minimum(log_ratios, LARGEST_LOG_RATIO))
            of_any = hazards.sum(axis=1, keepdims=True)
            # Of those who are free of every event at an interval's start, each cause takes its share of what follows.
            at_stake = np.exp(-_before(of_any)) * hazards / np.maximum(of_any, 1e-300)
            earlier = _before(at_stake * -np.expm1(-of_any))
            within = at_stake[..., interval] * -np.expm1(-of_any[..., interval] * passed)
            risks[rows] = np.minimum(earlier[..., interval] + within, 1)
        return risks.reshape(*scores.shape[:-1], self.n_causes, len(wanted))

    def times_to(self, horizon: float) -> np.ndarray:
        """Those through which a curve is drawn."""
        return np.array([0, *self.times[self.times < horizon], horizon])

    def shares_passed(self, times: np.ndarray) -> np.ndarray:
        """How much of each interval lies before each time: shape (times, intervals)."""
        lengths = np.diff(self.times, prepend=0)
        return np.clip((times[:, None] - (self.times - lengths)) / lengths, 0, 1)

    def mean_shapes(self, cause: int, time: float) -> np.ndarray:
        """Each shape's mean up to `time`, weighted by the hazard. Times the scores, it is the mean log hazard ratio."""
        weights = self.hazards[cause] * self.shares_passed(np.array([time]))[0]
        return self.shapes @ weights / weights.sum() if weights.any() else self.shapes[:, 0]


def _before(amounts: np.ndarray) -> np.ndarray:
    """The total of the earlier intervals."""
    totals = np.zeros_like(amounts)
    np.cumsum(amounts[..., :-1], axis=-1, out=totals[..., 1:])
    return totals
