"""Train on a simulated stand-in and on the real rows, and test both on held-out real patients.

python benchmarks/synthesis.py [--all] [--model ebm] [--repeats 5]

The glaucoma, heart and breast cancer tables must come within 0.02 AUC. Others are shown as they come out.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd

from riskglass.data.cohort import Cohort
from riskglass.data.reading import read_cohort
from riskglass.errors import DataError
from riskglass.study.catalogue import CATALOGUE
from riskglass.synthesis.smoothing import Smoothing
from riskglass.synthesis.stand_in import synthesize
from riskglass.synthesis.trials import held_out_performance

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
REQUIRED, MARGIN = ("glaucoma_kim2017", "heart_four_sites", "wdbc"), 0.02


def catalog_cohort(folder: Path, entry: dict) -> Cohort:
    table = pd.read_csv(folder / entry["file"], **entry["read_csv"]).drop(columns=entry["drop"])
    task = "continuous" if entry["task"] == "regression" else entry["task"]
    choices = {"event": entry.get("positive"), "patient": entry.get("group"), "task": task}
    return read_cohort(table, entry["target"], independent_rows=True, accept_likeliest=True, **choices)


def compare(cohort: Cohort, smoothing: Smoothing, model: str, repeats: int) -> tuple[float, float]:
    estimator = CATALOGUE[model].estimator(cohort.schema.outcome.task)
    gaps = [held_out_performance(cohort, np.random.default_rng(seed), smoothing, estimator) for seed in range(repeats)]
    return float(np.mean([gap.simulated for gap in gaps])), float(np.mean([gap.real for gap in gaps]))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", default=REQUIRED)
    parser.add_argument("--all", action="store_true", help="every table in the catalog")
    parser.add_argument("--data", type=Path, default=DATA)
    parser.add_argument("--model", action="append", choices=list(CATALOGUE))
    parser.add_argument("--repeats", type=int, default=5)
    options, missed = parser.parse_args(), False
    print(
        "| Table | Model | Measure | Real | Simulated | Difference | Nearer to source | Seconds |\n"
        + "| --- " * 8
        + "|"
    )
    for entry in json.loads((options.data / "catalog.json").read_text()):
        if not options.all and entry["name"] not in options.tables:
            continue
        cohort, start = catalog_cohort(options.data, entry), time.perf_counter()
        try:
            synthesis = synthesize(cohort)
        except DataError:
            print(f"| {entry['name']} | refused |" + " |" * 6)
            missed |= entry["name"] in REQUIRED
            continue
        trials = synthesis.trials
        seconds = time.perf_counter() - start
        assert trials is not None
        for model in options.model or ["regression", "ebm"]:
            simulated, real = compare(cohort, synthesis.smoothing, model, options.repeats)
            missed |= entry["name"] in REQUIRED and not simulated >= real - MARGIN
            figures = (
                f"{real:.3f} | {simulated:.3f} | {simulated - real:+.3f} | {trials.disclosure.nearer_to_source:.0%}"
            )
            print(f"| {entry['name']} | {model} | {trials.measure} | {figures} | {seconds:.1f} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
