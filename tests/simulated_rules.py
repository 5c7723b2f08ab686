"""A simulated cohort with known risks, and a reader of printed rules that knows nothing of the scorer."""

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.rules import by_hand as applied_by_hand

__all__ = ["applied_by_hand", "simulated"]


def simulated(n, seed=0):
    """Low thickness means disease."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(30, 90, n).astype(float),
            "thickness": rng.normal(90, 15, n).round(1),
            "pressure": np.where(rng.random(n) < 0.2, np.nan, rng.normal(17, 4, n).round()),
            "site": rng.choice(["north", "south", "east"], n),
            "noise": rng.normal(size=n).round(2),
        }
    )
    risks = expit(-2 + 3 * (X.thickness < 85) + 2 * ((X.pressure > 18) & (X.site != "east")) + (X.age - 60) / 50)
    return X, (rng.random(n) < risks).to_numpy(int), risks.to_numpy()
