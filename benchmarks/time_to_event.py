"""Whether a study of a time to an event is honest, in simulated cohorts with heavy censoring and a competing risk.

python benchmarks/time_to_event.py validation [--cohorts 100] [--patients 600]
python benchmarks/time_to_event.py risks [--cohorts 20] [--patients 600] [--refits 25]
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

import riskglass as rg
from riskglass.study.fitting.final_model import WITH_RISK_INTERVALS

HORIZON, CHANGE = 5.0, 1.5  # in years. An effect may change at the second.
MEAN_CENSORING = 5.0  # which hides about half of the outcomes at the horizon
N_NEW = 5000
# The log hazard ratio of the event before and after the change.
EFFECTS = {
    "noise": lambda X: (0 * X[:, 0], 0 * X[:, 0]),
    "proportional": lambda X: 2 * (0.7 * X[:, 0] + 0.4 * X[:, 1] + 0.5 * np.abs(X[:, 2]) - 0.4,),
    "crossing": lambda X: (0.9 * X[:, 0] + 0.6 * X[:, 1], -0.6 * X[:, 0] + 0.6 * X[:, 1]),
}


def hazards(shape: str, X: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Of the event before and after the change, and of the competing event."""
    early, late = EFFECTS[shape](X.to_numpy())
    of_competing = 0 * early if shape == "noise" else 0.5 * X["x1"].to_numpy() + 0.5 * X["x3"].to_numpy()
    return 0.08 * np.exp(early), 0.08 * np.exp(late), 0.05 * np.exp(of_competing)


def true_risks(shape: str, X: pd.DataFrame) -> np.ndarray:
    early, late, competing = hazards(shape, X)
    free = np.exp(-(early + competing) * CHANGE)
    later = late / (late + competing) * -np.expm1(-(late + competing) * (HORIZON - CHANGE))
    return early / (early + competing) * (1 - free) + free * later


def patients(n: int, rng: np.random.Generator) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(n, 6)), columns=[f"x{place}" for place in range(6)])


def study(model: str, shape: str, n_patients: int, n_refits: int, rng: np.random.Generator) -> rg.Study:
    X = patients(n_patients, rng)
    early, late, competing = hazards(shape, X)
    event = rng.exponential(1 / early)
    event = np.where(event < CHANGE, event, CHANGE + rng.exponential(1 / late))
    times = np.array([rng.exponential(MEAN_CENSORING, n_patients), event, rng.exponential(1 / competing)])
    table = X.assign(years=times.min(axis=0), status=np.array(["censored", "relapse", "died"])[times.argmin(axis=0)])
    cohort = rg.read_cohort(table, "status", time="years", event="relapse", competing=["died"], horizons=[HORIZON])
    return rg.run_study(cohort, rg.Plan(models=[model], validation={"refits": n_refits, "repeats": 1}), n_jobs=1)


def of_validation(shape: str, n_patients: int, rng: np.random.Generator) -> list[float]:
    """The validated AUC, the final model's true one, whether the interval holds it, and the error of its mean risk."""
    found, new = study("ebm", shape, n_patients, 0, rng), patients(N_NEW, rng)
    truth, risks = true_risks(shape, new), found.model.predict(new, confirmed=True)["risk"].to_numpy()
    # Each new patient counts as a case by their true risk, and as a control by the rest.
    cases, weights = np.repeat([1, 0], N_NEW), np.append(truth, 1 - truth)
    true_auc = rg.stats.auc(cases, np.tile(risks, 2), weights=weights).estimate
    auc = found.model.performance["auc"]
    return [auc.estimate, true_auc, auc.low <= true_auc <= auc.high, np.mean(risks - truth)]


def of_risks(model: str, shape: str, n_patients: int, n_refits: int, rng: np.random.Generator) -> list[float]:
    """The share of new patients whose true risk is held, and the intervals' mean width."""
    new = patients(N_NEW, rng)
    frame = study(model, shape, n_patients, n_refits, rng).model.predict(new, confirmed=True)
    low, high, truth = frame["risk_low"], frame["risk_high"], true_risks(shape, new)
    return [np.mean((low <= truth) & (truth <= high)), np.mean(high - low)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["validation", "risks"])
    parser.add_argument("--shapes", nargs="+", default=list(EFFECTS), choices=list(EFFECTS))
    parser.add_argument("--patients", type=int, default=600)
    parser.add_argument("--cohorts", type=int, default=100)
    parser.add_argument("--refits", type=int, default=25)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cohorts, rng = range(options.cohorts), np.random.default_rng(options.seed)
    if options.part == "validation":
        print(
            f"| Hazards | Validated AUC | True AUC | Intervals that hold it | Error of the mean risk |\n{'| --- ' * 5}|"
        )
        for shape in options.shapes:
            auc, truth, held, error = np.mean([of_validation(shape, options.patients, rng) for _ in cohorts], axis=0)
            print(f"| {shape} | {auc:.3f} | {truth:.3f} | {held:.0%} | {error:+.3f} |", flush=True)
        return
    print(f"| Model | Hazards | Intervals that hold the risk | Mean width |\n{'| --- ' * 4}|")
    for model, shape in product(WITH_RISK_INTERVALS, options.shapes):
        held, width = np.mean([of_risks(model, shape, options.patients, options.refits, rng) for _ in cohorts], axis=0)
        print(f"| `{model}` | {shape} | {held:.0%} | {width:.2f} |", flush=True)


if __name__ == "__main__":
    main()
