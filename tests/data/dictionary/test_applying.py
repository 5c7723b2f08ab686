"""What labels, units and ranges do in training and for new patients."""

import numpy as np
import pyreadstat
import pytest

import riskglass as rg
from riskglass.data.conform.new_cohort import read_new_cohort
from riskglass.data.conform.new_patients import conform

PATIENT = {"xpsd": 3.0, "xiop": 17.0, "xsex": 2, "xgrade": 1}


def test_the_saved_plan_repeats_the_read_without_the_file(eyes, dictionary_file):
    eyes.loc[3, "xiop"] = 777
    cohort = rg.read_cohort(eyes, dictionary=dictionary_file)
    assert [each.title for each in cohort.schema.variables[:2]] == [
        "Pattern standard deviation (dB)",
        "Intraocular pressure (mmHg)",
    ]
    assert cohort.schema.variables[3].levels == ("Open", "Narrow", "Closed")
    assert np.isnan(cohort.matrix[3, 1])
    dictionary_file.unlink()
    again = rg.read_cohort(eyes, settings=rg.Plan.from_toml(rg.Plan(data=cohort.settings).to_toml()).data)
    assert again.schema == cohort.schema
    np.testing.assert_array_equal(again.matrix, cohort.matrix)


def test_a_training_value_outside_the_range_is_a_question_that_either_answer_ends(eyes, dictionary_file):
    eyes.loc[3, "xpsd"] = 41
    settings = rg.ReadSettings(dictionary=dictionary_file)
    with pytest.raises(rg.DataError, match=r"0 to 40 dB, but it has 1 value outside that: 41 \(row 4\)") as error:
        rg.read_cohort(eyes, settings=settings)
    (question,) = error.value.questions
    blanked, kept = (rg.read_cohort(eyes, settings=settings.answered([answer])) for answer in question.answers)
    assert np.isnan(blanked.matrix[3, 0])
    assert (blanked.schema.variables[0].maximum, kept.schema.variables[0].maximum, kept.matrix[3, 0]) == (40, None, 41)


def test_an_outcome_outside_its_range_is_a_question(eyes):
    with pytest.raises(rg.DataError) as error:
        rg.read_cohort(eyes, "xiop", maximum={"xiop": 22})
    assert [question.code for question in error.value.questions] == ["outside-range"]


def test_a_new_patient_outside_the_range_is_withheld_even_if_confirmed(eyes):
    top = eyes["xiop"].max()
    schema = rg.read_cohort(eyes, "xdx", maximum={"xiop": top}, labels={"xiop": "Pressure"}).schema
    new = conform([PATIENT | {"xiop": top}, PATIENT | {"xiop": top + 0.01}], schema, confirmed=True)
    assert new.withheld.tolist() == [False, True]
    assert new.warnings[1][0].text.startswith(f"The value of Pressure is impossible (it must be at most {top:g}).")


def test_a_kind_does_not_make_a_record_number_a_predictor(eyes, tmp_path):
    eyes["record_id"] = np.arange(200) + 1001
    eyes["mrn"] = np.random.default_rng(1).permutation(200) + 50_001
    (tmp_path / "d.csv").write_text("Column,Kind\nmrn,numeric\nxpsd,numeric\n")
    settings = rg.ReadSettings(outcome="xdx", patient="record_id", dictionary=tmp_path / "d.csv")
    with pytest.raises(rg.DataError) as error:
        rg.read_cohort(eyes, settings=settings)
    (question,) = error.value.questions
    assert question.code == "kind-without-role"
    used = ["mrn" in rg.read_cohort(eyes, settings=settings.answered([answer])).names for answer in question.answers]
    assert used == [False, True]


def test_codes_and_labels_are_both_read(eyes, dictionary_file):
    cohort = rg.read_cohort(eyes, dictionary=dictionary_file)
    saved = cohort.settings.for_prediction()
    new = conform([PATIENT, PATIENT | {"xsex": "woman", "xgrade": "Closed"}], cohort.schema, saved)
    assert new.matrix.tolist() == [[3, 17, cohort.schema.variables[2].levels.index("Woman"), 2]] * 2
    for settings in (saved, saved.updated(dictionary=dictionary_file)):
        np.testing.assert_array_equal(read_new_cohort(eyes, cohort.schema, settings).cohort.matrix, cohort.matrix)


def test_the_codes_of_classes_that_were_joined_are_read(eyes, dictionary_file):
    one = rg.read_cohort(eyes, "xgrade", event="Closed", dictionary=dictionary_file)
    contrast = rg.read_cohort(eyes, "xgrade", dictionary=dictionary_file).contrast(["Open", "Narrow"], ["Closed"])
    for cohort in (one, contrast):
        assert read_new_cohort(eyes, cohort.schema).cohort.outcome.tolist() == (eyes["xgrade"] == 1).tolist()


def test_codes_that_share_a_label_are_one_level(eyes):
    cohort = rg.read_cohort(eyes, "xdx", level_labels={"xgrade": {"1": "Shut", "2": "Shut", "3": "Open"}})
    assert conform(eyes, cohort.schema).matrix[:, 3].tolist() == (eyes["xgrade"] < 3).tolist()


def test_a_label_that_is_another_level_s_code_is_refused(eyes):
    with pytest.raises(rg.DataError, match="could mean either"):
        rg.read_cohort(eyes, "xdx", level_labels={"xgrade": {"1": "0", "2": "1", "3": "2"}})


def test_spss_s_labels_fill_a_draft_and_may_be_overruled(eyes, tmp_path):
    path = tmp_path / "eyes.sav"
    labels = {"xsex": {1: "Left", 2: "Right"}}
    pyreadstat.write_sav(eyes, path, column_labels={"xsex": "Side"}, variable_value_labels=labels)
    row = rg.draft_dictionary(path).rows[2]
    assert (row.label, row.levels) == ("Side", {"1": "Left", "2": "Right"})
    cohort = rg.read_cohort(path, "xdx", level_labels={"xsex": {"1": "Left eye"}})
    assert cohort.schema.variables[2].levels == ("Left eye", "Right")
    np.testing.assert_array_equal(conform(path, cohort.schema).matrix, cohort.matrix)


def test_the_label_of_a_rare_level_is_sealed(eyes):
    eyes.loc[0, "xgrade"] = 7
    labels = {"1": "Closed", "2": "Narrow", "3": "Open", "7": "Aniridia"}
    cohort = rg.read_cohort(eyes, "xdx", level_labels={"xgrade": labels})
    assert "Aniridia" not in cohort.settings.model_dump_json() + cohort.schema.model_dump_json()
