import csv
import io

import numpy as np
import openpyxl
import pandas as pd

from riskglass.data.export import write_table
from riskglass.data.reading import read_cohort

FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t=1", "a;=1", "a\r=1", "{=1+1}"]
FRAME = pd.DataFrame({"=name": FORMULAS, "level": pd.Categorical(FORMULAS), "number": -np.arange(9) / 3, "code": "-1"})


def test_csv_text_never_starts_a_formula_under_any_list_separator():
    stream = io.StringIO()
    write_table(FRAME, stream)
    for separator in ",;\t":
        cells = [cell for row in csv.reader(io.StringIO(stream.getvalue(), ""), delimiter=separator) for cell in row]
        assert not [cell for cell in cells if cell.lstrip().startswith(("=", "+", "@", "-2+"))]
    back = pd.read_csv(io.StringIO(stream.getvalue()))
    np.testing.assert_allclose(back["number"], FRAME["number"])
    assert (back["code"] == -1).all()


def test_a_workbook_holds_text_as_text_and_numbers_as_numbers(tmp_path):
    write_table(FRAME.assign(gap=np.nan), tmp_path / "table.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "table.xlsx").active
    assert {cell.data_type for cell in sheet["A"] + sheet["B"]} == {"s"}
    assert [sheet["A1"].value, sheet["A2"].value, sheet["C5"].value, sheet["E2"].value] == ["=name", "=1+1", -1, None]


def test_a_level_that_was_kept_from_being_a_formula_reads_back_as_it_was(tmp_path):
    table = pd.DataFrame({"=marker": ["+ve", "-ve", "-ve"] * 20, "ill": [0, 1] * 30})
    write_table(table, tmp_path / "table.csv")
    assert "'+ve" in (tmp_path / "table.csv").read_text()
    (variable,) = read_cohort(tmp_path / "table.csv", "ill").schema.variables
    assert (variable.name, set(variable.levels)) == ("=marker", {"+ve", "-ve"})
