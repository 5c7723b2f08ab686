import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import riskglass as rg
from riskglass.data.conform.new_patients import Conformed
from riskglass.data.schema import POOLED
from riskglass.web.bedside.entries import Entry
from tests.web.made import simulated_table, small_plan


@pytest.fixture(scope="module")
def model():
    """Its file gave crp in another unit, 999 for no age, and sexes that the plan swaps."""
    table = simulated_table().rename(columns={"crp [mg/L]": "crp [mg/dL]"})
    table.loc[:2, "smoker"] = ["pipe", "cigars", "snuff"]
    table.loc[3:40, "smoker"] = "former"
    table = table.astype({"crp [mg/dL]": object})
    table.loc[50:59, "crp [mg/dL]"] = "<1"  # in enough rows for the model to keep its recoding
    data = {
        "units": {"crp [mg/dL]": {"mg/L": 1, "mg/dL": 10}},
        "missing": {"age": ["999"]},
        "recode": {"sex": {"female": "male", "male": "female"}, "crp [mg/dL]": {"<1": "0"}},
    }
    return rg.run_study(rg.read_cohort(table, "relapse", **data), small_plan(), n_jobs=1).model


def test_a_form_is_in_the_models_own_units_and_levels(model):
    assert Entry.read(model, ["71", "50", "1", "0"]).patient.matrix.tolist() == [[71, 50, 1, 0]]
    assert Entry.read(model, ["71", "5 mg/dL", "1", "0"]).patient.matrix[0, 1] == 50
    assert Entry.read(model, ["71", "<1", "1", "0"]).patient.matrix[0, 1] == 0


def test_the_pooled_level_can_be_chosen(model):
    pooled = model.schema.variables[3].levels.index(POOLED)
    entry = Entry.read(model, ["71", "50", "1", str(pooled)])
    assert (entry.patient.matrix[0, 3], entry.warnings) == (pooled, [])


def test_every_unreadable_value_is_named_at_once(model):
    entry = Entry.read(model, ["999", "high", "7", "0"])
    assert entry.patient is None
    assert "would count as no value" in entry.errors[0]
    assert "not a number" in entry.errors[1]
    assert "listed levels" in entry.errors[2]


@pytest.mark.parametrize("text", ["abc", "1e400", "inf", "nan", "7\x00", "1" * 101, "1,234"])
def test_text_is_never_scored_as_missing(model, text):
    entry = Entry.read(model, [text, "50", "1", "0"])
    assert [control.is_at_fault for control in entry.controls] == [True, False, False, False]
    assert entry.patient is None or entry.patient.withheld[0]


def test_a_form_without_values_has_no_patient(model):
    entry = Entry.read(model, [" ", "Not recorded", "", ""])
    assert (entry.patient, entry.errors) == (None, {})


@given(st.floats(-1e12, 1e12).filter(lambda age: age != 999), st.floats(0, 1e4), st.sampled_from([0, 1, np.nan]))
def test_a_row_survives_the_form_and_a_stored_case_to_the_last_digit(model, age, crp, sex):
    patient = Conformed.of_matrix(np.array([[age, crp, sex, 1]]))
    stored = Entry.of_values(model, Entry.of_row(model, patient).values)
    np.testing.assert_array_equal(stored.patient.matrix, patient.matrix)
