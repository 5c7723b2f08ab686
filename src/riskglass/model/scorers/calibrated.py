"""Scorers whose own output is no honest risk, so that a calibration step follows it."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from riskglass.model.scorers.base import Scorer

# Added to each share of the votes before its logarithm, so that a unanimous vote has finite log-odds.
SOFTENING = 0.01


@dataclass(frozen=True, eq=False)
class CalibratedScorer(Scorer):
    """Its scores are `slope * uncalibrated + shift`, with `slope` of shape (1,) and `shift` of shape (outputs,).

    A subclass gives `raw_scores`, and calls this `__post_init__` from its own.
    """

    votes: ClassVar[bool] = False  # whether the raw scores are shares of a vote, and not log-odds or values

    slope: np.ndarray
    shift: np.ndarray

    def __post_init__(self) -> None:
        self._store(np.float64, "slope", "shift")
        if self.slope.shape != (1,) or self.shift.ndim != 1 or not len(self.shift) or not self.slope[0] > 0:
            raise ValueError("its calibration is impossible")

    @property
    def n_outputs(self) -> int:
        return len(self.shift)

    @abstractmethod
    def raw_scores(self, matrix: np.ndarray) -> np.ndarray:
        """The method's own output, (rows, outputs). With two classes it has one column, that of the event."""

    def uncalibrated(self, matrix: np.ndarray) -> np.ndarray:
        """The raw scores, with shares of a vote turned to log-odds."""
        return self._from_votes(self.raw_scores(matrix))

    def _from_votes(self, raw: np.ndarray) -> np.ndarray:
        if not self.votes:
            return raw
        shares = np.clip(raw, 0, 1)
        return np.log(shares + SOFTENING) - (np.log(1 - shares + SOFTENING) if raw.shape[-1] == 1 else 0)

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        return self.slope * self.uncalibrated(matrix) + self.shift

    def rescaled(self, slope: float, shift: float | np.ndarray) -> Self:
        return replace(self, slope=self.slope * slope, shift=self.shift * slope + shift)
