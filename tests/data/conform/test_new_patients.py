from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskglass.data.conform import new_patients as conforming
from riskglass.data.conform.new_cohort import read_new_cohort
from riskglass.data.conform.new_patients import conform
from riskglass.data.conform.row_warnings import join_warnings
from riskglass.data.reading import read_cohort
from riskglass.data.schema import POOLED
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from tests.data.tables import CLEAN, INPUTS, LINES, assert_same_model, said, variable


@pytest.fixture
def typed(table, clean):
    """The value that the model gets, and the warning, when one of the first patient's values is typed anew."""

    def enter(name, value, cohort=clean, settings=None):
        conformed = conform(table.iloc[0].to_dict() | {name: value}, cohort.schema, settings)
        return conformed.matrix[0, cohort.names.index(name)], join_warnings(conformed.warnings[0])

    return enter


def test_columns_match_by_name_and_never_by_position(table):
    fitted = read_cohort(pd.DataFrame({"a": table["age"], "b": table["crp"], "y": table["diagnosis"]}), "y")
    with pytest.raises(DataError, match="needs 'a',"):
        conform(pd.DataFrame({"b": [1.0], "c": [2.0]}), fitted.schema)
    assert conform({"B ": 1, "A": 2}, fitted.schema).matrix.tolist() == [[2, 1]]


def test_remembered_names_do_not_overrule_a_header(saved, table, clean):
    fitted = read_cohort(saved("\n".join(LINES[1:])), "diagnosis", names=LINES[0].split(","))
    reordered = saved(table[table.columns[::-1]])
    np.testing.assert_array_equal(
        conform(reordered, fitted.schema, fitted.settings.for_prediction()).matrix, clean.matrix
    )


@pytest.mark.parametrize("value", [1, 1.0, "1", "1.0", True, "yes"])
def test_a_category_fitted_as_0_and_1_takes_any_spelling(typed, value):
    assert typed("family_history", value) == (1, "")


@pytest.mark.parametrize("value", ["M", "m", "M ", "male"])
def test_sex_fitted_as_m_takes_any_spelling(typed, table, value):
    assert typed("sex", value, read_cohort(table.assign(sex=table["sex"].str[0]), "diagnosis")) == (1, "")


def test_a_typed_age_is_read_refused_or_flagged_and_never_missing(typed):
    assert typed("age", "80,5") == (80.5, "")
    for text in ("abc", "8O", "80 kgs", "1,234", "2020-01-01", True):
        with pytest.raises(DataError, match="'age'"):
            typed("age", text)
    for age in (105, 18):
        assert typed("age", age) == (age, "The value of age is outside the expected range (24 to 97).")


@pytest.mark.parametrize("value", [None, "", "not recorded", "unknown", np.nan, pd.NA])
@pytest.mark.parametrize("name", ["crp", "smoker"])
def test_a_gap_is_missing_with_no_warning_from_the_reader(typed, name, value):
    entered, warning = typed(name, value)
    assert np.isnan(entered)
    assert warning == ""
    assert typed(name, value, read_cohort(INPUTS / "missing_words.csv", "diagnosis"))[1] == ""


def test_a_rare_or_new_level_is_scored_as_in_training_and_flagged(typed, table):
    table.loc[:2, "site"] = "Ghent"
    cohort = read_cohort(table, "diagnosis")
    for site in ("Ghent", "Oslo"):
        code, warning = typed("site", site, cohort)
        assert code == variable(cohort, "site").levels.index(POOLED)
        assert site in warning
    assert "Ghent" not in str(conform(table, cohort.schema).findings)


def test_synonyms_still_match_beside_a_pooled_level(typed, table):
    cohort = read_cohort(table.assign(smoker=["Yes"] * 3 + ["No"] * 137), "diagnosis")
    assert typed("smoker", "N", cohort) == (0, "")


def test_a_code_found_in_training_is_missing_at_prediction(typed):
    cohort = read_cohort(INPUTS / "missing_codes.csv", "diagnosis")
    for code in (999, "999,0"):
        assert np.isnan(typed("age", code, cohort, cohort.settings.for_prediction())[0])


def test_another_unit_is_refused_until_a_factor_is_given(typed, table):
    cohort = read_cohort(INPUTS / "units_in_cells.csv", "diagnosis")
    in_header = table.rename(columns={"crp": "crp (mg/dL)"})
    settings = ReadSettings(units={"crp": {"mg/L": 1, "mg/dL": 10}})
    for source in (table.iloc[0].to_dict() | {"crp": "2.8 mg/dL"}, in_header, in_header.astype({"crp (mg/dL)": float})):
        words = "Give it in mg/L" if isinstance(source, dict) else "is in mg/dL, but the model takes mg/L"
        with pytest.raises(DataError, match=words):
            conform(source, cohort.schema)
        assert conform(source, cohort.schema, settings).matrix[0, cohort.names.index("crp")] == 28


@pytest.mark.parametrize("law", ["normal", "lognormal", "exponential", "uniform", "poisson"])
def test_ordinary_new_patients_are_seldom_flagged(law):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(getattr(rng, law)(size=(2300, 10))).add_prefix("x")
    schema = read_cohort(values[:300].assign(y=rng.integers(0, 2, 300)), "y").schema
    assert sum(map(len, conform(values[300:], schema).warnings)) < 0.01 * 2000 * 10


def test_a_new_cohort_keeps_the_models_event_and_finds_its_own_patients(clean, table):
    assert_same_model(read_new_cohort(INPUTS / "outcome_missing.csv", clean.schema).cohort, clean)
    assert read_new_cohort(INPUTS / "repeated_visits.csv", clean.schema).cohort.n_patients == 140
    with pytest.raises(DataError, match=r"'Case' and 'Control'.*recode"):
        read_new_cohort(INPUTS / "outcome_case_control.csv", clean.schema)
    settings = ReadSettings(outcome="group", recode={"group": {"Case": 1, "Control": 0}})
    renamed = pd.read_csv(INPUTS / "outcome_case_control.csv").rename(columns={"diagnosis": "group"})
    assert_same_model(read_new_cohort(renamed, clean.schema, settings).cohort, clean)


def test_a_contrast_is_made_again_in_a_new_cohort():
    contrast = read_cohort(CLEAN, "site").contrast(["Leeds"], ["Porto"])
    again = read_new_cohort(CLEAN, contrast.schema).cohort
    np.testing.assert_array_equal(again.outcome, contrast.outcome)
    np.testing.assert_array_equal(again.matrix, contrast.matrix)
    assert said(again, "other-class")


def test_a_form_gets_a_message_for_each_unreadable_value(table, clean):
    patient = table.iloc[0].to_dict()
    with pytest.raises(DataError) as refusal:
        conform(patient | {"age": "abc", "crp": "1,234"}, clean.schema)
    messages = refusal.value.by_column
    assert list(messages) == ["age", "crp"]
    assert "'abc' of 'age' is not a number" in messages["age"]
    assert "two ways" in messages["crp"]
    assert not any("row" in message or "plan" in message for message in messages.values())
    with pytest.raises(DataError) as refusal:
        conform({name: value for name, value in patient.items() if name not in ("age", "sex")}, clean.schema)
    assert list(refusal.value.by_column) == ["age", "sex"]


@pytest.mark.parametrize("value", ["inf", "1e400", -np.inf])
def test_infinity_is_withheld(table, value):
    schema, patient = read_cohort(INPUTS / "missing_words.csv", "diagnosis").schema, table.iloc[0].to_dict()
    for source in (patient | {"crp": value}, pd.DataFrame([patient | {"crp": value}])):
        (warning,) = conform(source, schema).warnings[0]
        assert (warning.code, warning.variable, warning.withholds) == ("infinite-value", "crp", True)


def test_a_long_frame_with_gaps_is_flagged_as_its_rows_are_alone():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 3)), columns=["a", "b", "c"]).assign(y=rng.integers(0, 2, 200))
    frame.loc[0, ["a", "b"]] = np.nan
    schema = read_cohort(frame, "y").schema
    frame.loc[1, "a"], frame.loc[2, "b"], frame.loc[3, "c"] = 50, np.inf, np.nan
    assert conform(frame, schema).warnings[:4] == [
        conform(frame[row : row + 1], schema).warnings[0] for row in range(4)
    ]
    assert list(map(bool, conform(frame, schema).warnings[:4])) == [False, True, True, False]


def test_a_column_under_another_name_is_pointed_out(clean, table):
    with pytest.raises(DataError, match="If 'c-r-p' is 'crp', rename it"):
        conform(table.rename(columns={"crp": "c-r-p"}), clean.schema)


def test_an_outcome_given_as_values_is_refused_without_quoting_them(table):
    with pytest.raises(DataError, match="column's name") as refusal:
        read_cohort(table, table["age"])
    assert not any(map(str.isdigit, str(refusal.value)))


def test_a_cohort_shares_no_memory_with_its_frame():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 3)), columns=["a", "b", "y"])
    cohort = read_cohort(frame, "y", set_aside=["b"])
    for own in (cohort, read_new_cohort(frame, cohort.schema).cohort):
        held = [own.matrix, own.outcome, *(own.table[name].to_numpy() for name in frame)]
        assert not any(np.shares_memory(values, frame[name].to_numpy()) for values in held for name in frame)


CELLS = st.one_of(
    st.floats(-5, 200),
    st.integers(-1, 100),
    st.from_regex(r"-?[0-9]{1,3}([.,][0-9]{1,4})?", fullmatch=True),
    st.sampled_from([None, "", "yes", "No", "Male", "F", "n/a", "unknown", "999", 999, "<5", "70 kg", np.inf, True]),
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(data=st.data())
def test_skipping_plain_values_changes_no_result(clean, data):
    changes = data.draw(
        st.lists(st.dictionaries(st.sampled_from(clean.names), CELLS, max_size=3), min_size=1, max_size=3)
    )
    patients = [clean.predictors.iloc[row].to_dict() | change for row, change in enumerate(changes)]
    patients *= data.draw(st.sampled_from([1, 101]))  # a long column is judged as a whole
    codes = ReadSettings(missing=data.draw(st.sampled_from([{}, {"age": ["70"]}, {"*": ["1"]}])))

    def result():
        try:
            conformed = conform(patients, clean.schema, codes)
        except DataError as error:
            return error.by_column
        return str(conformed.matrix.tolist()), conformed.warnings, conformed.findings

    with patch.object(conforming, "as_in_training", return_value=None):
        in_full = result()
    assert result() == in_full


@pytest.mark.parametrize("n_patients", [1, 4, 5])
def test_a_finding_quotes_a_new_level_only_if_five_patients_hold_it(n_patients):
    rows = np.arange(200)
    frame = pd.DataFrame(
        {"patient_id": [f"P{row // 10}" for row in rows], "site": np.where(rows % 3, "North", "South")}
    )
    frame["outcome"] = rows // 10 % 2
    schema = read_cohort(frame, "outcome", patient="patient_id").schema
    frame.loc[rows < 10 * n_patients, "site"] = "Lighthouse"
    for read in (conform(frame, schema), read_new_cohort(frame, schema).cohort):
        (finding,) = [finding for finding in read.findings if finding.code == "unseen-level"]
        assert ("Lighthouse" in finding.message) == (n_patients >= 5)
