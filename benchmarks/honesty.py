"""Whether validation tells the truth, on simulated cohorts where the truth is known.

    python benchmarks/honesty.py [--seeds 100] [--model ebm]

On noise the validated AUC should average 0.5 within 0.03, and the 95% interval should hold the final model's AUC in
new patients 90% of the time or more. The exit status is 1 if either fails.
"""

import argparse
from dataclasses import dataclass, replace

import joblib
import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_auc_score

import riskglass as rg

SEARCHES = {
    "ebm": {"setting": "interactions", "values": [0, 2, 5]},
    "regression": {"setting": "penalty", "values": [1, 0.001]},
}


@dataclass(frozen=True)
class World:
    """`signal` is the SD of the true log-odds. A patient's rows are nearly alike, and share one outcome."""

    patients: int
    variables: int
    signal: float = 0.0
    rows_each: int = 1
    intercept: float = 0.0
    tuned: bool = False

    def simulate(self, rng: np.random.Generator) -> pd.DataFrame:
        values = rng.standard_normal((self.patients, self.variables))
        truth = (values[:, 0] + values[:, 1] + np.sqrt(2) * (np.abs(values[:, 2]) - 0.8)) / 1.65
        outcome = rng.random(self.patients) < expit(self.intercept + self.signal * truth)
        patient = np.repeat(np.arange(self.patients), self.rows_each)
        measured = values[patient] + 0.1 * rng.standard_normal((len(patient), self.variables))
        table = pd.DataFrame(measured).add_prefix("marker_")
        return table.assign(patient=patient, disease=outcome[patient].astype(int))


WORLDS = {
    "pure noise, selected and tuned": World(200, 20, tuned=True),
    "repeated rows, random labels, selected and tuned": World(100, 10, rows_each=5, tuned=True),
    "weak signal": World(200, 10, signal=0.6),
    "moderate signal, rare outcome": World(500, 10, signal=1.2, intercept=-2.5),
    "strong signal": World(150, 5, signal=4.0),
    "moderate signal, repeated rows": World(100, 6, signal=1.5, rows_each=4),
}


def trial(world: World, model: str, seed: int, repeats: int) -> tuple[float, bool]:
    """One study's validated AUC, and whether its interval held the truth."""
    rng = np.random.default_rng(seed)
    cohort = rg.read_cohort(world.simulate(rng), "disease", patient="patient")
    tuning = {"search": {model: SEARCHES[model]}, "selection": {"keep": 6}} if world.tuned else {}
    plan = rg.Plan(models=[model], seed=seed, validation={"repeats": repeats, "refits": 0}, **tuning)
    study = rg.run_study(cohort, plan, n_jobs=1)
    auc = study.model.performance["auc"]
    truth = 0.5
    if world.signal:
        new = replace(world, patients=20_000, rows_each=1).simulate(rng)
        truth = roc_auc_score(new["disease"], study.model.predictions(new[cohort.names].to_numpy()))
    return auc.estimate, auc.low is not None and auc.low <= truth <= auc.high


def measure(world: World, model: str, n_seeds: int, repeats: int = 5, n_jobs: int = 1) -> tuple[float, float]:
    """The mean validated AUC, and the share of intervals that held the truth."""
    trials = joblib.Parallel(n_jobs)(joblib.delayed(trial)(world, model, seed, repeats) for seed in range(n_seeds))
    mean_auc, coverage = np.mean(trials, axis=0).tolist()
    return mean_auc, coverage


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--model", choices=SEARCHES, default="ebm")
    parser.add_argument("--repeats", type=int, default=5, help="of the cross-validation; 1 is --quick")
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    print(f"Simulated cohorts: {options.model}, {options.seeds} seeds, {options.repeats} x 5-fold cross-validation")
    failed = False
    for name, world in WORLDS.items():
        mean_auc, coverage = measure(world, options.model, options.seeds, options.repeats, options.jobs)
        short = coverage < 0.9 or (not world.signal and abs(mean_auc - 0.5) > 0.03)
        failed |= short
        print(f"{name:50} mean AUC {mean_auc:.3f}  coverage {coverage:.1%}{'  FALLS SHORT' * short}", flush=True)
    raise SystemExit(int(failed))


if __name__ == "__main__":
    main()
