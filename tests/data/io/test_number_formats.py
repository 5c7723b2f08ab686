import pytest

from riskglass.data.io.cells import spell_cell
from riskglass.data.io.number_formats import read_format


@pytest.mark.parametrize(
    ("code", "number", "shown"),
    [
        ("0%", 0.55, "55%"),
        ("0%", 0.5525, "55.25%"),
        ("0.0%;[Red]-0.0%", -0.07, "-7%"),
        ("0.00\\ %", 1.1, "110%"),
        ("00000", 123, "00123"),
        ("000", 12345, "12345"),
        ("000", 1.5, "1.5"),
        ("000\\-00\\-0000", 1234567, "001-23-4567"),
        ('"P"000', 7, "P007"),
    ],
)
def test_a_cell_keeps_what_its_format_means(code, number, shown):
    assert spell_cell(read_format(code).shown(number)) == shown


@pytest.mark.parametrize("code", ["General", "0", "0.00", '0"%"', "0\\%", "0_%", "#,##0", "00.0", "mm:ss.00", "0E+00"])
def test_a_format_that_only_decorates_changes_nothing(code):
    assert read_format(code) is None
