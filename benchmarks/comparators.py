"""The comparators and the EBM on the authors' split of the glaucoma data of Kim, Cho and Oh (2017), and their speed.

    python benchmarks/comparators.py FOLDER     # with ds_train.csv and ds_test.csv

Accuracy is at a risk of 0.5. Two rows are in both of the authors' files, and fellow eyes probably are too.
Speeds are ratios to the library that fitted the model, on simulated rows and one thread.
"""

import argparse
import tempfile
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from riskglass import stats
from riskglass.data.reading import read_cohort
from riskglass.estimators.comparators.boosting import XGBoostClassifier
from riskglass.estimators.comparators.forest import ForestClassifier
from riskglass.model.model import Model
from riskglass.model.storage.file import load_model
from riskglass.model.summarising import describe_reference
from riskglass.study.fitting.procedure import ModelSpec, fit_model

RECIPES = {name: ModelSpec(name, {}) for name in ("ebm", "regression", "xgboost", "forest", "svm", "c50")}
RECIPES["xgboost, oh-2021"] = ModelSpec("xgboost", {"preset": "oh-2021"})


def seconds(work, repeats: int = 3) -> float:
    work()
    return min(timeit.repeat(work, number=1, repeat=repeats))


def fitted(recipe: ModelSpec, cohort, seed: int = 0) -> Model:
    scorer = fit_model(recipe, cohort, seed).scorer
    return Model(recipe.model, cohort.schema, scorer, reference=describe_reference(cohort, scorer))


def authors_split(folder: Path, n_seeds: int) -> None:
    cohort, test = (
        read_cohort(folder / "ds_train.csv", "glaucoma", independent_rows=True),
        pd.read_csv(folder / "ds_test.csv"),
    )
    y = test.glaucoma.to_numpy()
    print(f"{'':18}{'accuracy':>9}{'AUC':>7}{'Brier':>7}   accuracy over {n_seeds} seeds")
    for name, recipe in RECIPES.items():
        risks = np.array([fitted(recipe, cohort, seed).risk(test) for seed in range(n_seeds)])
        accuracy, auc, brier = ((risks >= 0.5) == y).mean(axis=1), stats.auc(y, risks[0]), np.mean((risks[0] - y) ** 2)
        print(
            f"{name:18}{accuracy[0]:9.2f}{auc.estimate:7.3f}{brier:7.3f}   {accuracy.min():.2f} to {accuracy.max():.2f}"
        )


def simulated(n_rows: int, n_variables: int) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_variables))
    return X, (X[:, 0] + X[:, 1] * X[:, 2] + rng.logistic(size=n_rows) > 0).astype(int)


def scoring(n_rows: int) -> None:
    X, y = simulated(n_rows, 20)
    forest, boosting = ForestClassifier().fit(X[:2000], y[:2000]), XGBoostClassifier().fit(X[:2000], y[:2000])
    columns = forest.design_.columns(X)
    peers = {
        "forest": (forest, lambda: sum(tree.predict(columns, check_input=False) for tree in forest.trees_)),
        "xgboost": (boosting, lambda: boosting.booster_.inplace_predict(columns)),
    }
    for name, (ours, theirs) in peers.items():
        ratio = seconds(lambda ours=ours: ours.scorer_.scores(X)) / seconds(theirs)
        print(f"Scoring {n_rows:,} rows, {name}: {ratio:.2f} of its library's time")


def explaining(n_variables: int) -> None:
    X, y = simulated(500, n_variables)
    table = pd.DataFrame(X).add_prefix("x")
    cohort, patient = read_cohort(table.assign(disease=y), "disease"), table.iloc[0].to_dict()
    for name in ("ebm", "xgboost", "forest", "svm", "c50"):
        with tempfile.TemporaryDirectory() as folder:
            fitted(RECIPES[name], cohort).save(path := Path(folder, "model"), patient_level=True)
            model = load_model(path)
        first = timeit.timeit(lambda model=model: model.explain(patient), number=1)
        later = seconds(lambda model=model: model.explain(patient))
        print(f"Explaining one patient, {n_variables} variables, {name}: {later:.3f} s (the first time {first:.3f} s)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--rows", type=int, default=100_000)
    options = parser.parse_args()
    with threadpool_limits(1):
        authors_split(options.folder, options.seeds)
        scoring(options.rows)
        for n_variables in (5, 178):
            explaining(n_variables)


if __name__ == "__main__":
    main()
