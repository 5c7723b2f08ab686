from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit, softmax

from fuzz.model_file import PATIENTS, random_model
from riskglass import DataError, RiskglassError, bedside
from riskglass.model.explain.attribution import UNKNOWN_TERM

KINDS = pytest.mark.parametrize("kind", ["splines", "tables"])
COMPLETE = [PATIENTS[0], PATIENTS[1] | {"age": 45}, PATIENTS[2] | {"sex": "F"}]
MATRIX = np.array([[71, 0, 12.5], [45, 1, 30], [92, 0, 5]])


@KINDS
def test_a_binary_prediction_has_a_risk_its_interval_and_a_class(kind):
    model = random_model(kind, "binary")
    frame = model.predict(COMPLETE)
    assert list(frame) == ["risk", "risk_low", "risk_high", "prediction", "warnings"]
    assert frame.risk.tolist() == pytest.approx(expit(model.scorer.scores(MATRIX)[:, 0]))
    assert ((frame.risk_low <= frame.risk) & (frame.risk <= frame.risk_high)).all()
    assert frame.prediction.tolist() == ["ill" if risk >= 0.3 else "healthy" for risk in frame.risk]


def test_a_risk_on_the_threshold_is_the_event():
    model = random_model("tables", "binary")
    assert replace(model, threshold=model.risk(PATIENTS[0])).explain(PATIENTS[0]).decision == "ill"


def test_a_model_without_intervals_has_no_columns_for_them():
    assert list(random_model("splines", "binary", intervals=False).predict(PATIENTS)) == [
        "risk",
        "prediction",
        "warnings",
    ]


@KINDS
def test_each_of_several_classes_has_its_risk_and_interval(kind):
    model = random_model(kind, "multiclass")
    frame, risks = model.predict(COMPLETE), softmax(model.scorer.scores(MATRIX), axis=1)
    assert frame[["risk_a", "risk_b", "risk_c"]].to_numpy() == pytest.approx(risks)
    assert frame.risk_b_low[0] < frame.risk_b[0] < frame.risk_b_high[0]
    assert frame.prediction.tolist() == ["abc"[code] for code in risks.argmax(axis=1)]


def test_a_continuous_prediction_has_a_prediction_interval_and_no_risk():
    model = random_model("splines", "continuous")
    frame = model.predict(COMPLETE)
    assert list(frame) == ["prediction", "prediction_low", "prediction_high", "warnings"]
    values, table = model.scorer.scores(MATRIX)[:, 0], model.intervals
    assert frame.prediction.tolist() == pytest.approx(values)
    assert frame.prediction_low.tolist() == pytest.approx(values - np.interp(values, table.knots[0], table.below[0]))
    with pytest.raises(RiskglassError, match="Use predict"):
        model.risk(PATIENTS)


def test_columns_match_by_name_and_a_frame_keeps_its_index():
    model, table = random_model("tables", "binary"), pd.DataFrame(PATIENTS, index=[7, 3, 5])
    pd.testing.assert_frame_equal(model.predict(table.iloc[:, ::-1]), model.predict(PATIENTS).set_axis([7, 3, 5]))
    with pytest.raises(DataError, match="age"):
        model.predict(table.drop(columns="age"))


@KINDS
@pytest.mark.parametrize("patient", PATIENTS[:2])
class TestExplanations:
    def test_contributions_add_up_to_the_risk(self, kind, patient):
        model = random_model(kind, "binary")
        explanation, row = model.explain(patient), model.predict(patient).iloc[0]
        total = explanation.baseline + explanation.to_frame().contribution.sum()
        assert expit(total) == pytest.approx(model.risk(patient), abs=1e-12)
        assert (explanation.risk, explanation.low, explanation.high) == (row.risk, row.risk_low, row.risk_high)
        assert (explanation.target, explanation.scale) == ("ill", "log-odds")

    def test_the_classes_scores_give_their_risks(self, kind, patient):
        model = random_model(kind, "multiclass")
        scores = [model.explain(patient, target).score for target in model.classes]
        assert softmax(scores) == pytest.approx(model.risk(patient), abs=1e-12)
        assert model.explain(patient).risk == model.risk(patient).max()

    def test_contributions_add_up_to_a_continuous_prediction(self, kind, patient):
        explanation = random_model(kind, "continuous").explain(patient)
        assert explanation.score == pytest.approx(explanation.prediction, abs=1e-12)


def test_an_explanation_shows_values_as_a_clinician_reads_them():
    explanation = random_model("tables", "binary").explain(PATIENTS[1])
    assert explanation.terms == ("age (years)", "sex", "pressure", "age (years) × sex", UNKNOWN_TERM)
    assert explanation.values == ("not recorded", "M", "30", "not recorded, M", "")


def test_a_doubtful_value_is_flagged_on_its_own_prediction():
    model = random_model("splines", "binary")
    assert ["age" in warning for warning in model.predict(COMPLETE).warnings] == [False, False, True]
    assert [warning.code for warning in model.explain(COMPLETE[2]).row_warnings] == ["out-of-range"]


@pytest.mark.parametrize("task", ["binary", "multiclass", "continuous"])
@pytest.mark.parametrize(
    ("changes", "code"),
    [({"age": 620}, "impossible-value"), ({"age": -5}, "impossible-value"), (dict.fromkeys(PATIENTS[0]), "no-value")],
)
def test_a_withheld_row_has_its_reason_and_no_number_or_class(task, changes, code):
    model, patient = random_model("tables", task), PATIENTS[0] | changes
    frame = model.predict([patient, PATIENTS[0]], confirmed=True)
    assert frame.drop(columns="warnings").isna().to_numpy().tolist() == [
        [True] * (frame.shape[1] - 1),
        [False] * (frame.shape[1] - 1),
    ]
    explanation = model.explain(patient)
    assert [warning.code for warning in explanation.row_warnings] == [code]
    assert (explanation.withheld, explanation.decision, explanation.terms) == (True, None, ())
    assert np.isnan(explanation.prediction)
    assert bedside(model, patient).figures == []
    assert "%" not in repr(explanation) + repr(bedside(model, patient))


def test_a_far_value_gets_a_marked_result_once_it_is_confirmed():
    model, patient = random_model("splines", "binary"), PATIENTS[0] | {"pressure": 400}
    assert np.isnan(model.risk(patient))
    explanation = model.explain(patient, confirmed=["pressure"])
    assert explanation.risk == pytest.approx(expit(model.scorer.scores(np.array([[71, 0, 400.0]])).item()))
    assert [warning.code for warning in explanation.row_warnings] == ["confirmed-extreme"]


def test_identifiers_come_back_as_they_were_typed(tmp_path):
    (tmp_path / "new.csv").write_text("patient_id,age,sex,pressure\n0012345,71,F,12\n012345,60,M,20\n")
    frame = random_model("tables", "binary").predict(tmp_path / "new.csv")
    assert frame.columns[0] == "patient_id"
    assert frame.patient_id.tolist() == ["0012345", "012345"]


def test_explain_takes_one_patient():
    with pytest.raises(DataError, match="explain_each"):
        random_model("splines", "binary").explain(PATIENTS)


@KINDS
def test_a_recalibrated_model_moves_its_intervals_and_claims_no_performance(kind):
    model, columns = random_model(kind, "binary"), ["risk", "risk_low", "risk_high"]
    changed = model.recalibrated(0.5, -1)
    before, after = (logit(m.predict(COMPLETE[:2])[columns].to_numpy()) for m in (model, changed))
    assert after == pytest.approx(0.5 * before - 1)
    assert not changed.performance
    assert "slope 0.5" in changed.provenance.changes[0]


def test_a_scorer_for_other_classes_is_refused():
    with pytest.raises(RiskglassError, match="classes"):
        replace(random_model("tables", "binary"), intervals=random_model("tables", "multiclass").intervals)


def test_a_class_that_cannot_be_explained_is_refused_in_plain_words():
    with pytest.raises(RiskglassError, match="The class names are"):
        random_model("tables", "multiclass").explain_each([], "zzz")
    with pytest.raises(RiskglassError, match="Name none"):
        random_model("tables", "binary").explain_each([], "zzz")
