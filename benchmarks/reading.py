"""Reading and auditing a clean, simulated CSV file, against `pandas.read_csv` on the same file.

    python benchmarks/reading.py [--rows 1000000] [--repeats 3]

Each read runs in a fresh process. Time leaves out the imports, and memory is the peak above what they take.
The exit status is 1 if riskglass takes more than 3 s for each million rows, or three times pandas' memory.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_SECONDS_PER_ROW = 3e-6
MOST_TIMES_THE_MEMORY = 3


def simulate(path: Path, n_rows: int) -> None:
    """Fifty columns: an identifier, an outcome, 30 measurements, 10 whole numbers and 8 categories."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    rng = np.random.default_rng(0)
    columns = {"patient_id": np.char.add("P", np.arange(n_rows).astype(str))}
    columns |= {f"lab_{number}": rng.normal(50, 10, n_rows).round(1 + number % 4) for number in range(30)}
    columns |= {f"score_{number}": rng.poisson(20, n_rows) for number in range(10)}
    columns |= {f"history_{number}": rng.choice(["No", "Yes"], n_rows) for number in range(5)}
    columns |= {f"grade_{number}": rng.choice(["Mild", "Moderate", "Severe"], n_rows) for number in range(3)}
    columns["outcome"] = (columns["lab_0"] + rng.normal(0, 15, n_rows) > 60).astype(int)
    pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def measure(reader: str, path: Path) -> dict[str, float]:
    import pandas as pd

    from riskglass.data.reading import read_cohort

    memory, clock, cpu = peak_megabytes(), time.perf_counter(), time.process_time()
    if reader == "pandas":
        pd.read_csv(path)
    else:
        read_cohort(path, "outcome", patient="patient_id")
    return {
        "seconds": time.perf_counter() - clock,
        "CPU seconds": time.process_time() - cpu,
        "megabytes": max(peak_megabytes() - memory, 1),
    }


def step(*arguments: object) -> str:
    command = [sys.executable, __file__, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def compare(n_rows: int, repeats: int) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "simulated.csv")
        step("--step", "simulate", "--file", path, "--rows", n_rows)
        print(f"Simulated table: {n_rows:,} rows by 50 columns, {path.stat().st_size / 1e6:.0f} MB; best of {repeats}")
        runs = [
            {reader: json.loads(step("--step", reader, "--file", path)) for reader in ("riskglass", "pandas")}
            for _ in range(repeats)
        ]
    best = {}
    for name in runs[0]["pandas"]:
        ours, theirs = (min(run[reader][name] for run in runs) for reader in ("riskglass", "pandas"))
        print(f"{name:12} riskglass {ours:7.2f}  pandas {theirs:7.2f}  ratio {ours / theirs:.2f}")
        best[name] = ours, theirs
    (seconds, _), (memory, pandas_memory) = best["seconds"], best["megabytes"]
    return seconds <= MOST_SECONDS_PER_ROW * n_rows and memory <= MOST_TIMES_THE_MEMORY * pandas_memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--step", help=argparse.SUPPRESS)
    parser.add_argument("--file", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.step == "simulate":
        simulate(options.file, options.rows)
    elif options.step:
        print(json.dumps(measure(options.step, options.file)))
    else:
        sys.exit(not compare(options.rows, options.repeats))


if __name__ == "__main__":
    main()
