"""Damage model files at random. Each must be refused with a ModelFileError, or load and give sound predictions.

python fuzz/model_file.py --seconds 600 --seed 0
"""

import argparse
import io
import itertools
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from riskglass.data.cohort import Cohort
from riskglass.data.reading import read_cohort
from riskglass.data.schema import Outcome, Schema, Task, Variable
from riskglass.errors import DataError, ModelFileError
from riskglass.estimators.imputer import fit_imputer
from riskglass.model.imputer import Imputer
from riskglass.model.intervals import NO_BOUNDS, IntervalTable
from riskglass.model.model import Model
from riskglass.model.provenance import Provenance
from riskglass.model.scorers.densities import DensityScorer
from riskglass.model.scorers.rule_scorer import RuleScorer
from riskglass.model.scorers.rules import Condition
from riskglass.model.scorers.splines import SplineScorer
from riskglass.model.scorers.tables import TableScorer
from riskglass.model.storage.file import load_model
from riskglass.model.summarising import describe_reference
from riskglass.stats.estimate import Estimate
from riskglass.study.fitting.procedure import ModelSpec, fit_model

STORED = Path(__file__).parents[1] / "tests" / "stored"
VARIABLES = (
    Variable(name="age", unit="years", kind="numeric", low=20, high=90, has_missing=True),
    Variable(name="sex", kind="nominal", levels=("F", "M")),
    Variable(name="pressure", kind="numeric", low=5, high=40),
)
CLASSES = {"binary": ("healthy", "ill"), "multiclass": ("a", "b", "c"), "continuous": ()}
PATIENTS = [
    {"age": 71, "sex": "F", "pressure": 12.5},
    {"age": None, "sex": "M", "pressure": 30},
    {"age": 92, "sex": None, "pressure": 5},
]
FITTED: list[tuple[str, Task]] = [("xgboost", "multiclass"), ("xgboost", "continuous"), ("forest", "binary")]
FITTED += [("svm", "binary"), ("c50", "binary"), ("rules", "binary"), ("local-linear", "continuous")]
SMALL = {"xgboost": {"n_rounds": 3}, "forest": {"n_trees": 3}, "c50": {"trials": 3}}
ODD_VALUES = [None, True, 0, -1, 2, 3, 10**30, 0.5, 1e308, float("nan"), "", "x", "\ud800", "(", "a" * 5000, [], {}]
ODD_VALUES += ["binary", "multiclass", "continuous", "numeric", "nominal", "tables", "splines", ["F"], {"*": ["F"]}]
ODD_NUMBERS = [0, 1, -1, -2, 2, 255, 65536, 2**31, 2**62, -(2**63), 1e-320, 1e99, -1e99, 1e308, np.nan, np.inf]
ODD_TYPES = ["<f2", "<f4", "<f8", ">f8", "<c16", "<i8", "<u8", "|i1", "|b1", "<U3", "O", "<M8[s]"]


def random_model(kind: str, task: Task, seed: int = 0, intervals: bool = True) -> Model:
    """A valid model with random effects, fitted to nothing."""
    rng, outputs = np.random.default_rng(seed), 3 if task == "multiclass" else 1

    def effects(*shape: int) -> np.ndarray:
        return rng.normal(0, 0.5, (*shape, outputs))

    def splines() -> SplineScorer:
        knots = np.array([[30.0, 50, 60, 80], [0, 1, 2, 3], [8, 14, 18, 30]])
        return SplineScorer(effects(), knots, effects(3, 4), effects(3), np.array([0, 0, 2, 2]), effects(2))

    def densities() -> DensityScorer:
        shape, starts = (3, 2, max(outputs, 2)), np.array([0, 0, 2, 2])
        means, spreads, levels = rng.uniform(10, 60, shape), rng.uniform(5, 20, shape), rng.dirichlet([3, 3], shape[2])
        return DensityScorer(effects(), np.ones(1), np.full(shape, 0.5), means, spreads, starts, levels.T)

    def rules() -> RuleScorer:
        old, male = Condition(0, low=60, or_missing=True), Condition(1, 0.0, 0.0, levels=(1,))
        covered = rng.uniform(0, 0.3, (3, max(outputs, 2)))
        conditions = [[old, male], [Condition(2, 12.5, 21)], [male]]
        return RuleScorer.from_rules(conditions, effects(), effects(3), covered, rng.random(3))

    def tables() -> TableScorer:
        n = int(rng.integers(2, 9))
        edges = [np.linspace(30, 80, n), np.array([0.5]), np.array([12.5, 21])]
        pair_bins = [np.arange(len(own) + 2) for own in edges]
        terms = {(0,): effects(n + 2), (1,): effects(3), (2,): effects(4), (0, 1): effects(n + 2, 3)}
        return TableScorer.from_tables(effects(), edges, pair_bins, terms)

    scorer = {"densities": densities, "rules": rules, "splines": splines, "tables": tables}[kind]()
    knots = np.tile([-2.0, 0, 2], (outputs, 1))
    table = IntervalTable(knots, *rng.uniform(0.3, 1, (2, outputs, 3)), NO_BOUNDS)
    return Model(
        kind,
        Schema(variables=VARIABLES, outcome=Outcome(name="outcome", task=task, levels=CLASSES[task])),
        scorer,
        intervals=table if intervals else None,
        imputer=imputer(task),
        threshold=0.3 if task == "binary" else None,
        performance={"brier": Estimate(0.2, 0.1, 0.3), "auc": Estimate(None, note="Cannot be estimated.")},
        provenance=Provenance(seed=seed, versions={"riskglass": "0"}),
    )


@cache
def imputer(task: Task) -> Imputer:
    return fit_imputer(simulated_cohort(task))


def simulated_cohort(task: Task) -> Cohort:
    rng, n = np.random.default_rng(0), 120
    age, pressure = np.where(rng.random(n) < 0.1, np.nan, rng.uniform(20, 90, n)), rng.uniform(5, 40, n)
    table = pd.DataFrame({"age": age, "sex": rng.choice(["F", "M"], n), "pressure": pressure})
    truth = pressure + np.nan_to_num(age, nan=70) / 3 + 5 * (table.sex == "M") + rng.normal(0, 3, n)
    outcome = pd.qcut(truth, len(CLASSES[task]), CLASSES[task]).astype(str) if CLASSES[task] else truth
    return read_cohort(table.assign(outcome=outcome), "outcome", event="ill" if task == "binary" else None)


def fitted_model(name: str, task: Task) -> Model:
    """A small model of a kind whose arrays are not easily made up, fitted to simulated patients."""
    cohort = simulated_cohort(task)
    scorer = fit_model(ModelSpec(name, SMALL.get(name, {})), cohort, 0).scorer
    return Model(name, cohort.schema, scorer, imputer=imputer(task), reference=describe_reference(cohort, scorer))


def unzipped(content: bytes) -> dict[str, bytes]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def zipped(parts: dict[str, bytes]) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, part in parts.items():
            archive.writestr(zipfile.ZipInfo(name), part, zipfile.ZIP_DEFLATED)
    return content.getvalue()


def as_npy(array: np.ndarray) -> bytes:
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def pick(rng: np.random.Generator, options: Any) -> Any:
    return options[rng.integers(len(options))]


def damage_bytes(rng: np.random.Generator, content: bytes) -> bytes:
    at, size = int(rng.integers(len(content) + 1)), int(pick(rng, [1, 1, 2, 4, 64]))
    inserted = pick(rng, [b"", rng.bytes(size), b"\xff" * size, b"\0" * size])
    return content[:at] + inserted + content[at + pick(rng, [size, size, size, 0, len(content)]) :]


def places(value: Any) -> Iterator[tuple[Any, Any]]:
    """Every container in a JSON value, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def damage_json(rng: np.random.Generator, content: bytes) -> bytes:
    manifest = json.loads(content)
    everywhere = list(places(manifest))
    (container, key), (other, other_key) = pick(rng, everywhere), pick(rng, everywhere)
    if rng.random() < 0.15:
        del container[key]
    else:
        container[key] = pick(rng, ODD_VALUES) if rng.random() < 0.7 else json.loads(json.dumps(other[other_key]))
    return json.dumps(manifest).encode()


def damage_array(rng: np.random.Generator, content: bytes) -> bytes:
    array = np.load(io.BytesIO(content))
    array = array.astype(np.float64 if array.dtype.kind == "f" else np.int64)
    with warnings.catch_warnings(action="ignore"):
        if not array.size:
            return as_npy(np.ones(1, array.dtype))
        if rng.random() < 0.6:
            at = rng.integers(array.size)
            number = pick(rng, ODD_NUMBERS) if rng.random() < 0.5 else array.flat[at] + pick(rng, [-1, 1])
            array.flat[at] = np.array(number).astype(array.dtype)
            return as_npy(array)
        reshaped = [array[:-1], array[:0], array[::-1], array.T, array.ravel(), array[None], np.array(array.flat[0])]
        others = [np.concatenate([array, array]), array * 0, array * 1e-310, array * 1e95, np.empty((2**40, 0))]
        return as_npy(pick(rng, [*reshaped, *others, array.astype(pick(rng, ODD_TYPES))]))


def damage(rng: np.random.Generator, content: bytes) -> bytes:
    way = rng.random()
    if way < 0.15:
        return damage_bytes(rng, content)
    parts = unzipped(content)
    name, other = pick(rng, list(parts)), pick(rng, list(parts))
    if way < 0.25:
        parts[name] = damage_bytes(rng, parts[name])
    elif way < 0.3:
        parts[pick(rng, [other, "../outside.npy", "extra"])] = parts.pop(name) if rng.random() < 0.5 else parts[name]
    elif way < 0.6 or name == "model.json":
        parts["model.json"] = damage_json(rng, parts["model.json"])
    else:
        for chosen in sorted({name, other if rng.random() < 0.3 else name} - {"model.json"}):
            parts[chosen] = damage_array(rng, parts[chosen])
    return zipped(parts)


def try_file(content: bytes) -> str:
    """What became of the file. Any other exception, or a prediction that is not a number, is a fault."""
    try:
        model = load_model(io.BytesIO(content))
    except ModelFileError as error:
        if not str(error).isprintable():
            raise
        return "refused"
    try:
        predictions, explanations = model.predict(PATIENTS), model.explain_each(PATIENTS)
    except DataError:
        return "loaded, but wants other columns"
    given = [not explanation.withheld for explanation in explanations]
    assert np.isfinite(predictions[given].select_dtypes("number").to_numpy()).all()
    assert all(
        repr(explanation) and (explanation.withheld or np.isfinite(explanation.score)) for explanation in explanations
    )
    return "predicted"


def valid_files() -> list[bytes]:
    with tempfile.TemporaryDirectory() as folder:
        path, files = Path(folder, "model.riskglass"), []
        for kind, task in itertools.product(
            ("densities", "rules", "splines", "tables"), ("binary", "multiclass", "continuous")
        ):
            random_model(kind, task).save(path)
            files.append(path.read_bytes())
        for name, task in FITTED:
            fitted_model(name, task).save(path, patient_level=True)
            files.append(path.read_bytes())
    return files + [path.read_bytes() for path in sorted(STORED.glob("*/models/*-binary.riskglass"))]


def run_case(files: list[bytes], seed: int, case: int) -> str:
    rng = np.random.default_rng([seed, case])
    content = damage(rng, pick(rng, files))
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        return try_file(content)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the case to start from, to repeat a fault")
    options = parser.parse_args()
    files, outcomes, deadline = valid_files(), Counter[str](), time.monotonic() + options.seconds
    for case in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(options.first)):
        try:
            outcomes[run_case(files, options.seed, case)] += 1
        except Exception as error:
            outcomes["FAULT"] += 1
            print(f"--seed {options.seed} --first {case}: {ascii(error)[:200]}")
    print(f"{outcomes.total()} damaged files: {dict(outcomes)}")
    sys.exit(1 if outcomes["FAULT"] else 0)


if __name__ == "__main__":
    if os.environ.get("NUMBA_BOUNDSCHECK"):
        main()
    else:  # Start again with kernels that raise on reading outside an array, compiled into a cache of their own.
        with tempfile.TemporaryDirectory() as cache:
            checked = os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": cache}
            sys.exit(subprocess.call([sys.executable, *sys.argv], env=checked))
