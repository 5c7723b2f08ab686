"""One number's distribution, as a quantile function that rests on no single patient."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.stats.neighbourhoods import run_starts

MOST_RUNS = 400
MOST_GRADES = 20
MOST_DIGITS = 10
USUAL = 0.95  # the share of values that a scale must fit


def n_patients(patients: np.ndarray) -> int:
    return int(np.count_nonzero(np.bincount(patients)))


def patients_by_code(codes: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """How many patients hold each code."""
    span = int(patients.max()) + 1
    return np.bincount(np.unique(codes.astype(np.int64) * span + patients) // span)


@dataclass(frozen=True, eq=False)
class Scale:
    """How a number is written down: as one of a few `grades`, or in steps of `step` in its last decimal place."""

    grades: np.ndarray
    decimals: int
    step: int
    digits: int  # significant ones
    low: float
    high: float

    @classmethod
    def learn(cls, values: np.ndarray, patients: np.ndarray) -> Self:
        distinct, codes = np.unique(values, return_inverse=True)
        shared = np.zeros(len(distinct), bool)
        if len(distinct) <= MOST_GRADES:
            shared = patients_by_code(codes, patients) >= FEWEST_PATIENTS
        is_graded = shared.sum() > 1 and shared[codes].mean() >= USUAL
        sample = distinct[:: -(-len(distinct) // 2000)]
        finest = max(MOST_DIGITS - 1 - int(_magnitudes(np.abs(sample).max())), 0)
        places, digits = np.arange(finest), np.arange(1, MOST_DIGITS)
        usual = places[_fit(sample, _rounded(sample, places[:, None])) >= USUAL].tolist()
        fitting = digits[_fit(sample, _significant(sample, digits[:, None])) == 1].tolist()
        decimals = min(usual, default=finest)
        units = np.round(sample * 10.0**decimals)
        step = int(np.gcd.reduce(units.astype(np.int64))) if np.abs(units).max() < 2**53 else 1
        return cls(
            distinct[shared & is_graded], decimals, step or 1, min(fitting, default=MOST_DIGITS), *distinct[[0, -1]]
        )

    def written(self, values: np.ndarray) -> np.ndarray:
        if len(self.grades):
            return self.grades[np.searchsorted((self.grades[1:] + self.grades[:-1]) / 2, values)]
        unit = self.step / 10.0**self.decimals
        first, last = np.ceil(self.low / unit - 1e-6), np.floor(self.high / unit + 1e-6)
        steps = np.clip(np.round(values / unit), first, max(first, last))
        return _significant(_rounded(steps * unit, self.decimals), self.digits) + 0.0  # no -0


@dataclass(frozen=True, eq=False)
class Margin:
    """`values` at the cumulative `shares`, with straight lines between."""

    shares: np.ndarray
    values: np.ndarray

    @classmethod
    def learn(cls, values: np.ndarray, patients: np.ndarray, most_runs: int = MOST_RUNS) -> Self:
        """An even spread within each run of neighbours. The outer runs keep their mean, not their extreme."""
        order = np.argsort(values, kind="stable")
        values = values[order]
        starts = run_starts(patients[order], FEWEST_PATIENTS, most_runs)
        inner = (values[starts[1:] - 1] + values[starts[1:]]) / 2
        if len(inner):
            owners, lowest, highest = patients[order], slice(starts[1]), slice(starts[-1], None)
            ends = (
                inner[0] - 2 * _mean_reach(inner[0] - values[lowest], owners[lowest]),
                inner[-1] + 2 * _mean_reach(values[highest] - inner[-1], owners[highest]),
            )
        else:
            ends = values.mean() - np.sqrt(3) * values.std(), values.mean() + np.sqrt(3) * values.std()
        low, high = (min(max(end, values[0]), values[-1]) for end in ends)
        return cls(np.concatenate([starts / len(values), [1.0]]), np.concatenate([[low], inner, [high]]))

    @classmethod
    def of_grades(cls, values: np.ndarray) -> Self:
        """Each value in its own share, with nothing between them."""
        grades, counts = np.unique(values, return_counts=True)
        return cls(np.repeat(np.append(0, np.cumsum(counts)) / len(values), 2)[1:-1], np.repeat(grades, 2))

    def shifted(self, shift: float, spread: float) -> Self:
        """The margin of a class whose normal scores on this one have the mean `shift` and the SD `spread`."""
        return type(self)(ndtr((ndtri(self.shares) - shift) / spread), self.values)

    def at(self, shares: np.ndarray) -> np.ndarray:
        return np.interp(shares, self.shares, self.values)


def _mean_reach(distances: np.ndarray, patients: np.ndarray) -> float:
    """The mean distance, to which no patient adds more than all the others, or it would tell of one outlier."""
    totals = np.bincount(patients, distances)
    return float(np.minimum(totals, totals.sum() - totals).sum() / len(distances))


def _magnitudes(values: np.ndarray) -> np.ndarray:
    return np.floor(np.log10(np.maximum(np.abs(values), 1e-100)))


def _rounded(values: np.ndarray, decimals: int | np.ndarray) -> np.ndarray:
    # Powers of ten are exact and their reciprocals are not, so each direction divides in its own way.
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    return np.round(values * up / down) * down / up


def _significant(values: np.ndarray, digits: int | np.ndarray) -> np.ndarray:
    return _rounded(values, digits - 1 - _magnitudes(values))


def _fit(values: np.ndarray, rounded: np.ndarray) -> np.ndarray:
    """The share of values that each row of `rounded` keeps. Stata, for one, stores 1.2 in single precision."""
    is_single = np.abs(values).max() < 1e38 and np.all(values == values.astype(np.float32))
    return (np.abs(values - rounded) <= (1e-7 if is_single else 1e-12) * np.abs(values)).sum(axis=1) / len(values)
