import os
import time
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fuzz.reader import as_rows, write_open_document, write_sheet_xml
from riskglass.data.conform.new_patients import conform
from riskglass.data.io import isolation
from riskglass.data.io.sources import load_cells
from riskglass.data.reading import read_cohort
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from tests.data.tables import CLEAN, INPUTS, assert_same_model, said


def test_an_open_document_sheet_gives_the_same_model(table, clean, tmp_path):
    write_open_document(as_rows(table), tmp_path / "cohort.ods")
    assert_same_model(read_cohort(tmp_path / "cohort.ods", "diagnosis"), clean)


def test_two_sheets_with_the_outcome_are_a_question(clean, tmp_path):
    path = tmp_path / "cohort.xlsx"
    with pd.ExcelWriter(path, engine="openpyxl") as book:
        pd.read_csv(CLEAN)[:50].to_excel(book, sheet_name="Pilot", index=False)
        pd.read_csv(CLEAN).to_excel(book, sheet_name="Main", index=False, startrow=2, startcol=1)
    with pytest.raises(DataError, match="'Pilot' and 'Main'") as error:
        read_cohort(path, "diagnosis")
    assert [(remedy.setting, remedy.value) for remedy in error.value.remedies] == [
        ("data.sheet", "Main"),
        ("data.sheet", "Pilot"),
    ]
    assert_same_model(read_cohort(path, "diagnosis", sheet="main"), clean)


def test_a_code_merged_over_visits_and_an_error_cell_are_read(table, tmp_path):
    book = openpyxl.Workbook()
    for row in as_rows(table.drop(columns=["age", "sex"])):
        book.active.append(row)
    for row in range(2, 142, 2):
        book.active.merge_cells(f"A{row}:A{row + 1}")
    book.active["K3"] = "#DIV/0!"
    book.save(tmp_path / "cohort.xlsx")
    cohort = read_cohort(tmp_path / "cohort.xlsx", "diagnosis")
    np.testing.assert_array_equal(cohort.patients, np.arange(140) // 2)
    assert "'crp' ('#DIV/0!' in 1 cell)" in said(cohort, "missing-word")


def test_a_value_merged_over_rows_of_an_open_document_belongs_to_each(tmp_path):
    def cell(value, attributes=""):
        return f'<table:table-cell office:value-type="string" {attributes}><text:p>{value}</text:p></table:table-cell>'

    twice, merged = 'table:number-columns-repeated="2"', 'table:number-rows-spanned="2"'
    rows = [cell("a") + cell("b") + cell("site"), cell(1, twice) + cell("North", merged)]
    rows += [cell(2, twice) + "<table:covered-table-cell/>", cell(3, twice)]
    above = '<table:table-row table:number-rows-repeated="2"><table:table-cell/></table:table-row>'
    write_sheet_xml(above + "".join(f"<table:table-row>{row}</table:table-row>" for row in rows), tmp_path / "t.ods")
    assert load_cells(tmp_path / "t.ods", ReadSettings())["site"].values.tolist() == [0, 0, -1]


def test_a_cut_off_workbook_is_refused(saved):
    with pytest.raises(DataError, match="cannot be read"):
        read_cohort(saved((INPUTS / "totals_and_footnote.xlsx").read_bytes()[:9000]), "diagnosis")


def crash(path):
    os.abort()


def hang(path):
    time.sleep(60)


@pytest.mark.parametrize("parser", [crash, hang])
def test_a_parser_that_crashes_or_hangs_is_a_refusal(parser, monkeypatch):
    monkeypatch.setattr(isolation, "LEAST_SECONDS", 3 if parser is hang else 60)
    with pytest.raises(DataError, match="damaged, or"):
        isolation.parse_apart(parser, CLEAN)


def test_formats_hold_for_each_cell_and_codes_keep_their_zeros(table, clean, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Notes"
    sheet = book.create_sheet("Cohort")
    for row in as_rows(table.assign(share="0.5")):
        sheet.append(row)
    for number, (cell,) in enumerate(sheet["A2:A141"], 1):
        cell.value, cell.number_format = number, "00000"
    sheet["P141"].value, sheet["P141"].number_format = 0.5, "0.0%"
    book.save(tmp_path / "cohort.xlsx")
    assert load_cells(tmp_path / "cohort.xlsx", ReadSettings())["share"].texts == ["0.5", "50%"]
    codes = conform(tmp_path / "cohort.xlsx", clean.schema).identifiers["patient_id"]
    assert codes.tolist() == [f"{number:05}" for number in range(1, 141)]


def test_an_open_document_has_formats_and_hidden_rows_too(tmp_path):
    def cell(value_type, attribute, value, shown):
        about = f'office:value-type="{value_type}" office:{attribute}="{value}"'
        return f"<table:table-cell {about}><text:p>{shown}</text:p></table:table-cell>"

    def patient(duration):
        share, code = cell("percentage", "value", 0.55, "55%"), cell("float", "value", 7, "007")
        return share + code + cell("time", "time-value", duration, "")

    names = "".join(cell("string", "string-value", name, name) for name in ("share", "code", "stay"))
    hidden = 'table:visibility="filter" table:number-rows-repeated="2"'
    rows = [("", names), (hidden, patient("PT30H45M00S")), ("", patient("PT06H30M00S"))]
    xml = "".join(f"<table:table-row {attributes}>{row}</table:table-row>" for attributes, row in rows)
    write_sheet_xml('<table:table-column table:visibility="collapse"/>' + xml, tmp_path / "t.ods")
    cells = load_cells(tmp_path / "t.ods", ReadSettings())
    assert (cells["share"].texts, cells["code"].texts) == (["55%"], ["007"])
    assert cells["stay"].values.tolist() == [30.75, 30.75, 6.5]
    assert "2 rows and 1 column ('share')" in said(cells, "hidden-cells")


def test_a_workbook_with_a_password_says_so():
    with pytest.raises(DataError, match="protected by a password"):
        read_cohort(Path(__file__).with_name("password.xlsx"), "died")
