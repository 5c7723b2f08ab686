"""REDCap exports that release 0.1.0 misread. Each right result is worked out from the file with pandas."""

import numpy as np
import pandas as pd
import pytest

from riskglass import DataError, read_cohort
from riskglass.data.conform.new_patients import conform
from riskglass.data.inspection import inspect_table
from riskglass.data.settings import ReadSettings
from tests.data.tables import INPUTS, variable

FIELD = INPUTS / "field"
DICTIONARY = str(FIELD / "redcap_dictionary.csv")
CODES = ["NI", "UNK", "NASK", "ASKU", "NAV", "INV", "MSK", "NA", "NP", "NAVU"]
with_and_without_dictionary = pytest.mark.parametrize("dictionary", [None, DICTIONARY], ids=["alone", "dictionary"])


def typed(name):
    return pd.read_csv(FIELD / name, dtype=str, keep_default_na=False)


def test_missing_data_codes_are_missing():
    table, cohort = typed("redcap_missing_codes.csv"), read_cohort(FIELD / "redcap_missing_codes.csv", "died")
    assert cohort.names == ["age", "sex", "sbp", "relapse_prior", "crp"]
    expected = table[cohort.names].isin(CODES).to_numpy()[cohort.row_numbers - 2]
    assert expected.any()
    np.testing.assert_array_equal(np.isnan(cohort.matrix), expected)
    patient = {"age": 60, "sex": "M", "sbp": 120, "relapse_prior": "NI", "crp": 2}
    assert np.isnan(conform(patient, cohort.schema, cohort.settings.for_prediction()).matrix[0, 3])


@with_and_without_dictionary
def test_a_missing_data_code_blanks_a_checkbox_field(dictionary):
    table, cohort = typed("redcap_codes.csv"), read_cohort(FIELD / "redcap_codes.csv", "died", dictionary=dictionary)
    assert cohort.names == ["age", "smoker", "nyha", "comorb___1", "comorb___2"]
    table, missing = table.iloc[cohort.row_numbers - 2], cohort.predictors.isna()
    is_coded = (table[["comorb___ni", "comorb___nask"]] == "1").any(axis=1)
    assert is_coded.any()
    np.testing.assert_array_equal(missing["comorb___2"], is_coded)
    np.testing.assert_array_equal(missing[["smoker", "nyha"]], table[["smoker", "nyha"]].isin(CODES))
    if dictionary:
        assert variable(cohort, "nyha").levels == ("I", "II", "III")


@with_and_without_dictionary
def test_the_status_of_a_form_is_no_predictor(dictionary):
    assert read_cohort(FIELD / "redcap_complete.csv", "died", dictionary=dictionary).names == ["age"]


def test_real_values_that_look_like_redcaps_own_stay():
    rng = np.random.default_rng(0)
    support = rng.choice(["ni", "inv", "none"], 300)
    table = typed("redcap_complete.csv").assign(
        chemo_complete=rng.integers(0, 2, 300),
        country=rng.choice(["NI", "ENG", "SCO"], 300),
        **{f"support___{kind}": (support == kind).astype(int) for kind in ("ni", "inv", "none")},
    )
    cohort = read_cohort(table, "died")
    assert cohort.names == ["age", "chemo_complete", "country", "support___ni", "support___inv", "support___none"]
    assert not np.isnan(cohort.matrix[:, 1:]).any()


def test_an_export_with_labels_has_statuses_of_one_name(saved):
    table = typed("redcap_complete.csv")
    for name in ("baseline_complete", "followup_12m_complete"):
        table[name] = table[name].map({"0": "Incomplete", "1": "Unverified", "2": "Complete"})
    table.columns = ["Study number", "Age", "Complete?", "Died", "Complete?"]
    assert read_cohort(saved(table), "Died").names == ["Age"]


@with_and_without_dictionary
def test_events_are_a_question_whose_answer_gives_one_row_for_each_record(dictionary):
    settings = ReadSettings(outcome="died", dictionary=dictionary)
    with pytest.raises(DataError) as error:
        read_cohort(FIELD / "redcap_events.csv", settings=settings)
    (question,) = error.value.questions
    assert question.code == "which-visits"
    cohort = read_cohort(FIELD / "redcap_events.csv", settings=settings.answered([question.likeliest]))
    table = pd.read_csv(FIELD / "redcap_events.csv").set_index(["redcap_event_name", "record_id"])
    assert (cohort.names, cohort.n_rows, cohort.n_patients) == (["age", "smoker", "sbp"], 300, 300)
    np.testing.assert_array_equal(cohort.matrix, table.loc["baseline_arm_1", cohort.names])
    np.testing.assert_array_equal(cohort.outcome, table.loc["month_12_arm_1", "died"])
    for answer in question.answers:
        assert read_cohort(FIELD / "redcap_events.csv", settings=settings.answered([answer])).rows_in_file == 600


@pytest.mark.parametrize("has_dictionary", [False, True])
def test_a_real_longitudinal_export_joins_its_arms(shared, has_dictionary):
    folder = shared / "data/file_formats/redcap/longitudinal"
    dictionary = str(folder / "dictionary.csv") if has_dictionary else None
    settings = ReadSettings(outcome="pmq1", dictionary=dictionary)
    question = next(q for q in inspect_table(folder / "data.csv", settings).questions if q.code == "which-visits")
    assert question.likeliest.remedies[1].value == "enrollment"
    found = inspect_table(folder / "data.csv", settings.updated(predictor_visit="visit_1", outcome_visit="visit_2"))
    missing = {column.name: column.missing for column in found.columns}
    assert (found.n_rows, missing["height"], missing["vld1"], missing["cpq1"]) == (2, 0, 0, 2)


def test_a_lone_status_in_a_table_of_unknown_origin_is_a_question():
    table = typed("redcap_complete.csv")[["age", "died", "followup_12m_complete"]]
    settings = ReadSettings(outcome="died", independent_rows=True)
    (question,) = inspect_table(table, settings).questions
    names = [read_cohort(table, settings=settings.answered([answer])).names for answer in question.answers]
    assert (question.code, names) == ("form-status", [["age"], ["age", "followup_12m_complete"]])
