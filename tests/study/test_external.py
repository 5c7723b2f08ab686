import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.special import logit
from sklearn.metrics import log_loss, roc_auc_score

from riskglass.data.reading import read_cohort
from riskglass.errors import DataError
from riskglass.study.external import validate_model
from riskglass.study.plan import Plan
from riskglass.study.run import run_study
from tests.study.simulated import simulated_table, study_of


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
    assert len(study.recalibrated.refits) == 3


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
        offer = validate_model(saved, table).findings[-1]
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
