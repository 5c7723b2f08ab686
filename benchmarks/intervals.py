"""How often a 95% interval holds the truth, in simulated cohorts.

python benchmarks/intervals.py [--models ebm regression] [--patients 200 1000] [--cohorts 20] [--refits 25]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

import riskglass as rg
from riskglass.study.fitting.final_model import WITH_RISK_INTERVALS

N_NEW = 1000
LOG_ODDS = {
    "straight": lambda X: X[:, :4] @ [1.5, 1, 0.5, 0.5] - 1.5,
    "smooth": lambda X: X[:, 0] + 0.7 * X[:, 1] + 0.4 * X[:, 2] + 0.5 * np.abs(X[:, 3]) - 0.8,
    "stepped": lambda X: 2 * (X[:, 0] > 0.3) + 1.5 * (X[:, 1] > 0) * (X[:, 2] < 0.5) - 1.5,
    "mixed": lambda X: np.sin(2 * X[:, 0]) + 0.8 * X[:, 1] + (X[:, 2] > 1) + 0.4 * X[:, 3] * X[:, 4] - 1,
    "sharp": lambda X: 4 * X[:, 0] + 3 * np.tanh(2 * X[:, 1]) + 2 * X[:, 2],
    "rare": lambda X: 0.9 * X[:, 0] + 0.6 * np.maximum(X[:, 1], 0) + 0.3 * X[:, 2] - 3,
    "3 classes": lambda X: np.column_stack([0 * X[:, 0], X[:, 0] + (X[:, 1] > 0), X[:, 2] - X[:, 0] - 0.5]),
}
MEASUREMENTS = {
    "normal": lambda signal, noise: 2 * signal + noise,
    "log-normal": lambda signal, noise: np.exp(0.8 * signal + 0.5 * noise),
    "0 to 30": lambda signal, noise: np.clip(np.round(26 + 4 * signal + 2 * noise), 0, 30),
}


def fitted(model: str, X: pd.DataFrame, y: np.ndarray, task: str, n_refits: int) -> rg.Model:
    cohort = rg.read_cohort(X.assign(y=y), "y", task=task)
    plan = rg.Plan(models=[model], validation={"refits": n_refits, "repeats": 1})
    return rg.run_study(cohort, plan, n_jobs=1).model


def patients(n: int, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(n, 8)), columns=[f"x{place}" for place in range(8)])


def true_risks(shape: str, X: pd.DataFrame) -> np.ndarray:
    """Of shape (rows, classes)."""
    scores = LOG_ODDS[shape](X.to_numpy())
    return softmax(scores, axis=1) if scores.ndim == 2 else np.column_stack([expit(-scores), expit(scores)])


def of_risks(model: str, shape: str, n_patients: int, n_refits: int, rng: np.random.Generator) -> tuple[float, float]:
    """The share of new patients whose true risk is held, and the intervals' mean width."""
    X, new = patients(n_patients, rng), patients(N_NEW, rng)
    risks = true_risks(shape, X)
    y = (rng.random((n_patients, 1)) > risks.cumsum(axis=1)).sum(axis=1)
    frame = fitted(model, X, y, "binary" if risks.shape[1] == 2 else "multiclass", n_refits).predict(
        new, confirmed=True
    )
    low, high = frame.filter(like="_low").to_numpy(), frame.filter(like="_high").to_numpy()
    truth = true_risks(shape, new)[:, -low.shape[1] :]
    return np.mean((low <= truth) & (truth <= high)), np.mean(high - low)


def of_outcomes(shape: str, n_patients: int, rng: np.random.Generator) -> list[float]:
    """The share of new outcomes held: of all, and in the lowest and highest tenth of the predictions."""
    X = patients(n_patients + N_NEW, rng)
    y = MEASUREMENTS[shape](X.to_numpy()[:, :3] @ [0.8, 0.5, 0.3], rng.normal(size=len(X)))
    frame = fitted("ebm", X[N_NEW:], y[N_NEW:], "continuous", 0).predict(X[:N_NEW], confirmed=True)
    held = (frame.prediction_low <= y[:N_NEW]) & (y[:N_NEW] <= frame.prediction_high)
    tenth = pd.qcut(frame.prediction.rank(method="first"), 10, labels=False)
    return [held.mean(), held[tenth == 0].mean(), held[tenth == 9].mean()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--models", nargs="*", default=WITH_RISK_INTERVALS)
    parser.add_argument("--shapes", nargs="+", default=list(LOG_ODDS), choices=list(LOG_ODDS))
    parser.add_argument("--patients", type=int, nargs="+", default=[200, 1000])
    parser.add_argument("--cohorts", type=int, default=20)
    parser.add_argument("--refits", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cohorts, rng = range(options.cohorts), np.random.default_rng(options.seed)
    print(f"| Model | Patients | {' | '.join(options.shapes)} | Mean width |\n{'| --- ' * (len(options.shapes) + 3)}|")
    for model, n_patients in product(options.models, options.patients):
        found = [[of_risks(model, shape, n_patients, options.refits, rng) for _ in cohorts] for shape in options.shapes]
        held, widths = np.mean(found, axis=1).T
        shares = " | ".join(f"{share:.0%}" for share in held)
        print(f"| `{model}` | {n_patients:,} | {shares} | {widths.mean():.2f} |", flush=True)
    print(f"\n| Outcome | Patients | All | Lowest tenth | Highest tenth |\n{'| --- ' * 5}|")
    for shape, n_patients in product(MEASUREMENTS, options.patients):
        held = np.mean([of_outcomes(shape, n_patients, rng) for _ in cohorts], axis=0)
        print(f"| {shape} | {n_patients:,} | {' | '.join(f'{share:.0%}' for share in held)} |", flush=True)


if __name__ == "__main__":
    main()
