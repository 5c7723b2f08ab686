"""A model recognises the cohort that it learned from. Every patient here is simulated."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from riskglass.data.reading import read_cohort
from riskglass.errors import DataError
from riskglass.model.storage.file import load_model
from riskglass.study.external.fingerprint import fingerprint
from riskglass.study.external.validation import validate_model
from riskglass.study.run import run_study
from tests.study.simulated import cohort_of, simulated_table, small_plan, study_of

STORED = Path(__file__).parents[2] / "stored/0.1.0"


def assert_refused(model, source, words="fitted on"):
    with pytest.raises(DataError, match=f"same patients.*{words}"):
        validate_model(model, source)


def shuffled(table):
    return table.sample(frac=1, random_state=1).iloc[:, ::-1].assign(ward="A")


@pytest.fixture(scope="module")
def model():
    return study_of(simulated_table(400)).model


def test_the_development_table_is_refused_in_any_order_and_format(model, tmp_path):
    table = shuffled(simulated_table(400))
    table.to_excel(tmp_path / "again.xlsx", index=False)
    table.astype({"marker": "float32"}).to_stata(tmp_path / "again.dta", write_index=False)
    model.save(tmp_path / "model.riskglass")
    for source in (table, tmp_path / "again.xlsx", tmp_path / "again.dta"):
        assert_refused(load_model(tmp_path / "model.riskglass"), source)


def test_it_is_refused_with_a_few_rows_more_or_fewer(model):
    table = simulated_table(400)
    assert_refused(model, table[8:])
    assert_refused(model, pd.concat([table, simulated_table(8, seed=3)]))


@pytest.mark.parametrize(
    ("table", "choices"),
    [
        ({"n_patients": 40}, {}),
        ({"rows_each": 2}, {}),
        ({"outcome": "volume"}, {}),
        ({"outcome": "stage"}, {"contrasts": [{"other": "control", "event": "severe"}]}),
        ({}, {"variable_sets": [{"name": "one", "include": "marker"}]}),
        ({}, {"selection": {}}),
        ({}, {"validation": {"design": "hold-out"}}),
    ],
)
def test_it_is_refused_whatever_the_study(table, choices):
    model = study_of(simulated_table(**table), **choices).model
    assert_refused(model, shuffled(simulated_table(**table)))
    assert validate_model(model, simulated_table(**table, seed=5)).external


@pytest.mark.parametrize("name", ["ebm-binary", "regression-multiclass", "regression-continuous"])
def test_a_model_of_format_1_recognises_it_too(name):
    table = pd.read_csv(STORED / "simulated-cohort.csv")
    assert_refused(load_model(STORED / f"models/{name}.riskglass"), table)


def test_without_a_fingerprint_the_counts_and_the_reference_decide(model):
    old = replace(model, provenance=model.provenance.model_copy(update={"fingerprint": ""}))
    table = simulated_table(400)
    assert_refused(old, shuffled(table))
    assert validate_model(old, simulated_table(400, seed=5).assign(disease=table["disease"])).external


def test_a_recalibrated_model_refuses_both_of_its_cohorts(model):
    new = simulated_table(400, seed=5)
    recalibrated = validate_model(model, new).recalibrated
    assert_refused(recalibrated, new, "recalibrated on")
    assert_refused(recalibrated, simulated_table(400))


def test_other_samples_of_the_same_size_and_few_categories_are_not_refused():
    def sample(seed):
        rng, ill = np.random.default_rng(seed), np.arange(2000) % 2
        signs = {f"sign{place}": (rng.random(2000) < 0.3 + 0.2 * ill).astype(int) for place in range(6)}
        return pd.DataFrame(signs | {"ill": ill})

    model = run_study(read_cohort(sample(0), "ill", independent_rows=True), small_plan(), n_jobs=1).model
    assert_refused(model, sample(0))
    assert all(validate_model(model, sample(seed)).external for seed in range(1, 6))


def test_the_fingerprint_cannot_single_out_the_value_of_the_one_unknown_patient():
    cohort = cohort_of(simulated_table())
    true, place = fingerprint(cohort), cohort.names.index("age")
    shares = []
    for row in range(20):
        possible = []
        for age in range(40, 85):
            matrix = cohort.matrix.copy()
            matrix[row, place] = age
            possible.append(fingerprint(replace(cohort, matrix=matrix)) == true)
        assert sum(possible) >= 5
        shares.append(np.mean(possible))
    assert np.mean(shares) > 0.6
