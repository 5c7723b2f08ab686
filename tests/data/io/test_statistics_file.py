import numpy as np
import pandas as pd
import pyreadstat
import pytest

from riskglass.data.conform.new_patients import conform
from riskglass.data.examination import examine
from riskglass.data.reading import read_cohort
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from tests.data.tables import CLEAN, assert_same_model, said, variable

LABELS = {
    "sex": {1: "Male", 2: "Female"},
    "tremor": {0: "Absent", 1: "Mild", 2: "Severe"},
    "diagnosis": {1: "Case", 2: "Control"},
}


@pytest.fixture
def coded():
    table = pd.read_csv(CLEAN)
    table["diagnosis"] = table["diagnosis"].map({1: "Case", 0: "Control"})
    return table.assign(**{name: table[name].map({v: k for k, v in LABELS[name].items()}) for name in LABELS})


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_codes_with_labels_give_the_same_model_as_words(write, coded, clean, tmp_path):
    path = tmp_path / "no-suffix"
    write(coded, path, variable_value_labels=LABELS, column_labels={"crp": "C-reactive protein (mg/L)"})
    cohort = read_cohort(path, "diagnosis")
    assert_same_model(cohort, clean)
    assert (variable(cohort, "crp").title, variable(cohort, "crp").unit) == ("C-reactive protein (mg/L)", "mg/L")
    for source in (path, coded, CLEAN):
        np.testing.assert_array_equal(conform(source, cohort.schema).matrix, clean.matrix)
    np.testing.assert_array_equal(conform(path, clean.schema).matrix, clean.matrix)


def test_labels_and_not_codes_match_two_labelled_files(coded, clean, tmp_path):
    pyreadstat.write_sav(coded, tmp_path / "a.sav", variable_value_labels=LABELS)
    swapped = LABELS | {"sex": {2: "Male", 1: "Female"}}
    pyreadstat.write_sav(coded.assign(sex=3 - coded["sex"]), tmp_path / "b.sav", variable_value_labels=swapped)
    schema = read_cohort(tmp_path / "a.sav", "diagnosis").schema
    np.testing.assert_array_equal(conform(tmp_path / "b.sav", schema).matrix, clean.matrix)


def test_declared_order_and_missing_values_are_kept(coded, tmp_path):
    coded.loc[:2, "upsit"], coded.loc[:3, "age"] = 30, 0
    labels = LABELS | {"tremor": {0: "Zero", 1: "Fine", 2: "Coarse"}, "age": {0: "Refused"}}
    options = {"variable_measure": {"tremor": "ordinal"}, "missing_ranges": {"upsit": [30]}}
    pyreadstat.write_sav(coded, tmp_path / "a.sav", variable_value_labels=labels, **options)
    cohort = read_cohort(tmp_path / "a.sav", "diagnosis")
    assert (variable(cohort, "tremor").kind, variable(cohort, "tremor").levels) == (
        "ordinal",
        ("Zero", "Fine", "Coarse"),
    )
    np.testing.assert_array_equal(cohort.predictors["upsit"].isna(), coded["upsit"] == 30)
    assert cohort.predictors["age"].isna().sum() == 4


@pytest.fixture
def sample(shared):
    def read(name, **settings):
        folder = shared / "data" / "file_formats"
        found = examine(folder / name, ReadSettings(**{key: str(folder / path) for key, path in settings.items()}))
        return {name.lower(): column for name, column in found.columns.items()}, found

    return read


@pytest.mark.parametrize("suffix", ["sav", "zsav", "dta", "sas7bdat", "xpt", "csv"])
def test_one_table_reads_alike_in_every_format(sample, suffix):
    columns, _ = sample(f"pyreadstat/sample.{suffix}")
    np.testing.assert_allclose(columns["mynum"].values, [1.1, 1.2, -1000.3, -1.4, 1000.3])
    dates = np.array(["2018-05-06", "1880-05-06", "1960-01-01", "1583-01-01", "NaT"], "datetime64[s]")
    np.testing.assert_array_equal(columns["mydate"].as_series_values(), dates)
    if suffix in ("sav", "zsav", "dta"):
        assert (columns["myord"].levels, columns["myord"].is_ordered) == (["low", "medium", "high"], True)


def test_other_programs_labels_and_missing_values_are_read(sample):
    assert sample("pyreadstat/sample_missing.sav")[0]["mynum"].n_missing == 2
    assert [c.n_missing for c in sample("pyreadstat/missing_test.dta")[0].values()] == [1] * 8 + [0]
    assert sample("haven/labelled-num-na.sav")[0]["var00002"].levels == ["This is one"]
    assert "the ä umlaut" in sample("haven/umlauts.sav")[0]["var1"].levels
    assert sample("haven/types.dta")[0]["vdatetime"].form == "date"
    assert sample("haven/hadley.sas7bdat", dictionary="haven/formats.sas7bcat")[0]["workshop"].levels == ["R", "SAS"]
    with pytest.raises(DataError, match="SAS catalog") as error:
        sample("haven/formats.sas7bcat")
    assert [remedy.setting for remedy in error.value.remedies] == ["data.dictionary"]


def test_a_redcap_dictionary_gives_labels_units_and_identifiers(sample):
    columns, found = sample("redcap/clinical-trial-1/data.csv", dictionary="redcap/clinical-trial-1/dictionary.csv")
    assert [column.name for column in found.predictors] == ["ethnicity", "race", "gender", "height", "weight"]
    assert (columns["gender"].levels, columns["height"].unit) == (["Female", "Male"], "cm")
    columns, _ = sample("redcap/checkboxes-1/data.csv", dictionary="redcap/checkboxes-1/dictionary.csv")
    assert (columns["check_one___2"].codebook.label, columns["check_one___2"].levels) == (
        "check one: two",
        ["No", "Yes"],
    )


@pytest.mark.parametrize("settings", [{}, {"dictionary": "redcap/longitudinal/dictionary.csv"}])
def test_redcap_events_belong_to_their_record(sample, settings):
    patients = sample("redcap/longitudinal/data.csv", **settings)[1].patients
    assert (patients.columns, patients.codes.max() + 1) == (("study_id",), 3)


def test_one_bad_date_names_its_column_and_spares_the_rest(coded, clean, tmp_path):
    seconds = 13_885_000_000.0 + 86_400 * np.arange(140)
    seconds[[4, 9]] = 1e15, 99
    options = {"variable_format": {"seen": "DATE11"}, "missing_ranges": {"seen": [99]}}
    pyreadstat.write_sav(coded.assign(seen=seconds), tmp_path / "a.sav", variable_value_labels=LABELS, **options)
    cohort = read_cohort(tmp_path / "a.sav", "diagnosis")
    assert_same_model(cohort, clean)
    assert "'seen'" in said(cohort, "bad-date")
    assert np.flatnonzero(cohort.table["seen"].isna()).tolist() == [4, 9]
    with pytest.raises(DataError, match=r"'seen' holds dates except .* row 5"):
        read_cohort(tmp_path / "a.sav", "diagnosis", include="seen")
