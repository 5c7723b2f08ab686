"""How often ordinary new patients are withheld, and how many slips of the unit are caught, in published cohorts.

python benchmarks/withholding.py FOLDER... [--splits 5] [--patients 60]

Each folder has a catalog.json. A table is split by patient, 80% to 20%. The schema of the larger part checks the other.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import pandas as pd

from riskglass.data.conform.new_patients import conform
from riskglass.data.conform.ranges import ranges_of
from riskglass.data.reading import read_cohort

SLIPS = {"x10": 10, "x1000": 1000, "/18": 1 / 18, "/1000": 1 / 1000}


def one_split(table: pd.DataFrame, entry: dict, most_patients: int | None, seed: int) -> dict[str, float]:
    """Shares of the new rows. For a slip, the share of the new nonzero numbers that it would get withheld."""
    patients = table[entry["group"]] if "group" in entry else table.index.to_series()
    order = np.random.default_rng(seed).permutation(patients.unique())
    cut = int(0.8 * len(order))
    training = table[patients.isin(order[:cut][:most_patients])]
    # Limits do not depend on the outcome, and a small sample may have too few of a real class to be read.
    coin = pd.Series(np.arange(len(training)) % 2, training.index, name="coin")
    cohort = read_cohort(
        pd.concat([training, coin], axis=1),
        "coin",
        patient=entry.get("group"),
        independent_rows=True,
        accept_likeliest=True,
    )
    new = conform(table[patients.isin(order[cut:])], cohort.schema, cohort.settings.for_prediction())
    codes = [{warning.code for warning in warnings if warning.withholds} for warnings in new.warnings]
    shares = {
        "withheld": new.withheld.mean(),
        "for a level": np.mean(["unseen-level" in own for own in codes]),
        "warned": np.mean(list(map(bool, new.warnings))),
    }
    numbers = [
        (ranges_of(variable), values[np.isfinite(values) & (values != 0)])
        for variable, values in zip(cohort.schema.variables, new.matrix.T, strict=True)
        if variable.kind == "numeric"
    ]
    for slip, factor in SLIPS.items() if numbers else ():
        caught = [own.is_far(values * factor) | own.is_impossible(values * factor) for own, values in numbers]
        shares[slip] = np.concatenate(caught).mean()
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--splits", type=int, default=5)
    parser.add_argument("--patients", type=int, help="train on no more than so many")
    options, results = parser.parse_args(), {}
    for folder in options.folders:
        for entry in json.loads((folder / "catalog.json").read_text()):
            table = pd.read_csv(folder / entry["file"], **entry.get("read_csv", {})).reset_index(drop=True)
            table = table.drop(columns=[entry.get("target", "status"), *entry.get("drop", ["time"])], errors="ignore")
            splits = [one_split(table, entry, options.patients, seed) for seed in range(options.splits)]
            results[f"{folder.name}/{entry['name']}"] = pd.DataFrame(splits).mean()
    shares = pd.DataFrame.from_dict(results, orient="index")
    shares.loc["mean of the tables"] = shares.mean()
    print((100 * shares).round(2).to_string())


if __name__ == "__main__":
    main()
