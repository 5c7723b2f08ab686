import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskglass.data.io.cells import Cells, column_of
from riskglass.data.parsing.infer_types import TypeReader
from riskglass.data.parsing.levels import level_key
from riskglass.data.parsing.missing import find_codes
from riskglass.data.settings import ReadSettings

NAN = np.nan
MANY = [str(number) for number in range(20, 40)]


def typed(cells, name="x", beside=(), **settings):
    columns = [column_of(name, cells), column_of("other", np.resize(list(beside) or [""], len(cells)).tolist())]
    return TypeReader(Cells(columns, np.arange(len(cells)) + 2), ReadSettings(**settings)).type(columns[0])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["80,5", " 70 ", "1,234"], [80.5, 70, 1.234]),
        (["1,234.5", "2,000", "3"], [1234.5, 2000, 3]),
        (["1.234,5", "2.000", "1\u202f234,5"], [1234.5, 2000, 1234.5]),
        (["1'234", "−3", "１２", "1e3", ".5", "+2"], [1234, -3, 12, 1000, 0.5, 2]),
        (["0,125", "1,250"], [0.125, 1.25]),
        ([1.234, "2,5"], [1.234, 2.5]),
        (["70 y", "71 years", "72yrs", "73"], [70, 71, 72, 73]),
        (["5 µg/L", "6ug/l"], [5, 6]),
        (["$1,200.50", "$3"], [1200.5, 3]),
        (["<5", "≤ 1", ">2", ">2.5", ">=90", "<0", "7"], [2.5, 0.5, 3, 2.6, 90, -1, 7]),
        (["1.5", "n/a", "Unknown", "#REF!", "-inf", ""], [1.5, NAN, NAN, NAN, NAN, NAN]),
    ],
)
def test_numbers_are_read_as_people_write_them(cells, numbers):
    np.testing.assert_array_equal(typed(cells).values, numbers)


@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=20), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_grouped_number_with_two_decimals_reads_back(cents, marks):
    texts = [f"{number / 100:,.2f}".translate(str.maketrans(",.", marks)) for number in cents]
    np.testing.assert_array_equal(typed(texts).values, np.array(cents) / 100)


def test_a_mark_that_nothing_explains_is_a_question_with_both_readings():
    cells = ["950", "1,234"]
    assert "'x' has '1,234' in row 3, which could be 1234 or 1.234" in str(typed(cells).problem)
    assert typed(["2,345", "1,234"], beside=["2.5"]).problem
    for answer, number in [({"decimal": "."}, 1234), ({"decimal": ","}, 1.234), ({"beside": ["2.5"]}, 1234)]:
        assert typed(cells, **answer).values[1] == number


@pytest.mark.parametrize(
    ("name", "cells", "units", "numbers"),
    [
        ("x", ["7 mg/L", "0.5 mg/dL"], {"mg/L": 1, "mg/dL": 10}, [7, 5]),
        ("x (mg/L)", ["7", "0.5 mg/dL"], {"mg/L": 1, "mg/dL": 10}, [7, 5]),
        ("x", ["83%", "0.5"], {"%": 1, "": 100}, [83, 50]),
    ],
)
def test_two_units_are_a_question_that_factors_answer(name, cells, units, numbers):
    assert "mixes the units" in str(typed(cells, name).problem)
    assert list(typed(cells, name, units={name: units}).values) == numbers


@pytest.mark.parametrize("stray", ["haemolysed", "12O", "30-35"])
def test_stray_text_does_not_turn_numbers_into_categories(stray):
    assert f"{stray!r} in row 22" in str(typed([*MANY, stray]).problem)
    assert np.isnan(typed([*MANY, stray], missing={"x": [stray]}).values[-1])


@pytest.mark.parametrize(
    "levels",
    [
        ["None", "Mild", "Moderate", "Severe"],
        ["low", "medium", "high"],
        ["Never", "Sometimes", "Often", "Always"],
        ["I", "IIA", "IIB", "III", "IV"],
        ["<50", "50-59", "60-100", ">100"],
        ["-", "+", "++"],
    ],
)
def test_graded_words_get_their_order(levels):
    column = typed(sorted(levels) * 3)
    assert (column.levels, column.is_ordered) == (levels, True)


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (["Yes", "Yes", "y", "1", "TRUE", "No", "No", "0", "unknown"], ["No", "Yes"]),
        (["Male", "Male", "m ", "Male.", "F"], ["F", "Male"]),
        (["Negative", "Positive"], ["Negative", "Positive"]),
        (["X", "Y"], ["X", "Y"]),
        (["N", "F", "Y"], ["F", "N", "Y"]),
        (["1", "2", "3a", "3b"], ["1", "2", "3a", "3b"]),
        (["<65", ">=65"], ["<65", ">=65"]),
        (["White", "Asian", "Unknown", "n/a"], ["Asian", "Unknown", "White"]),
        (["Malmö", "Malmo\u0308"], ["Malmö"]),
    ],
)
def test_spellings_are_joined_only_where_they_mean_one_thing(cells, levels):
    assert typed(cells).levels == levels


def test_genotypes_that_differ_in_case_are_not_silently_joined():
    assert "recode" in str(typed(["AA", "Aa", "aa"]).problem)
    assert list(typed(["AA", "Aa", "aa"], recode={"x": {"AA": 0, "Aa": 1, "aa": 2}}).values) == [0, 1, 2]


def test_the_plan_overrides_kind_order_and_missing_words():
    assert typed([3, -1, 2, 1], kinds={"x": "ordinal"}).levels == ["-1", "1", "2", "3"]
    assert not typed(["low", "medium", "high"], kinds={"x": "nominal"}).is_ordered
    assert typed(["a", "b", "c"], levels={"x": ["C", "a", "b"]}).levels == ["c", "a", "b"]
    assert "also holds 'c'" in str(typed(["a", "b", "c"], levels={"x": ["a", "b"]}).problem)
    assert typed(["EU", "NA"], not_missing={"x": ["NA"]}).levels == ["EU", "NA"]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024", "2024/02/01"],
        ["31 Jan 2024", "February 1, 2024"],
        ["31JAN2024", "01-Feb-24"],
        [45322.0, 45323.0],
        [20240131, 20240201],
    ],
)
def test_dates_are_read_in_any_spelling(cells):
    dates = typed(cells, "visit_date").as_series_values()
    np.testing.assert_array_equal(dates, np.array(["2024-01-31", "2024-02-01"], "datetime64[s]"))


def test_day_or_month_first_is_a_question():
    assert "date_order" in str(typed(["01/02/2024"]).problem)
    assert typed(["01/02/2024"], date_order="month-first").as_series_values()[0] == np.datetime64("2024-01-02")


@pytest.mark.parametrize(
    ("real", "extra", "certain", "doubtful"),
    [
        (range(40, 90), [999, 999, 888, 888], [999], [888]),
        (range(40, 90), [999], [], [999]),
        (range(40, 90), [-99, -99], [-99], []),
        (range(40, 90), [99, 99], [], []),
        (range(10, 2000, 7), [999, 99, -99], [], [-99]),
        (range(10, 450, 7), [999], [], [999]),
        (range(-120, 50), [-99, -9], [], []),
        ([95, 96, 100], [88, 88, 88, 97, 98, 99], [], []),
        ([0, 1], [9], [], [9]),
        (range(6), [9], [], []),
        ([1, 2, 3], [-1, -1], [], []),
    ],
)
def test_a_code_is_missing_only_where_it_lies_apart(real, extra, certain, doubtful):
    assert find_codes(np.array([*real, *extra], float)) == (certain, doubtful)


def test_equal_numbers_and_letter_cases_share_a_key():
    assert len({level_key(one) for one in (1, 1.0, "1", " 1.00", "01", np.float32(1))}) == 1
    assert level_key("M") == level_key("m ") != level_key("F")
    assert level_key(10**18) != level_key(10**18 + 1)
