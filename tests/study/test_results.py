import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import riskglass as rg
from tests.simulated_rules import simulated


@pytest.fixture(scope="module")
def frame():
    X, y, _ = simulated(200, 0)
    return X.assign(ill=y).set_axis(np.arange(200)[::-1] * 3)


@pytest.fixture(scope="module")
def study(frame):
    return rg.run_study(rg.read_cohort(frame, "ill"), rg.Plan().quick(), n_jobs=1)


def test_held_out_predictions_join_the_frame_and_give_the_validated_auc(study, frame):
    aucs = study.comparison_table().query("measure == 'auc'").set_index("model").estimate
    held_out = study.held_out_table()
    for model, auc in aucs.items():
        own = held_out[held_out.model == model]
        assert roc_auc_score(frame.ill.iloc[own.row - 1], own.risk) == pytest.approx(auc)


def test_a_difference_is_the_model_minus_its_reference(study):
    measures = study.comparison_table().set_index(["model", "measure"]).estimate
    differences = study.difference_table()
    assert {"auc", "brier"} <= set(differences.measure)
    for row in differences.itertuples():
        assert row.estimate == pytest.approx(measures[row.model, row.measure] - measures[row.reference, row.measure])
        assert (row.p < 0.05) == (row.low * row.high > 0) == (row.verdict != "unclear")


def test_a_study_of_one_model_has_an_empty_table_of_differences(study, frame):
    differences = rg.validate_model(study.model, frame.assign(age=frame.age + 15)).difference_table()
    assert differences.empty
    pd.testing.assert_index_equal(differences.columns, study.difference_table().columns)


def test_the_text_that_a_notebook_stores_holds_no_prediction_of_a_patient(study):
    assert repr(study) == "<Study of 'ill' in 200 patients: ebm, regression; 5-fold cross-validation>"
    held_out = study.analyses[0].primary.held_out
    assert "predictions=" not in repr(study.analyses)
    assert repr(held_out.predictions) not in repr(held_out)
    report = rg.compose_report(study)
    assert len(repr(report)) < 2000
    assert all(len(repr(figure)) < 1000 for figure in report.figures.values())


def test_a_table_of_the_report_shows_itself(study):
    page = rg.compose_report(study).tables["model-ebm"]._repr_html_()
    assert "<table" in page
    assert "<details" not in page


@pytest.mark.parametrize(
    ("mistake", "advice"),
    [
        (lambda study, frame: rg.run_study(frame), "read_cohort"),
        (lambda study, frame: rg.run_study(study.cohort, "plan.toml"), "Plan.load"),
        (lambda study, frame: rg.validate_model(study, frame), "study.model"),
        (lambda study, frame: rg.validate_model("model.riskglass", frame), "load_model"),
        (lambda study, frame: rg.validate_model(study.model, study.cohort), "path or data frame"),
        (lambda study, frame: rg.ModelViews(study.model, frame), "read_cohort"),
        (lambda study, frame: rg.RuleWorkshop(frame), "read_cohort"),
        (lambda study, frame: rg.rule_sets_by(frame, "age"), "read_cohort"),
        (lambda study, frame: rg.compare_rule_sets({"a": study, "b": study}), "study.model"),
        (lambda study, frame: rg.compose_report(study.model), "run_study"),
        (lambda study, frame: rg.write_report(study.model, "report.html"), "run_study"),
        (lambda study, frame: rg.write_study(study.model, "results"), "run_study"),
        (lambda study, frame: rg.write_case_review(study.model, "results"), "run_study"),
        (lambda study, frame: rg.Plan(folds=10), "`folds` is a key of `validation`"),
        (lambda study, frame: rg.stats.auc(frame.ill, np.full((200, 2), 0.5)), r"\[:, 1\]"),
    ],
)
def test_a_common_mistake_is_told_how_to_mend_it(study, frame, mistake, advice, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(rg.RiskglassError, match=advice):
        mistake(study, frame)
    assert not any(tmp_path.iterdir())
