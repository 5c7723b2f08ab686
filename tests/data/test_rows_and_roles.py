"""Which rows are patients, whose they are, and which columns are predictors. The tables are simulated."""

import numpy as np
import pandas as pd
import pytest

from riskglass.data.conform.new_patients import conform
from riskglass.data.reading import read_cohort
from riskglass.errors import DataError
from riskglass.messages import Remedy
from tests.data.tables import said


def people(n=200, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"age": rng.integers(45, 88, n), "sex": rng.choice(["M", "F"], n), "moca": rng.integers(14, 31, n)}
    return pd.DataFrame(columns | {"crp": rng.lognormal(1, 0.7, n).round(1), "dx": rng.integers(0, 2, n)})


def visits(name):
    """Four rows for each of 80 patients, whose record numbers are in the last column."""
    rng = np.random.default_rng(1)
    table = people(80).assign(**{name: rng.choice(8_000_000, 80, replace=False) + 100_000})
    table = table.loc[table.index.repeat(4)].reset_index(drop=True)
    return table.assign(moca=rng.integers(14, 31, 320), crp=rng.lognormal(1, 0.7, 320).round(1))


def typed_once(name, mark):
    table = visits(name)
    return table.assign(**{name: table[name].astype(object).mask(table.index % 4 > 0, mark)})


def with_foot(table, *rows):
    return pd.concat([table.astype(object), pd.DataFrame(rows, dtype=object)], ignore_index=True)


@pytest.mark.parametrize("mark", [None, '"', "ditto"])
@pytest.mark.parametrize("name", ["Patient ID", "Hosp no", "Aktenzeichen"])
def test_a_code_on_each_patients_first_row_only_is_asked_about(saved, name, mark):
    with pytest.raises(DataError, match=r"240 rows, first in row 3\.") as asked:
        read_cohort(saved(typed_once(name, mark)), "dx")
    (question,) = asked.value.questions
    assert (question.code, question.likeliest.remedies) == ("blank-patient", (Remedy("data.fill_down", [name]),))


@pytest.mark.parametrize("settings", [{}, {"patient": "Patient ID"}])
def test_a_code_typed_once_is_asked_about_with_no_age_or_sex(settings):
    with pytest.raises(DataError, match="fill_down"):
        read_cohort(typed_once("Patient ID", None).drop(columns=["age", "sex"]), "dx", **settings)


@pytest.mark.parametrize("mark", [None, '"'])
def test_filling_down_finds_the_patients_even_if_a_first_row_has_no_outcome(saved, mark):
    table = typed_once("Patient ID", mark)
    table["dx"] = table["dx"].mask(table.index == 4)
    cohort = read_cohort(saved(table), "dx", fill_down="patient id")
    np.testing.assert_array_equal(cohort.patients, np.delete(np.arange(320) // 4, 4))


def test_codes_that_are_merely_missing_raise_no_question():
    table = people().assign(mrn=[f"A{row}" if row % 3 else None for row in range(200)])
    assert read_cohort(table, "dx").n_patients == 200


@pytest.mark.parametrize("traits", [{}, {"age": "wiek", "sex": "płeć"}])
@pytest.mark.parametrize("name", ["Hosp no", "URN", "Aktenzeichen", "hospital", "病历号"])
def test_a_repeating_record_number_groups_the_rows_under_any_name(name, traits):
    table = visits(name).rename(columns=traits).sample(frac=1, random_state=0)
    cohort = read_cohort(table, "dx")
    np.testing.assert_array_equal(cohort.patients, pd.factorize(table[name])[0])
    assert name not in cohort.names


def test_measurements_are_not_taken_for_record_numbers():
    table = people().assign(volume=np.random.default_rng(2).normal(1_450_000, 130_000, 200).round())
    assert "volume" in read_cohort(pd.concat([table, table.head(30)]), "dx").names
    table["norm"] = 6000 - 40 * table["age"] + 301 * (table["sex"] == "M")
    assert {"norm", "volume"} <= set(read_cohort(table, "dx").names)


@pytest.mark.parametrize("options", [{}, {"sep": ";"}])
@pytest.mark.parametrize("statistics", [["mean"], ["sum"], ["mean", "std", "max"]])
@pytest.mark.parametrize("decimals", [1, 12])
def test_unlabelled_figures_under_the_data_are_no_patient(saved, statistics, decimals, options):
    table = people()
    rows = [table.drop(columns="sex").agg(statistic).round(decimals).to_dict() for statistic in statistics]
    text = with_foot(table, *rows).to_csv(index=False, **options)
    cohort = read_cohort(saved(text.replace(".", ",") if options else text), "dx")
    np.testing.assert_array_equal(cohort.matrix, read_cohort(table, "dx").matrix)
    assert "row 202" in said(cohort, "summary-rows")


def test_an_average_patient_in_the_last_row_is_kept(saved):
    table = people().drop(columns=["sex", "crp"])
    assert len(read_cohort(saved(with_foot(table, table.mean().round().to_dict())), "dx")) == 201


def test_a_slip_in_a_binary_outcome_is_refused_with_its_row(saved):
    table = people().astype({"dx": float})
    table.loc[3, "dx"] = 0.1
    with pytest.raises(DataError, match=r"is 0 or 1, except for 0\.1 in row 5\."):
        read_cohort(saved(table), "dx")
    assert read_cohort(table, "dx", task="continuous").schema.outcome.task == "continuous"


@pytest.mark.parametrize("row", [5, 196, 199])
@pytest.mark.parametrize("name", ["SD", "SE", "Max", "Sum Yee Wong", "Mean Sok"])
def test_a_patient_whose_name_is_a_statistic_is_kept(saved, name, row):
    table = people().assign(sex=lambda table: (table["sex"] == "M") * 1)
    table.insert(0, "Initials", [a + b for a in "ABCDEFGHIJ" for b in "ABCDEFGHIJKLMOPQRSTU"])
    table.loc[row, "Initials"] = name
    assert len(read_cohort(saved(table), "dx")) == 200
    rows = [
        table.iloc[:, 1:].agg(how).to_dict() | {"Initials": label} for how, label in [("min", "Min"), ("std", "SD")]
    ]
    assert len(read_cohort(saved(with_foot(table, *rows)), "dx")) == 200


@pytest.mark.parametrize("step", [1, 5, 10])
def test_blood_pressure_is_asked_about_and_is_never_a_patients_code(step):
    rng = np.random.default_rng(3)
    pairs = zip(rng.integers(110, 170, 200) // step * step, rng.integers(60, 100, 200) // step * step, strict=True)
    table = people().drop(columns=["age", "sex"]).assign(RR=[f"{high}/{low}" for high, low in pairs])
    with pytest.raises(DataError, match=r"'RR' looks like blood pressure.*Split it"):
        read_cohort(table, "dx")
    assert read_cohort(table, "dx", exclude="RR").n_patients == 200


@pytest.mark.parametrize("name", ["Smell ID", "odor_id", "Geruch ID", "Time (s)"])
def test_a_score_is_not_dropped_for_its_name(name):
    assert name in read_cohort(people().assign(**{name: np.random.default_rng(4).integers(2, 17, 200)}), "dx").names


def test_durations_are_numbers_in_fitting_and_prediction():
    seconds = np.random.default_rng(5).integers(60, 300, 200)
    table = people().assign(TMT=[f"{time // 60}:{time % 60:02}" for time in seconds])
    cohort = read_cohort(table, "dx")
    np.testing.assert_allclose(cohort.predictors["TMT"], seconds / 60)
    assert "'TMT'" in said(cohort, "duration")
    assert conform(table.iloc[0].to_dict() | {"TMT": "12:30"}, cohort.schema).matrix[0, -1] == 12.5
    table.loc[7, "TMT"] = "1:02:10"
    with pytest.raises(DataError, match="'1:02:10' in row"):
        read_cohort(table, "dx")


def test_a_time_of_day_is_left_out_or_else_is_hours():
    minutes = np.random.default_rng(6).integers(8 * 60, 18 * 60, 200)
    table = people().assign(drawn=[f"{time // 60:02}:{time % 60:02}" for time in minutes])
    assert "'drawn'" in said(read_cohort(table, "dx"), "date-column")
    np.testing.assert_allclose(read_cohort(table, "dx", include="drawn").predictors["drawn"], minutes / 60)
