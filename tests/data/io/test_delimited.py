import numpy as np
import pandas as pd
import pytest

from riskglass.data.conform.new_patients import conform
from riskglass.data.io.sources import load_cells
from riskglass.data.reading import read_cohort
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from tests.data.tables import CLEAN, LINES, TEXT, assert_same_model, said, variable


def lines(*parts):
    return "\n".join(line for part in parts for line in ([part] if isinstance(part, str) else part)) + "\n"


HEADER, BODY = LINES[0], LINES[1:]
LAYOUTS = {
    "tabs": TEXT.replace(",", "\t"),
    "bars": TEXT.replace(",", "|"),
    "aligned with spaces": TEXT.replace(",", "   "),
    "semicolons": TEXT.replace(",", ";"),
    "decimal commas": TEXT.replace(",", ";").replace(".", ","),
    "declared separator": "sep=;\n" + TEXT.replace(",", ";"),
    "spaced and quoted": lines('"' + line.replace(",", '", "') + '"' for line in LINES),
    "Windows line ends": TEXT.replace("\n", "\r\n"),
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.rstrip(),
    "byte-order mark": TEXT.encode("utf-8-sig"),
    "UTF-16": TEXT.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "trailing separator": lines(line + "," for line in LINES),
    "trailing separator under the header": lines(HEADER, (line + "," for line in BODY)),
    "row names from R": lines(HEADER, (f"{number},{line}" for number, line in enumerate(BODY, 1))),
    "index from pandas": lines("," + HEADER, (f"{number},{line}" for number, line in enumerate(BODY))),
    "titles": lines("Movement clinic", "Exported,2024-01-31", "Outcome,diagnosis", "", LINES),
    "group titles": lines(",Person,,,History,,,,Examination,,,,Blood,,", LINES),
    "units": lines(HEADER, ",years,,,,,,,,points,-,%,mg/L,ng/mL,", BODY),
    "a rule": lines(HEADER, ",-,,,,-,,,,-,-,-,-,-,-", BODY),
    "descriptions": lines(HEADER, ",".join(f"About {name}" for name in HEADER.split(",")), BODY),
    "blank rows": lines(LINES[:9], "", "   ", "," * 14, LINES[9:], "", ""),
    "a repeated header": lines(LINES[:70], HEADER, LINES[70:]),
    "subtotals": lines(LINES[:70], "Subtotal,,,,,9,,,,,,,,,30", LINES[70:], "Grand total,,,,,32,,,,,,,,,60"),
    "statistics": lines(LINES, "", "n,140,,,,140,,,,140,140,140,140,140,140", "SD,9,,,,1,,,,5,1,7,9,250,0.5"),
    "unlabelled totals": lines(LINES, "," * 14, ",8890,,,,32,,,,3990,238,11256,1624,62076,60"),
    "footnotes": lines(LINES, "* P012 withdrew consent", "Source: clinic database, version 3"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_changes_neither_fitting_nor_prediction(layout, saved, clean):
    path = saved(LAYOUTS[layout])
    cohort = read_cohort(path, "diagnosis")
    assert_same_model(cohort, clean)
    assert (cohort.names, variable(cohort, "site").levels) == (clean.names, ("Leeds", "Malmö", "Porto"))
    np.testing.assert_array_equal(conform(path, clean.schema).matrix, clean.matrix)
    assert "P012" not in str(cohort.findings)


def test_rows_keep_the_numbers_that_a_spreadsheet_shows(saved):
    cohort = read_cohort(saved(lines("Title", "", LINES[:2], "", LINES[2:])), "diagnosis")
    assert list(cohort.row_numbers[:3]) == [4, 6, 7]


def test_a_row_of_units_gives_the_units(saved):
    assert variable(read_cohort(saved(LAYOUTS["units"]), "diagnosis"), "crp").title == "crp (mg/L)"


@pytest.mark.parametrize(("site", "encoding"), [("São Paulo", "cp1252"), ("Besançon", "cp1252"), ("Москва", "cp1251")])
def test_windows_code_pages_are_recognised(site, encoding, saved):
    cohort = read_cohort(saved(TEXT.replace("Malmö", site).encode(encoding)), "diagnosis")
    assert site in variable(cohort, "site").levels


@pytest.mark.parametrize("is_all_digits", [False, True])
@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        *((name, "cp1252") for name in ("BMI kg/m²", "año", "kg/m² año", "µmol/L", "Größe")),
        ("ciśnienie płeć", "cp1250"),
        ("возраст", "cp1251"),
        ("死亡年龄", "gb18030"),
    ],
)
def test_one_name_is_enough_to_tell_a_code_page(name, encoding, is_all_digits, saved):
    text = lines(f"id,age,died,{name}", ["1,60,0,24.5"] * 99) if is_all_digits else TEXT.replace("upsit", name)
    assert name in load_cells(saved(text.replace("Malmö", "Lund").encode(encoding)), ReadSettings()).names


def test_the_plan_can_give_the_encoding(saved):
    cohort = read_cohort(saved(TEXT.replace("Malmö", "Łódź").encode("cp1250")), "diagnosis", encoding="cp1250")
    assert "Łódź" in variable(cohort, "site").levels


def test_a_file_with_no_header_takes_its_names_from_the_plan(saved, clean):
    path = saved(lines(BODY))
    with pytest.raises(DataError, match="no row of column names") as error:
        read_cohort(path, "diagnosis")
    assert [remedy.setting for remedy in error.value.remedies] == ["data.names"]
    assert "P001" not in str(error.value)
    assert_same_model(read_cohort(path, "diagnosis", names=HEADER.split(",")), clean)
    assert_same_model(read_cohort(CLEAN, "diagnosis", names=HEADER.split(",")), clean)
    with pytest.raises(DataError, match="15 columns, but the settings list 2 names"):
        read_cohort(path, "diagnosis", names=["age", "diagnosis"])


def test_the_plan_can_say_where_the_table_is(saved, clean):
    path = saved(lines(HEADER.replace("age", "years"), BODY[:3], LINES, BODY[:5]))
    assert_same_model(read_cohort(path, "diagnosis", header=5, header_rows=1, last_row=145), clean)


def test_total_is_a_level_where_it_is_one(saved, table):
    table.insert(0, "resection", np.resize(["Partial", "Total"], 140))
    assert len(read_cohort(saved(table[["resection", "age", "crp", "diagnosis"]]), "diagnosis")) == 140


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lines(LINES[:80], LINES[80].replace(".", ","), LINES[81:]), "Row 81 has 17 fields"),
        (lines(HEADER, (line.replace(".", ",", 1) for line in BODY)), "Row 2 has 16 fields"),
        (lines(LINES[:80], LINES[80].replace("Male,", "").replace("Female,", ""), LINES[81:]), "Row 81 has fewer"),
        (lines(LINES[:80], LINES[80][:-1] + '"1', LINES[81:]), "quotation mark in row 81"),
        ("", "empty"),
        (HEADER, "no rows"),
        (b"\x1f\x8b\x08", "compressed"),
        ("<html><table>", "web page"),
    ],
    ids=range(8),
)
def test_a_broken_file_is_refused_with_the_place(text, message, saved):
    with pytest.raises(DataError, match=message):
        read_cohort(saved(text), "diagnosis")


def test_a_note_over_several_lines_is_one_cell(saved, table, clean):
    table["note"] = [f"Seen on ward {row},\nand sent home, well" for row in range(140)]
    cohort = read_cohort(saved(table), "diagnosis")
    assert_same_model(cohort, clean)
    assert "'note'" in said(cohort, "free-text-column")


def test_text_far_down_a_large_file_is_read_as_it_is_near_the_top(saved):
    rng, n = np.random.default_rng(0), 50_000
    table = pd.DataFrame({"id": [f"Patient-{row}" for row in range(n)], "y": rng.integers(0, 2, n)})
    numbers = rng.uniform(10, 20, (n, 3))
    table[["a", "b", "c"]] = numbers.astype(object)
    table.loc[n - 1, ["a", "b"]] = "<5", "NA"
    numbers[-1, :2] = 2.5, np.nan
    cohort = read_cohort(saved(table), "y")
    np.testing.assert_array_equal(cohort.matrix, numbers)
    assert cohort.n_patients == n


def test_long_record_numbers_stay_distinct(saved, table):
    table["patient_id"] = [str(10**18 + row) for row in range(140)]
    assert read_cohort(saved(table), "diagnosis", patient="patient_id").n_patients == 140


@pytest.mark.parametrize(
    ("length", "message"), [(5_000_000, "line longer than"), (200_000, "Line 4 has a cell longer")]
)
def test_a_long_line_is_not_blamed_on_a_quotation_mark(length, message, saved):
    with pytest.raises(DataError, match=message):
        read_cohort(saved(lines(LINES[:3], "x" * length + LINES[3], LINES[4:])), "diagnosis")


@pytest.mark.parametrize(
    ("text", "code", "n_rows"),
    [
        (
            lines(LINES[:70], "Subtotal,,,,,9,,,,,,,,,30", LINES[70:], "", ",61,,,,1,,,,20,1,80,3,200,1"),
            "last-row",
            [140, 141],
        ),
        (lines(BODY[:5], HEADER, BODY[5:]), "rows-above-header", [135]),
        (lines(HEADER, "X,asked,Male,,,,,,,lost,lost,,,,", BODY), "header-or-patient", [141, 140]),
    ],
    ids=range(3),
)
def test_rows_that_may_be_patients_are_a_question_that_each_answer_ends(text, code, n_rows, saved):
    path, settings = saved(text), ReadSettings()
    (question,) = load_cells(path, settings, ["diagnosis"]).questions
    answered = [load_cells(path, settings.answered([answer]), ["diagnosis"]) for answer in question.answers]
    assert (question.code, [len(cells.row_numbers) for cells in answered]) == (code, n_rows)
    assert not any(cells.questions for cells in answered)


def test_nobody_is_asked_about_last_rows_that_have_no_outcome(saved, clean):
    assert_same_model(read_cohort(saved(lines(LINES, "", ",61,,,,1,,,,20,1,80,3,200,")), "diagnosis"), clean)
