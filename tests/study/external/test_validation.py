import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.metrics import log_loss, roc_auc_score

from riskglass.data.reading import read_cohort
from riskglass.errors import DataError, PlanError
from riskglass.report.composing import compose_report
from riskglass.study.external.validation import validate_model
from riskglass.study.planning.plan import Plan
from riskglass.study.results import WithheldReason
from riskglass.study.results_json import to_json
from riskglass.study.run import run_study
from tests.study.simulated import codes, simulated_table, small_plan, study_of


@pytest.fixture(scope="module")
def model():
    return study_of(simulated_table(), {"refits": 3}).model


def test_the_model_is_measured_unchanged_and_recalibrated_as_by_logistic_regression(model):
    new = simulated_table(500, seed=5).assign(marker=lambda table: 0.5 * table["marker"] + 0.6)
    study, risks = validate_model(model, new), model.risk(new)
    assert study.external
    assert study.analyses[0].primary.validated.metrics["auc"].estimate == pytest.approx(
        roc_auc_score(new["disease"], risks)
    )
    peer = sm.Logit(new["disease"].to_numpy(), sm.add_constant(logit(risks))).fit(disp=0)
    assert study.recalibrated.risk(new) == pytest.approx(peer.predict(), abs=1e-5)
    assert study.recalibrated.performance == {}
    assert "risk_low" in study.recalibrated.predict(new)


@pytest.mark.parametrize("reason", ["few events", "reversed"])
def test_only_the_intercept_moves_where_no_slope_can_be_trusted(model, reason):
    new = simulated_table(40 if reason == "few events" else 300, seed=5)
    new["disease"] ^= reason == "reversed"
    risks = validate_model(model, new).recalibrated.risk(new)
    assert np.ptp(logit(risks) - logit(model.risk(new))) < 1e-9
    assert risks.mean() == pytest.approx(new["disease"].mean(), abs=1e-5)


def test_recalibration_serves_classes_and_continuous_outcomes():
    model = study_of(simulated_table(outcome="volume")).model
    new = simulated_table(200, seed=5, outcome="volume").assign(volume=lambda table: 2 * table["volume"] + 7)
    old = model.predict(new)["prediction"]
    line = np.polyval(np.polyfit(old, new["volume"], 1), old)
    assert validate_model(model, new).recalibrated.predict(new)["prediction"].to_numpy() == pytest.approx(line)

    model = study_of(simulated_table(outcome="stage")).model
    new = simulated_table(400, seed=5, outcome="stage").assign(marker=lambda table: table["marker"] + 1)
    risks = validate_model(model, new).recalibrated.risk(new)
    assert risks.mean(axis=0) == pytest.approx(
        new["stage"].value_counts(normalize=True)[list(model.classes)].to_numpy(), abs=1e-5
    )
    assert log_loss(new["stage"], risks) < log_loss(new["stage"], model.risk(new))


def test_a_recalibrated_model_that_holds_rows_says_how_to_get_it(model):
    table = simulated_table()
    plan = Plan(models=["svm"], validation={"repeats": 1, "folds": 3, "refits": 0})
    machine = run_study(read_cohort(table[["age", "marker", "disease"]], "disease"), plan).model
    for saved in (model, machine):
        offer = validate_model(saved, simulated_table(seed=5)).findings[-1]
        assert ("--patient-level" in offer.message) == (saved is machine)


def test_a_cohort_with_too_few_events_is_refused(model):
    new = simulated_table(60, seed=5)
    with pytest.raises(DataError, match="fewer than 5 patients with the event"):
        validate_model(model, new.assign(disease=(new.index < 3).astype(int)))


def test_a_cleveland_model_validates_on_the_other_three_sites(shared):
    heart = pd.read_csv(shared / "data/heart_disease/heart_four_sites.csv")
    at_home = heart["site"] == "cleveland"
    cleveland = read_cohort(heart[at_home], "disease", exclude=["num", "site"])
    model = run_study(cleveland, Plan().quick(), n_jobs=1).model
    result = validate_model(model, heart[~at_home], Plan(subgroups=["site"])).analyses[0].primary
    assert result.validated.metrics["auc"].estimate > 0.8
    assert [(part.name, part.counts.rows) for part in result.subgroups["site"]] == [
        ("hungarian", 294),
        ("switzerland", 123),
        ("va", 200),
    ]


def words_of(study):
    return repr(compose_report(study).sections)


@pytest.fixture(scope="module")
def screening():
    return study_of(simulated_table(300), prevalence=0.05, thresholds=[0.1]).model


@pytest.mark.parametrize(
    ("choices", "expected", "source", "words"),
    [
        ({}, 0.05, "model", "5% have the event, as the model does"),
        ({"prevalence": 0.2}, 0.2, "plan", "weighted to the stated prevalence of 20%"),
        ({"representative": True}, None, "cohort", "stated to be the population itself"),
    ],
)
def test_a_second_case_control_sample_is_weighted_to_the_prevalence(screening, choices, expected, source, words):
    new = simulated_table(400, seed=5)
    y = new["disease"].to_numpy()
    prevalence = expected or y.mean()
    weights = np.where(y, prevalence / y.mean(), (1 - prevalence) / (1 - y.mean()))
    study = validate_model(screening, new, Plan(**choices))
    results = json.loads(to_json(study))
    brier = results["analyses"][0]["models"]["regression"]["metrics"]["brier"]["estimate"]
    assert brier == pytest.approx(np.average((screening.risk(new) - y) ** 2, weights=weights))
    assert (results["external"]["prevalence"], results["external"]["prevalence_from"]) == (prevalence, source)
    assert np.average(study.recalibrated.risk(new), weights=weights) == pytest.approx(prevalence, abs=1e-5)
    assert study.recalibrated.provenance.target_prevalence == prevalence
    assert words in words_of(study)


def test_a_cohort_is_not_both_weighted_and_representative():
    with pytest.raises(PlanError, match="not both"):
        Plan(prevalence=0.1, representative=True)


def test_a_model_without_a_threshold_is_measured_at_the_share_of_events(model):
    new = simulated_table(200, seed=5)
    study = validate_model(replace(model, threshold=None), new)
    positive = model.risk(new) >= new["disease"].mean()
    sensitivity = study.analyses[0].primary.validated.metrics["sensitivity"].estimate
    assert sensitivity == pytest.approx(positive[new["disease"] == 1].mean())
    assert study.recalibrated.threshold is None
    assert "saved with the model" not in words_of(study)


def test_rows_that_predict_would_withhold_are_kept_and_counted(model):
    new = simulated_table(200, seed=5)
    new.loc[:2, ["marker", "other", "age", "sex", "site"]] = None
    study = validate_model(model, new)
    results = json.loads(to_json(study))
    assert results["analyses"][0]["validation"]["tested"]["rows"] == 200
    assert results["external"]["withheld_rows"] == 3
    assert results["external"]["withheld_reasons"] == [{"code": "no-value", "variable": None, "rows": 3}]
    assert "no prediction for 3 rows of 200: no value (3 rows)" in words_of(study)
    assert study.recalibrated.risk(new[3:]) == pytest.approx(validate_model(model, new[3:]).recalibrated.risk(new[3:]))


@pytest.mark.parametrize("gap", [None, "unknown"])
def test_a_predictor_that_is_blank_for_nearly_everyone_gives_no_recalibrated_model(model, gap):
    new = simulated_table(200, seed=5).astype({"marker": object})
    new.loc[4:, "marker"] = gap
    study = validate_model(model, new)
    assert study.recalibrated is None
    assert study.external_sample.blank_predictors == ("marker",)
    assert "blank-predictor" in codes(study)
    assert "not those of the whole model" in repr(compose_report(study).sections[0])


def test_a_table_with_every_predictor_blank_is_refused(model):
    new = simulated_table(seed=5).assign(**{variable.name: None for variable in model.schema.variables})
    with pytest.raises(DataError, match="Every predictor is blank"):
        validate_model(model, new)


def test_a_blank_or_impossible_value_is_averaged_over_as_at_the_bedside(model):
    new = simulated_table(200, seed=5)
    new.loc[:39, "marker"] = None
    new.loc[50, "age"] = -5
    study = validate_model(model, new)
    expected = model.risk(new.assign(age=new["age"].mask(new["age"] < 0)))
    assert study.analyses[0].primary.held_out.predictions[0] == pytest.approx(expected)
    assert study.external_sample.withheld_reasons == (WithheldReason("impossible-value", "age", 1),)


@pytest.mark.parametrize("home", ["cleveland", "va"])
def test_a_cholesterol_of_0_is_missing_whether_or_not_development_had_one(shared, home):
    heart = pd.read_csv(shared / "data/heart_disease/heart_four_sites.csv")
    cohort = read_cohort(heart[heart["site"] == home], "disease", exclude=["num", "site"], accept_likeliest=True)
    others = heart[heart["site"] != home]
    study = validate_model(run_study(cohort, small_plan(), n_jobs=1).model, others)
    assert study.cohort.predictors["chol"].isna().tolist() == (others["chol"].fillna(0) == 0).tolist()
