"""Runs of neighbouring values, each of enough patients that its summary is no one patient's value."""

import numpy as np


def run_starts(patients: np.ndarray, fewest: int, most_runs: int) -> np.ndarray:
    """Where each run begins among rows that are sorted by value. What is left at the end joins the last run.

    Runs are of about one length, but never hold fewer than `fewest` patients, unless all the rows together do.
    """
    n_rows = len(patients)
    length = max(fewest, -(-n_rows // most_runs))
    if np.bincount(patients).max() == 1:
        n_runs = max(n_rows // length, 1)
        return np.arange(n_runs) * n_rows // n_runs
    owners, starts, start = patients.tolist(), [], 0
    while start + length <= n_rows:
        end, seen = start + length, set(owners[start : start + length])
        while len(seen) < fewest and end < n_rows:
            seen.add(owners[end])
            end += 1
        if len(seen) >= fewest:
            starts.append(start)
        start = end
    return np.array(starts or [0])
