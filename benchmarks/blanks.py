"""Predictions with blank inputs, against those of a model that was fitted without those variables.

python benchmarks/blanks.py [--model ebm] [TABLE ...]
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss

import riskglass as rg
from riskglass.stats.splitting import split_by_patient

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
TABLES = ("glaucoma_kim2017", "wdbc", "pima", "heart_four_sites", "support2", "gusto")
TABLES += ("heart_hungarian", "glaucoma_grape", "newhandpd_meander", "parkinsons_speech_sakar", "dermatology")
MOST_ROWS = 5000


def read(entry: dict) -> rg.Cohort:
    table = pd.read_csv(DATA / entry["file"], **entry["read_csv"]).drop(columns=entry["drop"])
    table = table.sample(min(len(table), MOST_ROWS), random_state=0)
    event = {"event": str(entry["positive"])} if entry["task"] == "binary" else {"task": "multiclass"}
    return rg.read_cohort(
        table, entry["target"], patient=entry.get("group"), independent_rows=True, accept_likeliest=True, **event
    )


def fitted(cohort: rg.Cohort, method: str) -> rg.Model:
    plan = rg.Plan(models=[method], validation={"folds": 2, "repeats": 1, "refits": 0})
    return rg.run_study(cohort, plan, n_jobs=1).model


def in_one_fold(train: rg.Cohort, test: rg.Cohort, method: str, rng: np.random.Generator) -> list[list[np.ndarray]]:
    """For each choice of blanks, the risks with those blank and the risks of the model without them."""
    model = fitted(train, method)
    attribution, sizes = model.attribute(train.matrix[:200]), np.zeros(len(train.names))
    for term, size in zip(attribution.terms, np.abs(attribution.contributions).mean(axis=(0, 2)), strict=True):
        sizes[list(term)] += size / len(term)
    ranked, half = np.array(train.names)[np.argsort(-sizes)], len(sizes) // 2
    found = []
    for blank in (ranked[:1], rng.permutation(ranked)[:half], ranked[:half]):
        without = fitted(train.with_variables([name for name in train.names if name not in blank]), method)
        patients = test.predictors.assign(**dict.fromkeys(blank, np.nan))
        found.append([each.expected(each.conform(patients)) for each in (model, without)])
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", default=TABLES)
    parser.add_argument("--model", default="ebm")
    options = parser.parse_args()
    catalogue = {entry["name"]: entry for entry in json.loads((DATA / "catalog.json").read_text())}
    print(
        "| Table | Strongest blank | A random half | The stronger half | Largest gap in mean risk |\n"
        + "| --- " * 5
        + "|"
    )
    for name in options.tables:
        cohort, rng = read(catalogue[name]), np.random.default_rng(0)
        folds = split_by_patient(cohort.patients, 5, rng, cohort.outcome)
        by_fold = [
            in_one_fold(cohort.subset(folds != k), cohort.subset(folds == k), options.model, rng) for k in range(5)
        ]
        y, risks = cohort.outcome[np.argsort(folds, kind="stable")], np.concatenate(by_fold, axis=2)
        ratios = " | ".join(f"{log_loss(y, blank) / log_loss(y, without):.2f}" for blank, without in risks)
        print(f"| {name} | {ratios} | {np.abs((risks[:, 0] - risks[:, 1]).mean(axis=1)).max():.3f} |", flush=True)


if __name__ == "__main__":
    main()
