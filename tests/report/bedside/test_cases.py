import pandas as pd
import pytest

from riskglass.report.bedside.cases import write_case_review
from riskglass.study.evaluation.cases import disagreements, primary_cases
from riskglass.study.patient_level import held_out_table


@pytest.mark.parametrize("name", ["tree", "continuous", "multiclass", "external", "site", "bootstrap"])
def test_a_missed_case_is_explained_by_the_model_that_had_not_seen_it(study, name):
    [cases] = primary_cases(study(name))
    explained, frame = cases.explain(cases.missed), cases.to_frame(cases.missed)
    assert len(frame) > 5
    held_out = frame["risk" if "risk" in frame else "predicted"].tolist()
    assert [explained[case][1].prediction for case in cases.missed] == pytest.approx(held_out)


def test_the_review_lists_every_miss_and_disagreement(study, tmp_path):
    write_case_review(study("tree"), tmp_path)
    confusion = study("tree").analyses[0].primary.validated.confusion
    missed, differing = (pd.read_csv(tmp_path / name) for name in ("missed-cases.csv", "disagreements.csv"))
    assert len(missed) == confusion[0, 1] + confusion[1, 0]
    assert (missed["observed"] != missed["predicted"]).all()
    assert (differing["predicted_a"] != differing["predicted_b"]).all()
    risks = held_out_table(study("tree")).query("model == 'c50'").set_index("row")["risk"]
    assert differing["risk_a"].tolist() == pytest.approx(risks[differing["row"]].tolist())
    assert missed["patient"][0] in (tmp_path / "case-review.html").read_text()


def test_a_model_is_set_against_itself_with_other_variables(study):
    pairs = [pair.models for pair in disagreements(study("several"), primary_cases(study("several")))]
    across = [(a.analysis, b.analysis) for a, b in pairs if a.analysis is not b.analysis]
    assert [(a.contrast == b.contrast, b.variable_set) for a, b in across] == [(True, "without marker")] * 2
