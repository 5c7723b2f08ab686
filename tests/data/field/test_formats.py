"""Made-up files in which the format holds a part of the meaning."""

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from riskglass.data.conform.new_patients import conform
from riskglass.data.examination import examine
from riskglass.data.reading import read_cohort
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from tests.data.tables import INPUTS, said, variable

FIELD = INPUTS / "field"


def stored(name, column):
    """A column as another library reads it."""
    return [cell.value for cell in openpyxl.load_workbook(FIELD / name).active[column][1:]]


def asked(source, settings, code):
    with pytest.raises(DataError) as error:
        read_cohort(source, settings=settings)
    (question,) = (question for question in error.value.questions if question.code == code)
    return question


def test_a_percentage_is_the_number_that_the_cell_shows(saved):
    cohort = read_cohort(FIELD / "percent_cells.xlsx", "y")
    shown = [round(100 * fraction) for fraction in stored("percent_cells.xlsx", "C")]
    assert (cohort.predictors["LVEF (%)"].tolist(), variable(cohort, "LVEF (%)").unit) == (shown, "%")
    for source in (FIELD / "percent_cells.xlsx", saved(cohort.predictors)):
        np.testing.assert_array_equal(conform(source, cohort.schema).matrix, cohort.matrix)


def test_durations_are_hours_past_24():
    seconds = pyreadstat.read_sav(FIELD / "long_durations.sav", disable_datetime_conversion=True)[0]["vent_duration"]
    hours = read_cohort(FIELD / "long_durations.sav", "y").predictors["vent_duration"]
    np.testing.assert_allclose(hours, seconds / 3600)
    expected = [duration.total_seconds() / 3600 for duration in stored("long_durations.xlsx", "C")]
    cohort = read_cohort(FIELD / "long_durations.xlsx", "y")
    np.testing.assert_allclose(cohort.predictors["vent duration"], expected)
    assert "'vent duration' were read as hours" in said(cohort, "duration")


def test_a_date_is_a_date_however_it_is_displayed():
    days = pyreadstat.read_dta(FIELD / "display_dates.dta", disable_datetime_conversion=True)[0]
    found = examine(FIELD / "display_dates.dta", ReadSettings(outcome="y"))
    assert [column.name for column in found.predictors] == ["age"]
    for name in ("visit_date", "admdt", "lastseen", "plain"):
        expected = pd.to_datetime(days[name], unit="D", origin="1960-01-01")
        np.testing.assert_array_equal(found.columns[name].as_series_values(), expected)


def test_hidden_rows_and_columns_are_read_and_told_of():
    cohort = read_cohort(FIELD / "hidden_rows.xlsx", "y")
    assert (len(cohort), cohort.names) == (300, ["age", "old_score"])
    assert "100 rows and 1 column ('old_score')" in said(cohort, "hidden-cells")


def test_bands_that_became_dates_are_a_question():
    path, settings = FIELD / "bands_as_dates.xlsx", ReadSettings(outcome="died")
    question = asked(path, settings, "bands-as-dates")
    restored, kept, left_out = (read_cohort(path, settings=settings.answered([each])) for each in question.answers)
    assert variable(restored, "nodes").levels == ("0-2", "3-5", "6-8", "15-17")
    np.testing.assert_array_equal(
        conform(path, restored.schema, restored.settings.for_prediction()).matrix, restored.matrix
    )
    assert "2021-03-05" in variable(kept, "nodes").levels
    assert "nodes" not in left_out.names


@pytest.mark.parametrize(
    ("cells", "typed"),
    [
        (["0-4", "9-May", "Oct-14", "15-19"], ["5-9", "10-14"]),
        (["0-4", "2021-09-05", "2014-10-01", "15-19"], ["5-9", "10-14"]),
        (["2021-03-01", "2021-06-04", "10+"], ["1-3", "4-6"]),
        (["6/60", "6/36", "2021-12-06", "2021-06-09"], ["6/12", "6/9"]),
    ],
)
def test_the_likeliest_bands_fit_among_the_others(cells, typed, table):
    table["size"] = np.resize(cells, len(table))
    question = asked(table, ReadSettings(outcome="diagnosis"), "bands-as-dates")
    assert list(question.likeliest.remedies[0].value.values()) == typed


def test_a_qualtrics_export_has_three_rows_of_header():
    cohort = read_cohort(FIELD / "qualtrics.csv", "Q4")
    expected = pd.read_csv(FIELD / "qualtrics.csv", skiprows=[1, 2])
    assert cohort.names == ["Q1", "Q2", "Q3"]
    assert cohort.predictors["Q3"].tolist() == expected["Q3"].tolist()
    assert variable(cohort, "Q1").title == "How old are you?"


@pytest.mark.parametrize("comments", [b"", b"% A line about the study.\r\n\r\n" * 200])
def test_wekas_format_is_named(comments, saved):
    with pytest.raises(DataError, match="ARFF"):
        read_cohort(saved(comments + (FIELD / "weka.arff").read_bytes()), "died")


def test_counts_of_blanks_under_the_table_are_a_question():
    path, settings = FIELD / "blank_count_footer.xlsx", ReadSettings(outcome="stay", task="continuous")
    question = asked(path, settings, "last-row")
    assert [answer.remedies[0].value for answer in question.answers] == [151, 153]
    assert len(read_cohort(path, settings=settings.answered([question.likeliest]))) == 146
    assert not examine(path, settings.answered(question.answers[1:])).cells.questions
