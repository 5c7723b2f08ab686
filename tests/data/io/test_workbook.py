import os
import time

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fuzz.reader import as_rows, write_open_document, write_sheet_xml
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
    assert [(remedy.setting, remedy.value) for remedy in error.value.remedies] == [("data.sheet", "Main")]
    assert_same_model(read_cohort(path, "diagnosis", sheet="main"), clean)


def test_a_code_merged_over_visits_and_an_error_cell_are_read(table, tmp_path):
    book = openpyxl.Workbook()
    for row in as_rows(table):
        book.active.append(row)
    for row in range(2, 142, 2):
        book.active.merge_cells(f"A{row}:A{row + 1}")
    book.active["M3"] = "#DIV/0!"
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
