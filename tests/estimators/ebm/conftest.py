import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def simulate():
    """A simulated cohort with every kind of variable, and an outcome for the task."""

    def make(task="binary", n_rows=600, seed=0, interaction=0.0):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(
            {
                "age": rng.integers(30, 90, n_rows),
                "marker": rng.normal(size=n_rows),
                "site": rng.choice(["north", "south", "west"], n_rows),
                "grade": pd.Categorical.from_codes(rng.integers(0, 3, n_rows), ["none", "mild", "severe"], True),
                "smoker": rng.random(n_rows) < 0.4,
                "noise": rng.normal(size=n_rows),
            }
        )
        score = (X.age - 60) / 20 + np.sin(2 * X.marker) + (X.site == "south") + 0.5 * X.grade.cat.codes - 1
        score += interaction * (X.age - 60) / 17 * (X.smoker - 0.4)
        X.loc[rng.random(n_rows) < 0.1, "marker"] = np.nan
        latent = (score + rng.logistic(size=n_rows)).to_numpy()
        y = {"continuous": latent, "binary": (latent > 0) * 1, "multiclass": np.digitize(latent, [-1, 1])}[task]
        return X, y

    return make
