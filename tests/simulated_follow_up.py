"""Simulated times to an event, whose true risks are known."""

import numpy as np
import pandas as pd

END = 5.0  # of follow-up
_STEPS = 50


def follow_up(status, times):
    return np.rec.fromarrays([status, times], names="status,time")


def simulate(n_rows, seed=0, crossing=0.0, competing=0.0, censoring=0.2, pair=0.0):
    """The variables, the outcome, and a function from a time to the true risks, of shape (causes, rows).

    The log hazard ratio of `treated` is `crossing` at the start and `-crossing` at the end. `competing` and `censoring`
    are rates.
    """
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["age", "marker", "noise"])
    X["treated"] = rng.integers(2, size=n_rows).astype(float)
    ends = np.linspace(0, END, _STEPS + 1)[1:]
    level = 0.6 * X.age + 0.7 * np.abs(X.marker) + pair * X.age * X.marker
    change = crossing * np.outer(X.treated - 0.5, 1 - 2 * ends / END)
    first = 0.1 * np.exp(level.to_numpy()[:, None] + change)
    hazards = np.array([first, np.broadcast_to(competing * np.exp(0.5 * X[["age"]].to_numpy()), first.shape)])
    of_any = hazards.sum(axis=0)
    ended = -np.expm1(-of_any.cumsum(axis=1) * END / _STEPS)
    risks = (np.diff(ended, prepend=0) * hazards / of_any).cumsum(axis=2)
    step = (ended < rng.random((n_rows, 1))).sum(axis=1)
    share_of_first = (first / of_any)[np.arange(n_rows), np.minimum(step, _STEPS - 1)]
    times = (step + rng.random(n_rows)) * END / _STEPS
    left = np.minimum(rng.exponential(1 / censoring, n_rows), END)
    status = np.where(times > left, 0, np.where(rng.random(n_rows) < share_of_first, 1, 2))
    return X, follow_up(status, np.minimum(times, left)), lambda time: risks[..., round(time / END * _STEPS) - 1]
