import pytest

from riskglass.model.storage.file import load_model


@pytest.mark.parametrize("name", ["awkward", "multiclass", "continuous", "several"])
def test_results_show_themselves_without_a_script_or_an_identifier(study, name):
    result = study(name)
    explanation = result.model.explain(result.analyses[0].cohort.predictors[:1])
    pages = [each._repr_html_() for each in (result.cohort, result.model, result, explanation)]
    assert all("<table" in page for page in pages)
    assert all("<svg" in page for page in pages[2:])
    assert not any(text in page for page in pages for text in ("<script", "<i>", "MRN", "href="))


def test_an_explanation_shows_its_risk_and_its_warning(study):
    explanation = study("binary").model.explain({"age": 95, "marker": 1.2, "grade": "mild", "sex": "F"})
    page = explanation._repr_html_()
    assert f"The risk of disease is {explanation.risk:.1%}" in page
    assert "Warning." in page


def test_a_withheld_explanation_shows_no_number(study):
    page = study("binary").model.explain({"age": 61, "marker": 900, "grade": "mild", "sex": "F"})._repr_html_()
    assert "No prediction can be given" in page
    assert "The risk of" not in page
    assert "<svg" not in page


def test_a_recalibrated_model_says_that_it_is_not_validated(study):
    assert "has not been validated" in study("external").recalibrated._repr_html_()


@pytest.mark.parametrize(("name", "words"), [("fellow eyes", "such as fellow eyes"), ("noise", "better than chance")])
def test_a_saved_model_keeps_the_doubts_of_its_report(study, name, words, tmp_path):
    study(name).model.save(tmp_path / "model.riskglass")
    assert words in load_model(tmp_path / "model.riskglass")._repr_html_()
    assert study("binary").model.provenance.caveats == ()
