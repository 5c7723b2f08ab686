"""Time naive Bayes beside scikit-learn's GaussianNB on simulated numbers. A ratio above 1 means that we are faster.

python benchmarks/bayes.py [--rows 500 100000]
"""

import argparse
import timeit
from functools import partial

import numpy as np
from sklearn.naive_bayes import GaussianNB

from riskglass.estimators.bayes import NaiveBayesClassifier


def seconds(model, X: np.ndarray, y: np.ndarray) -> np.ndarray:
    steps = partial(model.fit, X, y), partial(model.predict_proba, X)
    return np.array([min(timeit.repeat(step, number=1, repeat=5)) for step in steps])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 100_000])
    print("| Rows x 30 variables | Fit, ms | Ratio | Predict, ms | Ratio |\n" + "| --- " * 5 + "|")
    for n_rows in parser.parse_args().rows:
        y = np.arange(n_rows) % 2
        X = np.random.default_rng(0).normal(y[:, None], 1, (n_rows, 30))
        ours, theirs = (seconds(model, X, y) for model in (NaiveBayesClassifier(), GaussianNB()))
        cells = (f"{1000 * own:.1f} | {peer / own:.2f}" for own, peer in zip(ours, theirs, strict=True))
        print(f"| {n_rows:,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
