from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import riskglass as rg
from riskglass.data.schema import Outcome, Schema, Variable
from riskglass.model.scorers.rule_scorer import OPEN, RuleScorer
from riskglass.model.scorers.rules import Condition
from riskglass.model.scorers.tables import TableScorer
from riskglass.model.storage.coarsening import coarsened

STORED = Path(__file__).parents[2] / "stored" / "0.1.0"
WITH_CUTS = [path for kind in ("ebm", "xgboost", "forest", "c50", "rules") for path in STORED.glob(f"models/{kind}-*s")]


def coarse(model):
    return coarsened(model.scorer, model.schema, model.reference, model.provenance.patients)


def cuts_of(scorer, variable):
    if scorer.kind == "tables":
        return scorer.edges[scorer.edge_starts[variable] : scorer.edge_starts[variable + 1]]
    cuts = (scorer.bounds if scorer.kind == "rules" else scorer.thresholds)[scorer.variables == variable].ravel()
    return cuts[np.abs(cuts) < OPEN]


def one_number(low, high):
    outcome = Outcome(name="died", task="binary", levels=("no", "yes"))
    return Schema(variables=(Variable(name="age", kind="numeric", low=low, high=high),), outcome=outcome)


def staircase(edges):
    bins = np.arange(len(edges) + 2)
    return TableScorer.from_tables(np.zeros(1), [np.array(edges)], [bins], {(0,): bins[:, None] * 1.0})


@pytest.mark.parametrize("path", sorted(WITH_CUTS), ids=lambda path: path.stem)
def test_a_stored_model_gets_cuts_far_apart_and_predicts_nearly_alike(path):
    model = rg.load_model(path)
    matrix, scorer = model.conform(STORED / "simulated-cohort.csv").matrix, coarse(model)
    for place, variable in enumerate(model.schema.variables):
        cuts = np.unique(cuts_of(scorer, place))
        if variable.levels:
            np.testing.assert_array_equal(cuts, np.unique(cuts_of(model.scorer, place)))
        else:
            assert (np.diff(cuts) > np.nanstd(matrix[:, place]) / 10).all()
            assert all(float(f"{cut:.3g}") == cut for cut in cuts)
    before, after = model.predictions(matrix), replace(model, scorer=scorer).predictions(matrix)
    assert np.abs(after - before).mean() < 0.15 * before.std()  # 70 patients allow only a coarse grid
    np.testing.assert_array_equal(coarse(replace(model, scorer=scorer)).scores(matrix), scorer.scores(matrix))


def test_the_middle_of_each_new_bin_scores_as_it_did_also_in_a_pair():
    model, rng = rg.load_model(STORED / "models/ebm-multiclass.riskglass"), np.random.default_rng(0)
    scorer, columns = coarse(model), []
    for place, variable in enumerate(model.schema.variables):
        cuts = cuts_of(scorer, place)
        middles = np.arange(len(variable.levels)) if variable.levels else cuts + np.diff(cuts).min() * 0.4999
        columns.append(rng.choice([*middles, np.nan], 500))
    matrix = np.column_stack(columns)
    assert len(scorer.terms[-1]) == 2
    np.testing.assert_array_equal(scorer.scores(matrix), model.scorer.scores(matrix))


def test_models_whose_cuts_differ_within_a_step_become_the_same():
    first, second = (
        coarsened(staircase(edges), one_number(0, 100), None, 100) for edges in ([41.37, 58.2], [39.02, 61.115])
    )
    assert first.edges.tolist() == second.edges.tolist() == [40, 60]
    np.testing.assert_array_equal(first.values, second.values)


def test_whole_numbers_stay_on_their_side_of_a_cut():
    scorer, grades = staircase([0.5, 1.5, 2.5]), np.arange(4.0)[:, None]
    np.testing.assert_array_equal(coarsened(scorer, one_number(0, 10), None, 20).scores(grades), scorer.scores(grades))


def test_a_narrow_rule_keeps_a_range_and_an_open_one_stays_open():
    rules = [[Condition(0, 40.2, 41.3)], [Condition(0, high=61.7)], [Condition(0, 0.0, 0.0, or_missing=True)]]
    scorer = RuleScorer.from_rules(rules, np.zeros(1), np.ones((3, 1)), np.full((3, 2), 0.1), np.ones(1))
    assert coarsened(scorer, one_number(0, 100), None, 100).bounds.tolist() == [[40, 45], [-OPEN, 60], [0, 0]]


@pytest.mark.parametrize("name", ["svm-binary", "local-linear-continuous"])
def test_a_model_that_holds_rows_cannot_be_made_safe(name):
    assert coarse(rg.load_model(STORED / f"models/{name}.riskglass")) is None


def test_a_number_without_a_range_has_no_grid():
    assert coarsened(staircase([41.37]), one_number(None, None), None, 100) is None


@pytest.mark.parametrize("name", ["regression-binary", "bayes-binary", "least-squares-continuous"])
def test_a_model_without_cuts_is_left_as_it_is(name):
    model = rg.load_model(STORED / f"models/{name}.riskglass")
    assert coarse(model) is model.scorer
