import numpy as np
import pandas as pd
import pytest
from scipy.stats.contingency import association
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from riskglass.data.reading import read_cohort
from riskglass.errors import PlanError
from riskglass.model.storage.file import load_model
from riskglass.study.fitting.procedure import ModelSpec, fit_model
from riskglass.study.planning.plan import Plan, Selection
from riskglass.study.run import run_study
from riskglass.study.selection.judge import RIDGE, AdditiveJudge, _columns
from riskglass.study.selection.search import filter_variables
from tests.study.simulated import codes, cohort_of, simulated_table, small_plan, study_of


def with_noise(table, n_columns=12, seed=1):
    noise = np.random.default_rng(seed).normal(size=(len(table), n_columns))
    return table.join(pd.DataFrame(noise).add_prefix("noise_"))


def test_strength_is_cramers_v_of_fifths_and_levels():
    table = simulated_table(200)
    cohort = cohort_of(table)
    strengths = dict(zip(cohort.names, filter_variables(Selection(), cohort).strengths, strict=True))
    for name, bins in (("marker", pd.qcut(table.marker, 5)), ("site", table.site)):
        assert strengths[name] == pytest.approx(association(pd.crosstab(bins, table.disease)))


def test_the_judge_equals_a_plain_ridge_in_each_fold():
    table = simulated_table(200)
    table.loc[::7, "other"] = np.nan
    cohort, folds, subsets = cohort_of(table), np.arange(200) % 3, [(0,), (1, 4), (0, 2, 3)]
    for subset, scores in zip(subsets, AdditiveJudge(cohort, (0, 1, 2, 3, 4), folds)(subsets), strict=True):
        X, y = np.hstack([_columns(cohort.schema.variables[v], cohort.matrix[:, v]) for v in subset]), cohort.outcome
        for fold, score in enumerate(scores):
            ridge = Ridge(RIDGE * (folds != fold).sum()).fit(X[folds != fold], y[folds != fold])
            assert score == pytest.approx(roc_auc_score(y[folds == fold], ridge.predict(X[folds == fold])))


@pytest.mark.parametrize("outcome", ["disease", "stage", "volume"])
@pytest.mark.parametrize("choices", [{}, {"search": "forward"}, {"judge": "model", "keep": 3, "folds": 3}])
def test_the_real_variables_are_found_among_noise(outcome, choices):
    cohort = cohort_of(with_noise(simulated_table(600, outcome=outcome)))
    fitted = fit_model(ModelSpec("regression", {"splines": False}, selection=Selection(**choices)), cohort, 0)
    assert [cohort.names[place] for place in fitted.preprocessing.selection_path.best[1]] == ["marker", "other"]
    assert set(fitted.preprocessing.selection_path.best[1]) <= set(fitted.preprocessing.columns)
    assert len(fitted.preprocessing.columns) < 8


def test_on_pure_noise_the_validated_auc_stays_at_a_half():
    validated, inner = [], []
    for seed in range(6):
        table = with_noise(pd.DataFrame({"disease": np.arange(100) % 2}), 150, seed)
        plan = small_plan(selection={"keep": 6}, settings={"regression": {"splines": False}})
        result = run_study(read_cohort(table, "disease"), plan, n_jobs=1).analyses[0].primary
        validated.append(result.validated.metrics["auc"].estimate)
        inner.append(result.selection.curve.score.max())
    assert np.mean(inner) > 0.7  # what selecting outside the folds would report
    assert np.mean(validated) == pytest.approx(0.5, abs=0.06)  # one cohort's AUC has an SD of about 0.07


def test_the_model_asks_only_for_what_was_selected(tmp_path):
    settings = {"ebm": {"monotone": {"marker": 1, "noise_3": 1}, "interactions": 0}}
    choices = {"models": ["ebm", "svm"], "selection": {"keep": 3}, "settings": settings}
    study = study_of(with_noise(simulated_table(300)), {"refits": 5}, **choices)
    selection = study.analyses[0].primary.selection
    study.model.save(tmp_path / "model")
    predicted = load_model(tmp_path / "model").predict(dict.fromkeys(selection.chosen, 1.0) | {"marker": 1.0})
    assert predicted.risk_low[0] < predicted.risk[0] < predicted.risk_high[0]
    assert [variable.name for variable in study.model.schema.variables] == list(selection.chosen)
    assert selection.curve.n_variables.tolist() == [1, 2, 3]
    assert selection.curve.times_chosen.sum() == selection.n_folds == 5
    assert selection.variables.iloc[0][["name", "share_of_folds"]].tolist() == ["marker", 1]
    assert Plan.from_toml(study.plan.to_toml()).selection == study.plan.selection
    assert codes(study).count("holds-rows") == 1


def test_a_limit_on_correlation_alone_drops_only_the_correlated():
    table = with_noise(simulated_table()).assign(echo=lambda t: 2 * t.marker + t.noise_0 / 100)
    study = study_of(table, selection={"max_correlation": 0.9})
    assert set(study.cohort.names) - set(study.analyses[0].primary.selection.chosen) in ({"echo"}, {"marker"})
    assert study.analyses[0].primary.selection.curve.empty


@pytest.mark.parametrize("choices", [{"keep": 30, "search": "exhaustive"}, {"keep": 0}, {"kept": 3}])
def test_a_search_that_cannot_run_is_refused(choices):
    with pytest.raises(PlanError, match="keep"):
        Plan(selection=choices)
