import numpy as np

from riskglass.data.schema import Column
from riskglass.report.table_one import characteristics
from riskglass.stats.table_one import categorical_row
from riskglass.study.results import Counts, TableOne


def cells(first, second):
    """Table 1 of one variable, from each group's counts of the levels a, b and c, and of missing values."""
    values = np.concatenate([np.repeat([0, 1, 2, np.nan], counts) for counts in (first, second)])
    groups = np.repeat([0, 1], [sum(first), sum(second)])
    rows = ((Column(name="x", levels=("a", "b", "c")), categorical_row(values, groups, n_levels=3)),)
    sizes = {"one": Counts(sum(first), sum(first)), "two": Counts(sum(second), sum(second))}
    table = characteristics(TableOne("group", sizes, rows, groups), "", "", [0])
    return {row[0].strip(): row[1:] for row in table.rows}


def test_shares_are_of_recorded_values_and_missing_ones_stand_apart():
    table = cells([20, 20, 0, 0], [10, 10, 0, 30])
    assert table["a"][1:3] == ["20 (50.0%)", "10 (50.0%)"]
    assert table["missing"][1:3] == ["0 of 40", "30 of 50"]
    assert table["x, n (%)"][3] == "1.00"


def test_a_level_absent_from_a_group_is_zero_and_an_exact_test_is_named():
    table = cells([20, 6, 0, 0], [20, 0, 6, 0])
    assert table["b"][1:3] == ["6 (23.1%)", "0 (0%)"]
    assert "Fisher" in table["x, n (%)"][3]


def test_small_counts_are_not_listed():
    table = cells([20, 2, 1, 0], [20, 9, 2, 0])
    assert table["b"][1] == "<5"
    assert "c" not in table
