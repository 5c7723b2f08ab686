"""Drafting a dictionary, filling it in, and reading it back."""

import json

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import riskglass as rg
from riskglass.data.dictionary.cells import row_from_texts, row_to_texts
from riskglass.data.inspection import inspect_table
from riskglass.data.parsing.levels import level_key, tidy

HEADER = "Column,Role,Kind,Levels,Missing codes,Minimum,Maximum\n"


def edited(path, sheet, **cells):
    book = openpyxl.load_workbook(path)
    for place, value in cells.items():
        book[sheet][place] = value
    book.save(path)
    return path


@pytest.fixture
def draft(eyes, tmp_path):
    """Of a table in which nothing says which class is the event."""
    eyes["xdx"] = eyes["xdx"].map({0: "=1+1", 1: "B"})
    rg.draft_dictionary(eyes, outcome="xdx").save(tmp_path / "draft.xlsx")
    return tmp_path / "draft.xlsx"


def test_an_unchanged_draft_declares_and_answers_nothing(eyes, draft):
    assert rg.read_dictionary(draft).settings() == rg.ReadSettings(outcome="xdx")
    with pytest.raises(rg.DataError) as error:
        rg.read_cohort(eyes, dictionary=draft)
    assert [question.code for question in error.value.questions] == ["event"]


def test_a_draft_marks_its_questions_offers_lists_and_keeps_text_as_text(draft):
    book = openpyxl.load_workbook(draft)
    rows = book["Dictionary"]
    assert "may hold cells of the table" in rows["A1"].value
    assert [cell.value for cell in rows["K"][2:]] == [None] * 4 + ["See question 1"]
    assert rows["G5"].value == "1 = | 2 ="
    assert [len(book[name].data_validations.dataValidation) for name in ("Dictionary", "Questions")] == [2, 1]
    assert not [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]


def test_a_filled_draft_gives_its_answers_which_the_plan_overrules(eyes, draft, tmp_path):
    choices = [cell.value for cell in openpyxl.load_workbook(draft)["Answers"]["C"][1:]]
    edited(draft, "Questions", F3=next(choice for choice in choices if choice.endswith("=1+1")))
    edited(draft, "Dictionary", C3="Deviation", D3="dB", J3=40, G5="1 = Man | 2 = Woman")
    schema = rg.read_cohort(eyes, dictionary=draft).schema
    assert schema.outcome.event == "=1+1"
    assert (schema.variables[0].title, schema.variables[0].maximum) == ("Deviation (dB)", 40)
    assert set(schema.variables[2].levels) == {"Man", "Woman"}
    assert rg.read_cohort(eyes, dictionary=draft, event="B").schema.outcome.event == "B"
    assert rg.read_cohort(eyes, "xsex", dictionary=draft, event="2").schema.outcome.event == "Woman"
    rg.draft_dictionary(eyes, dictionary=draft).save(tmp_path / "again.xlsx")
    assert rg.read_cohort(eyes, dictionary=tmp_path / "again.xlsx").schema == schema


def test_an_answer_must_be_one_of_those_offered(draft):
    with pytest.raises(rg.DataError, match="row 3 of the dictionary's sheet 'Questions', 'perhaps' is none"):
        rg.read_dictionary(edited(draft, "Questions", F3="perhaps"))


def test_an_answer_names_no_file(draft):
    remedy = {"setting": "data.image_folder", "value": "elsewhere", "column": None}
    with pytest.raises(rg.DataError, match="has been changed"):
        rg.read_dictionary(edited(draft, "Answers", D2=json.dumps([remedy])))


@pytest.mark.parametrize("name", ["copy.csv", "copy.xlsx"])
def test_a_saved_dictionary_reads_back_the_same(dictionary_file, tmp_path, name):
    dictionary = rg.read_dictionary(dictionary_file)
    dictionary.save(tmp_path / name)
    assert rg.read_dictionary(tmp_path / name) == dictionary


TEXTS = st.text('ab1 ,.;|="<>-', min_size=1, max_size=6).map(tidy).filter(bool)


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.tuples(TEXTS, TEXTS | st.just("")), unique_by=lambda pair: level_key(pair[0])), st.lists(TEXTS))
def test_any_levels_and_codes_survive_being_written(levels, missing):
    row = rg.DictionaryRow("x", levels=dict(levels), missing=tuple(missing), minimum=-1.234, maximum=1e6)
    assert row_from_texts(row_to_texts(row)) == row


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("xiop,result,,,,,", "role 'result'"),
        ("xiop,,,,,low,", "minimum 'low'"),
        ("xiop,,,,,9,1", "minimum above"),
        ('xiop,,,,,,"1,200"', "two ways"),
        ('xiop,,,,"99,999",,', "may be several"),
        ("xiop,,,,90-99,,", "may be several"),
        ("xiop,,,,99,999,,80", "no heading"),
        ("xiop,,,0,80", "fewer fields"),
        ('xsex,,,"1 = Man, 2 = Woman",,,', "cannot be read"),
        ('xsex,,,"1, Man | 2, Woman",,,', "no cell of 'xsex'"),
        ("xsex,,,1 = Man | 1 = Woman,,,", "twice"),
        ("xsex,outcome,,,,,", "so is the column in row 2"),
        ("xdx,,,,,,", "again"),
        ("xiopp,,,,,,", "Did you mean 'xiop'"),
        (",,numeric,,,,", "name is empty"),
    ],
)
def test_a_mistake_is_told_with_its_row(eyes, tmp_path, line, said):
    (tmp_path / "d.csv").write_text(f"{HEADER}xdx,outcome,,,,,\n{line}\n")
    with pytest.raises(rg.DataError, match=f"In row 3 of the dictionary, .*{said}"):
        rg.read_cohort(eyes, dictionary=tmp_path / "d.csv")


def test_a_limit_may_have_an_exponent_a_decimal_comma_or_the_column_s_unit():
    row = row_from_texts({"name": "x", "unit": "mm", "minimum": "-2,5 mm", "maximum": "1.000E+03"})
    assert (row.minimum, row.maximum) == (-2.5, 1000)


def test_an_unknown_heading_is_not_passed_over(tmp_path):
    (tmp_path / "d.csv").write_text("Column,Label,Maximun\nxiop,Pressure,80\n")
    with pytest.raises(rg.DataError, match="'Maximun' is not known"):
        rg.read_dictionary(tmp_path / "d.csv")


def test_a_dictionary_may_describe_more_than_the_table_holds(eyes, dictionary_file):
    assert rg.read_cohort(eyes.drop(columns="xiop"), dictionary=dictionary_file).names == ["xpsd", "xsex", "xgrade"]


def test_redcap_s_dictionary_fills_a_draft_that_can_take_its_place(tmp_path):
    (tmp_path / "t.csv").write_text("rec,mail,smoke\n" + "".join(f"{n},{n % 2},{n % 3}\n" for n in range(30)))
    (tmp_path / "r.csv").write_text(
        "Variable / Field Name,Form Name,Section,Field Type,Field Label,Choices,Note,Validation,Min,Max,Identifier?\n"
        "rec,a,,text,Record,,,,,,\nmail,a,,text,Address,,,,,,y\n"
        'smoke,a,,radio,Smoking,"0, Never | 1, Former | 2, Now",,,,,\n'
    )
    rg.draft_dictionary(tmp_path / "t.csv", dictionary=tmp_path / "r.csv").save(tmp_path / "d.xlsx")
    _, mail, smoke = inspect_table(tmp_path / "t.csv", rg.ReadSettings(dictionary=tmp_path / "d.xlsx")).columns
    assert (mail.role, smoke.label, smoke.detail) == ("excluded", "Smoking", "Former, Never and Now")
