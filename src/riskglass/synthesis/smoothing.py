"""How far a stand-in departs from its cohort's own detail, so that its rows do not lean towards the real ones."""

from typing import NamedTuple

import numpy as np

from riskglass.synthesis.margins import MOST_RUNS, n_patients


class Smoothing(NamedTuple):
    """The smaller or wider a table is, the more of its detail is its own patients' and not their population's.

    Attributes
    ----------
    most_runs : int
        The most straight pieces in a number's quantile function.
    shift_errors : float, optional
        If given, the classes share each variable's shape and differ by a shift, which is shrunk to nothing where it
        lies within this many standard errors.
    independence : float
        The share of each variable's variance that is cut loose from the other variables.
    """

    name: str
    most_runs: int = MOST_RUNS
    shift_errors: float | None = None
    independence: float = 0.0


NO_SMOOTHING = Smoothing("none")
# None cuts the variables wholly loose. Such rows are all nearest to a few central patients, which blinds the check.
SMOOTHINGS = (
    NO_SMOOTHING,
    Smoothing("light", most_runs=12, shift_errors=1.0, independence=0.1),
    Smoothing("moderate", most_runs=6, shift_errors=1.5, independence=0.4),
    Smoothing("strong", most_runs=4, shift_errors=2.0, independence=0.7),
)


def class_shifts(scores: np.ndarray, patients: np.ndarray, members: list[np.ndarray], errors: float) -> np.ndarray:
    """Each class's mean normal score in each column, shrunk by the non-negative garrote. Shape (classes, columns)."""
    is_known = ~np.isnan(scores)
    shifts = []
    for rows in members:
        n_known = np.maximum(is_known[rows].sum(axis=0), 1)
        mean = np.nansum(scores[rows], axis=0) / n_known
        n_independent = np.minimum(n_known, n_patients(patients[rows]))
        variance = (1 - len(rows) / len(scores)) / n_independent
        shifts.append(mean * np.maximum(1 - errors**2 * variance / np.maximum(mean**2, np.finfo(float).eps), 0))
    return np.array(shifts)
