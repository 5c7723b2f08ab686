import numpy as np
import pytest
from scipy.special import logit

from riskglass.estimators.linear.regression import PenalisedClassifier
from riskglass.study.fitting.procedure import ModelSpec, fit_model, simplest_best
from riskglass.study.planning.plan import Search
from tests.study.simulated import cohort_of, simulated_table


def test_a_tie_goes_to_the_simpler_value():
    assert simplest_best(np.array([[0.80, 0.90], [0.90, 0.90], [0.90, 0.9001]]), higher_is_better=True) == 1
    assert simplest_best(np.array([[0.5, np.nan], [0.4, 0.9], [0.3, 0.9]]), higher_is_better=False) == 2
    assert simplest_best(np.full((3, 2), np.nan), higher_is_better=False) == 0


def test_a_search_finds_the_bend_that_the_outcome_has():
    table = simulated_table(300)
    table["disease"] = (table["marker"].abs() + 0.3 * table["other"] > 0.7).astype(int)
    spec = ModelSpec("regression", {}, Search(setting="splines", values=[False, True], measure="auc"))
    fitted = fit_model(spec, cohort_of(table), 0)
    assert fitted.chosen == 1
    assert fitted.search_scores[0].mean() < 0.75 < 0.9 < fitted.search_scores[1].mean()


def test_a_target_prevalence_shifts_the_log_odds_by_bayes_rule():
    cohort = cohort_of(simulated_table())
    plain, shifted = (fit_model(ModelSpec("regression", {}, prevalence=p), cohort, 0) for p in (None, 0.02))
    gaps = logit(shifted.predict(cohort.matrix)) - logit(plain.predict(cohort.matrix))
    assert gaps == pytest.approx(logit(0.02) - logit(cohort.outcome.mean()))
    assert (plain.threshold, shifted.threshold) == (cohort.outcome.mean(), 0.02)


@pytest.mark.parametrize("extra", [[], ["fatal"]], ids=["two classes left", "three classes left"])
@pytest.mark.parametrize("absent", ["control", "mild"])
def test_a_class_absent_from_training_leaves_the_others_in_their_columns(absent, extra):
    table = simulated_table(outcome="stage")
    table.loc[: 9 * len(extra) - 1, "stage"] = "fatal"
    cohort = cohort_of(table)
    code = cohort.schema.outcome.levels.index(absent)
    train = cohort.subset(cohort.outcome != code)
    risks = fit_model(ModelSpec("regression", {}), train, 0).predict(cohort.matrix)
    alone = PenalisedClassifier().fit(train.predictors, train.outcome, groups=train.patients)
    assert risks.sum(axis=1) == pytest.approx(1)
    assert np.all((risks[:, code] > 0) & (risks[:, code] < 1 / len(train)))
    assert np.delete(risks, code, axis=1) == pytest.approx(alone.predict_proba(cohort.predictors), rel=0.01)
