"""The whole default study against one default InterpretML fit on the same table, in one run.

    python benchmarks/study.py ds_whole.csv glaucoma

The study is the command as a user runs it: start-up, reading, validation, 200 refits and both reports. Its kernels
are compiled beforehand. InterpretML is timed on `fit` alone. Both may use every core.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd
from interpret.glassbox import ExplainableBoostingClassifier


def time_study(table: Path, outcome: str, *options: str) -> tuple[float, dict]:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-m", "riskglass", "fit", str(table), "--outcome", outcome, "--out", out, *options]
        plan = Path(out, "given.toml")
        plan.write_text("[data]\nindependent_rows = true  # as InterpretML takes them\n", encoding="utf-8")
        start = time.perf_counter()
        subprocess.run([*command, "--plan", str(plan)], check=True, capture_output=True)
        return time.perf_counter() - start, json.loads(Path(out, "results.json").read_text(encoding="utf-8"))


def time_peer(table: Path, outcome: str) -> float:
    frame = pd.read_csv(table)
    start = time.perf_counter()
    # Its default of -2 would leave one core idle.
    ExplainableBoostingClassifier(n_jobs=-1).fit(frame.drop(columns=outcome), frame[outcome])
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("table", type=Path, help="a CSV file with a binary outcome")
    parser.add_argument("outcome")
    options = parser.parse_args()
    time_study(options.table, options.outcome, "--quick")
    seconds, results = time_study(options.table, options.outcome)
    peer = time_peer(options.table, options.outcome)
    (analysis,) = results["analyses"]
    ebm = analysis["models"]["ebm"]
    print(f"{analysis['validation']['label']}, {ebm['instability']['n_refits']} refits")
    print(f"AUC {ebm['metrics']['auc']['estimate']:.3f}")
    print(f"The study: {seconds:.1f} s. One InterpretML fit: {peer:.1f} s. Ratio: {seconds / peer:.2f}")


if __name__ == "__main__":
    main()
