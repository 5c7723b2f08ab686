import os
import subprocess
import sys

SCRIPT = """
import numpy as np
from riskglass import EBMClassifier

X = np.random.default_rng(0).normal(size=(500, 6))
print(EBMClassifier().fit(X, X[:, 0] * X[:, 1] > X[:, 2]).decision_function(X).tobytes().hex())
"""


def test_the_first_process_says_that_it_compiles_and_the_next_gives_the_same_numbers(tmp_path):
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True, check=True)
        for _ in range(2)
    )
    assert (first.stderr.count("Compiling"), second.stderr.count("Compiling")) == (1, 0)
    assert first.stdout == second.stdout
