"""How long a loaded model takes to explain one patient and draw the three charts as SVG, on simulated cohorts.

    python benchmarks/bedside.py [--variables 5 178] [--models ebm xgboost]

The goal is 0.3 s. The peer is shap's waterfall, one chart of the same contributions, saved as SVG by Matplotlib. The
first drawing in a process also starts the chart engine, and is shown apart.
"""

import argparse
import io
import statistics
import tempfile
import time
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

import riskglass as rg


def loaded_model(name: str, n_variables: int) -> tuple[rg.Model, list[dict]]:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(50, 10, (500, n_variables)).round(1)).add_prefix("measure_")
    ill = frame.iloc[:, :5].sum(axis=1) + rng.normal(0, 15, len(frame)) > 250
    cohort = rg.read_cohort(frame.assign(ill=ill.astype(int)), "ill")
    model = rg.run_study(cohort, rg.Plan(models=[name], validation={"folds": 2, "repeats": 1, "refits": 5})).model
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model"))
        return rg.load_model(Path(folder, "model")), frame[:8].to_dict("records")


def draw_ours(model: rg.Model, patient: dict) -> None:
    shown = rg.bedside(model, patient)
    for figure in (shown.bars, shown.gauges, shown.radar):
        assert figure
        assert figure.drawing.svg


def draw_peers(explanation: rg.Explanation) -> None:
    import matplotlib.pyplot as plt
    import shap

    theirs = shap.Explanation(explanation.contributions, explanation.baseline, feature_names=list(explanation.terms))
    shap.plots.waterfall(theirs, max_display=13, show=False)
    plt.savefig(io.BytesIO(), format="svg")
    plt.close()


def seconds(work: Callable[..., None], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--variables", type=int, nargs="+", default=[5, 178])
    parser.add_argument("--models", nargs="+", default=["ebm", "xgboost", "c50"])
    options = parser.parse_args()
    for name in options.models:
        for n_variables in options.variables:
            model, patients = loaded_model(name, n_variables)
            first, *later = (seconds(draw_ours, model, patient) for patient in patients)
            line = f"{name}, {n_variables} variables: {statistics.median(later):.3f} s (first {first:.2f} s)"
            if find_spec("matplotlib"):
                peer = statistics.median(seconds(draw_peers, model.explain(patient)) for patient in patients[:5])
                line += f"; shap's one chart {peer:.3f} s; ratio {statistics.median(later) / peer:.2f}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
