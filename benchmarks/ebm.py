"""The EBM against its peers, as ratios from one run: ten pairs, prediction, a million rows, and compiling."""

import argparse
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
import timeit
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss, root_mean_squared_error
from sklearn.model_selection import train_test_split
from threadpoolctl import threadpool_limits

import riskglass as rg

CATALOG = Path(__file__).resolve().parents[2] / "shared" / "data" / "catalog.json"
PAIR_SETS = ["glaucoma_kim2017", "heart_four_sites", "pima", "heart_failure", "oasis_cross_sectional", "wdbc"]
PAIR_SETS += ["support2", "nhanes_blood_pressure", "gusto"]
PLANTED = [(0, 1), (2, 5), (6, 7)]


def cohort(name):
    entry = next(entry for entry in json.loads(CATALOG.read_text()) if entry["name"] == name)
    table = pd.read_csv(CATALOG.parent / entry["file"], **entry["read_csv"])
    X, y = table.drop(columns=[entry["target"], *entry["drop"]]), table[entry["target"]]
    X = X.astype({column: "category" for column in X if not pd.api.types.is_numeric_dtype(X[column])})
    return X, y.to_numpy(float) if entry["task"] == "regression" else (y == entry["positive"]).to_numpy(int)


def simulated(n_rows, n_variables=50):
    """Curves in twenty variables, three planted pairs, and noise."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_variables))
    score = sum(np.sin((1 + column % 3) * X[:, column]) * 2 / (2 + column) for column in range(20))
    score += 0.5 * X[:, 0] * X[:, 1] + 1.5 * (X[:, 2] > 0) * (X[:, 5] > 0.5) + np.abs(X[:, 6]) * np.tanh(X[:, 7])
    return X, (score + rng.logistic(size=n_rows) > 0).astype(int)


def both(y, **options):
    from interpret import glassbox

    task = "Regressor" if y.dtype.kind == "f" else "Classifier"
    return getattr(rg, f"EBM{task}")(**options), getattr(glassbox, f"ExplainableBoosting{task}")(**options)


def seconds(work, *arguments, clock=time.perf_counter):
    start = clock()
    work(*arguments)
    return clock() - start


def loss(model, X, y):
    return root_mean_squared_error(y, model.predict(X)) if y.dtype.kind == "f" else log_loss(y, model.predict_proba(X))


def pairs():
    """Ten pairs on both sides, one core each, with 30% of the rows held out."""
    ratios = []
    for name in PAIR_SETS:
        X, new_X, y, new_y = train_test_split(*cohort(name), test_size=0.3, random_state=1)
        ours, theirs = both(y, interactions=10, n_jobs=1)
        ours.fit(X, y)  # loads the kernels
        fast, slow = (seconds(model.fit, X, y, clock=time.process_time) for model in (ours, theirs))
        ratios.append((slow / fast, loss(ours, new_X, new_y) / loss(theirs, new_X, new_y)))
        print(f"{name:24} {fast:.3f} s against {slow:5.1f} s: {slow / fast:4.0f}x, loss ratio {ratios[-1][1]:.3f}")
    print("geometric means: {:.0f}x, loss ratio {:.3f}".format(*np.exp(np.log(ratios).mean(axis=0))))
    for n_rows in (1000, 4000):
        found = rg.EBMClassifier().fit(*simulated(n_rows, 20)).scorer_.terms[20:]
        print(f"simulated, {n_rows} rows: planted {PLANTED}, kept {found}")


def prediction():
    """The same variables and ten pairs on both sides, from a data frame."""
    for name in ("pima", "wdbc", "support2"):
        X, y = cohort(name)
        models = [model.fit(X[:2000], y[:2000]) for model in both(y, interactions=10, n_jobs=1)]
        for n_rows, calls in ((1, 300), (100_000, 2)):
            rows = X.sample(n_rows, replace=True, random_state=0)
            timers = [timeit.Timer(lambda model=model, rows=rows: model.predict_proba(rows)) for model in models]
            fast, slow = (min(timer.repeat(5, calls)) / calls * 1000 for timer in timers)
            print(f"{name:10} {n_rows:>7} rows: {fast:.3f} ms against {slow:.3f} ms: {slow / fast:.1f}x")


def scale():
    """Simulated tables of 50 variables, against XGBoost's default fit, in wall seconds."""
    rg.EBMClassifier().fit(*simulated(1000))
    small, large = simulated(100_000), simulated(1_000_000)
    tenth, two = (min(seconds(rg.EBMClassifier(n_jobs=2).fit, *table) for _ in range(2)) for table in (small, large))
    peak = peak_gigabytes()
    one = seconds(rg.EBMClassifier(n_jobs=1).fit, *large)

    import xgboost

    with threadpool_limits(2):
        peer = seconds(xgboost.XGBClassifier(n_jobs=2).fit, *large)
    print(f"1,000,000 rows on two cores: {two:.1f} s against XGBoost's {peer:.1f} s, {two / peer:.2f} times as long")
    print(f"peak memory, with the table: {peak:.2f} GB; two cores give {one / two:.2f}x over one")
    print(f"ten times the rows take {two / tenth:.1f} times as long")


def survival():
    """1,000,000 simulated rows of 20 variables: a time to an event against a binary outcome, in CPU seconds."""
    X, ill = simulated(1_000_000, 20)
    rng = np.random.default_rng(1)
    ends, leaves = rng.exponential(np.exp(-2.0 * ill)), rng.exponential(0.5, len(ill))
    y = np.rec.fromarrays([ends <= leaves, np.minimum(ends, leaves)], names="status,time")
    taken = []
    for model, outcome in ((rg.EBMSurvival(n_jobs=1), y), (rg.EBMClassifier(n_jobs=1), ill)):
        model.fit(X[:1000], outcome[:1000])  # loads the kernels
        taken.append(seconds(model.fit, X, outcome, clock=time.process_time))
        print(f"{model}: {taken[-1]:.1f} s, {len(model.terms_)} terms, {model.scorer_.n_outputs} outputs")
    print(f"{taken[0] / taken[1]:.2f} times as long; peak memory, with the table: {peak_gigabytes():.2f} GB")


def peak_gigabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def compiling():
    """What the first fit and prediction of a process take beyond the second, with an empty cache and a full one."""
    script = (
        "import time, numpy as np; from riskglass import EBMClassifier\n"
        "X = np.random.default_rng(0).normal(size=(500, 8)); y = X[:, 0] * X[:, 1] > X[:, 2]; times = []\n"
        "for _ in range(2):\n"
        "    start = time.perf_counter(); EBMClassifier().fit(X, y).predict(X)\n"
        "    times.append(time.perf_counter() - start)\n"
        "print(f'{times[0] - times[1]:.2f} s')"
    )
    with tempfile.TemporaryDirectory() as cache:
        for process in ("first", "second"):
            print(f"{process} process:", flush=True)
            subprocess.run([sys.executable, "-c", script], env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (scale, pairs, prediction, survival, compiling)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        parts[parser.parse_args().part]()
