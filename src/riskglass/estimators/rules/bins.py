"""Every variable as a few bins, so that a condition is a bit mask of bins and two conditions merge with one AND."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from riskglass.estimators.cuts import choose_cuts
from riskglass.estimators.frames import Layout
from riskglass.estimators.rules.kernels import N_BINS
from riskglass.model.scorers.rules import Condition

MOST_CUTS = 31


@dataclass(frozen=True, eq=False)
class Bins:
    """Bin 0 holds the missing values. A number has `cuts`, and a category has the bin of each of its levels."""

    cuts: tuple[np.ndarray, ...]
    bin_of_level: tuple[np.ndarray, ...]
    nominal: np.ndarray

    @classmethod
    def learn(cls, matrix: np.ndarray, patients: np.ndarray, layout: Layout) -> Self:
        cuts, bin_of_level = choose_cuts(matrix, patients, MOST_CUTS + 1, at_most=True), []
        for variable, (column, kind, levels) in enumerate(zip(matrix.T, layout.kinds, layout.levels, strict=True)):
            if kind != "numeric":
                cuts[variable] = np.empty(0)
            bin_of_level.append(_bins_of_levels(column[~np.isnan(column)], len(levels), kind == "ordinal"))
        return cls(tuple(cuts), tuple(bin_of_level), np.array(layout.kinds) == "nominal")

    def of(self, matrix: np.ndarray) -> np.ndarray:
        """Shape (variables, rows). A level that training did not have is in the last bin, which no condition holds."""
        bins = np.zeros(matrix.shape[::-1], np.uint8)
        for own, column, cuts, bin_of_level in zip(bins, matrix.T, self.cuts, self.bin_of_level, strict=True):
            known = ~np.isnan(column)
            values = column[known]
            own[known] = bin_of_level[values.astype(np.intp)] if len(bin_of_level) else 1 + cuts.searchsorted(values)
        return bins

    def seen(self, bins: np.ndarray) -> np.ndarray:
        """Each variable's mask of the bins that conditions may hold: those in `bins`, and all of an ordered range."""
        present = np.array([np.bitwise_or.reduce(np.int64(1) << np.flatnonzero(np.bincount(own))) for own in bins])
        last = [own.max(initial=len(cuts) + 1) for cuts, own in zip(self.cuts, self.bin_of_level, strict=True)]
        return np.where(self.nominal, present, present & 1 | (np.int64(2) << np.array(last)) - 2)

    def condition(self, variable: int, mask: int) -> Condition:
        or_missing, first, last = bool(mask & 1), (mask >> 1 & -(mask >> 1)).bit_length(), (mask >> 1).bit_length()
        if len(self.bin_of_level[variable]) or not last:
            levels = np.flatnonzero(mask >> self.bin_of_level[variable] & 1)
            return Condition(variable, 0.0, 0.0, tuple(levels.tolist()), or_missing)
        edges = [-math.inf, *self.cuts[variable].tolist(), math.inf]
        return Condition(variable, edges[first - 1], edges[last], (), or_missing)


def _bins_of_levels(codes: np.ndarray, n_levels: int, ordered: bool) -> np.ndarray:
    """Beyond the bins that a mask can hold, neighbouring levels share one, or the rarest do."""
    most = N_BINS - 2
    if not n_levels or ordered:
        return 1 + np.arange(n_levels) * min(most, n_levels) // max(n_levels, 1)
    counts = np.bincount(codes.astype(np.intp), minlength=n_levels)
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    return np.where(counts > 0, 1 + np.minimum(rank, most - 1), N_BINS - 1)
