"""Local linear regression against a plain per-row NumPy loop, and on ten times the rows, in one run.

    python benchmarks/local_linear.py parkinsons_updrs.data

Both learn from all 5,875 rows, and predict as many others: the same rows with a little noise. Each time covers
scaling, the search and the regressions, on one core. The kernel is compiled beforehand.
"""

import argparse
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from riskglass.estimators.linear.local_linear import LocalLinearRegressor

N_NEIGHBOURS, PENALTY = 10, 1.0


def plain_loop(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    mean, sd = X.mean(axis=0), X.std(axis=0)
    points, predictions = (X - mean) / sd, []
    for row in (new - mean) / sd:
        near = np.argsort(((points - row) ** 2).sum(axis=1))[:N_NEIGHBOURS]
        centre, level = points[near].mean(axis=0), y[near].mean()
        local = points[near] - centre
        slopes = np.linalg.solve(local.T @ local + PENALTY * np.eye(len(row)), local.T @ (y[near] - level))
        predictions.append(level + (row - centre) @ slopes)
    return np.array(predictions)


def ours(X: np.ndarray, y: np.ndarray, new: np.ndarray) -> np.ndarray:
    return LocalLinearRegressor(N_NEIGHBOURS, PENALTY).fit(X, y).predict(new)


def timed(method: Callable[..., np.ndarray], *arrays: np.ndarray, repeats: int) -> tuple[float, np.ndarray]:
    """The best time."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        predictions = method(*arrays)
        seconds.append(time.perf_counter() - start)
    return min(seconds), predictions


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path, help="the Parkinsons Telemonitoring file")
    parser.add_argument("--rows", type=int, help="take only this many, at random")
    arguments = parser.parse_args()
    table = pd.read_csv(arguments.table)
    table = table.sample(arguments.rows, random_state=0) if arguments.rows else table
    X, y = table.drop(columns=["subject#", "total_UPDRS"]).to_numpy(float), table["total_UPDRS"].to_numpy()
    X, rng = np.ascontiguousarray(X), np.random.default_rng(0)

    def noisy(copies: int) -> np.ndarray:
        return np.tile(X, (copies, 1)) + rng.normal(0, 0.1, (copies * len(X), X.shape[1])) * X.std(axis=0)

    new = noisy(1)
    ours(X[:50], y[:50], new[:50])
    (own, found), (plain, expected) = (timed(method, X, y, new, repeats=3) for method in (ours, plain_loop))
    print(f"{len(X):,} rows: {own:.3f} s against the loop's {plain:.3f} s, {plain / own:.1f} times as fast")
    print(f"largest difference in a prediction: {np.abs(found - expected).max():.1e}")
    larger = noisy(10), np.tile(y, 10), noisy(10)
    tracemalloc.start()
    seconds, _ = timed(ours, *larger, repeats=1)
    peak, n_rows = tracemalloc.get_traced_memory()[1], len(larger[1])
    print(f"{n_rows:,} rows: {seconds:.1f} s, {peak / 1e6:,.0f} MB; all distances take {8e-6 * n_rows**2:,.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
