import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit


@pytest.fixture(scope="session")
def reference(shared):
    """Values from R and other independent software, by name."""
    return lambda name: json.loads((shared / "reference" / f"{name}.json").read_text())


@pytest.fixture(scope="session")
def reference_table(shared):
    return lambda file: pd.read_csv(shared / "reference" / file)


@pytest.fixture(scope="session")
def simulate():
    """Simulated outcomes, their true risks and patients. A patient's rows are alike in both risk and outcome."""

    def draw(seed, n_patients=200, rows_each=1):
        rng = np.random.default_rng(seed)
        patients = np.repeat(np.arange(n_patients), rows_each)
        risk = expit(-0.7 + 1.3 * rng.normal(size=n_patients)[patients] + 0.3 * rng.normal(size=len(patients)))
        return (rng.random(n_patients)[patients] < risk).astype(int), risk, patients

    return draw
