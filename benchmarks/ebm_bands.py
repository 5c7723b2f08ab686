"""How often the EBM's 95% bands and intervals hold the truth, in simulated cohorts with known curves."""

import argparse

import numpy as np
from scipy.special import expit

import riskglass as rg
from riskglass.model.intervals import shape_band

# Each curve has a mean of zero under its variable's distribution, as a fitted shape has.
CURVES = {
    "line": lambda x: 0.8 * x,
    "U": lambda x: 0.5 * (x**2 - 1),
    "wave": lambda x: 0.8 * np.sin(2 * x),
    "step": lambda x: np.where(x > 0, 0.6, -0.6),
    "plateau": lambda x: np.tanh(1.5 * x),
    "none": lambda x: 0 * x,
}


def simulate(n_patients, rng):
    """Standard normal variables that correlate at 0.3, and each one's true contribution."""
    X = np.sqrt(0.3) * rng.normal(size=(n_patients, 1)) + np.sqrt(0.7) * rng.normal(size=(n_patients, len(CURVES)))
    return X, np.column_stack([curve(X[:, column]) for column, curve in enumerate(CURVES.values())])


def one_cohort(n_patients, binary, n_refits, rng):
    """Coverage and mean width at new patients' values: for each shape, then for the prediction."""
    X, effects = simulate(n_patients, rng)
    noise = rng.logistic(size=n_patients) if binary else rng.normal(size=n_patients)
    outcome = effects.sum(axis=1) + noise
    model = (rg.EBMClassifier if binary else rg.EBMRegressor)(n_refits=n_refits, n_jobs=1)
    model.fit(X, outcome > 0 if binary else outcome)
    X, effects = simulate(1000, rng)
    limits = [np.squeeze(shape_band(model.scorer_, model.refits_, v, X[:, v])) for v in range(len(CURVES))]
    low, high = np.stack([*limits, model.predict_interval(X)], axis=1)
    truth = np.vstack([effects.T, expit(effects.sum(axis=1)) if binary else effects.sum(axis=1)])
    return ((low <= truth) & (truth <= high)).mean(axis=1), (high - low).mean(axis=1)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cohorts", type=int, default=20)
    parser.add_argument("--refits", type=int, default=50)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    print("Simulated data. Coverage (width).")
    print(f"{'':18}" + "".join(f"{name:>13}" for name in [*CURVES, "prediction", "all shapes"]))
    for n_patients in (400, 4000):
        for binary in (True, False):
            rng = np.random.default_rng([args.seed, n_patients, binary])
            results = np.mean([one_cohort(n_patients, binary, args.refits, rng) for _ in range(args.cohorts)], axis=0)
            cells = [*results.T, results[:, :-1].mean(axis=1)]
            label = f"{n_patients:>5} {'binary' if binary else 'continuous':12}"
            print(label + "".join(f"  {covered:.2f} ({width:.2f})" for covered, width in cells), flush=True)


if __name__ == "__main__":
    main()
