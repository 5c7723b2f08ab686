import pytest

from riskglass.data.dictionary.rows import DictionaryRow, with_rows
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError

ROWS = [
    DictionaryRow("dx", "Glaucoma", role="outcome", levels={"0": "No", "1": "Yes"}),
    DictionaryRow("iop", "Pressure", "mmHg", kind="numeric", missing=("99",), minimum=0, maximum=80),
    DictionaryRow("grade", kind="ordinal", levels={"b": "", "a": "Advanced"}),
    DictionaryRow("note", role="excluded", kind="nominal"),
]


def test_rows_are_another_way_to_give_settings():
    assert with_rows(ReadSettings(), ROWS) == ReadSettings(
        outcome="dx",
        exclude=["note"],
        labels={"dx": "Glaucoma", "iop": "Pressure"},
        column_units={"iop": "mmHg"},
        kinds={"iop": "numeric", "grade": "ordinal"},
        levels={"grade": ["b", "a"]},
        level_labels={"dx": {"0": "No", "1": "Yes"}, "grade": {"a": "Advanced"}},
        missing={"iop": ["99"]},
        minimum={"iop": 0},
        maximum={"iop": 80},
    )


def test_the_plan_overrules_the_rows():
    plan = ReadSettings(
        outcome="IOP", include=["note"], labels={"iop": "IOP"}, kinds={"grade": "nominal"}, missing={"iop": ["-1"]}
    )
    settings = with_rows(plan, ROWS)
    assert (settings.outcome, settings.include, settings.exclude) == ("IOP", ("note",), ("dx",))
    assert settings.labels == {"dx": "Glaucoma", "iop": "IOP"}
    assert (settings.kinds["grade"], settings.levels) == ("nominal", {})
    assert settings.missing == {"iop": ("99", "-1")}


@pytest.mark.parametrize(
    ("row", "said"),
    [
        ({"minimum": 3, "maximum": 2}, "minimum above its maximum"),
        ({"maximum": float("nan")}, "no number"),
        ({"kind": "nominal", "minimum": 0}, "no range"),
        ({"levels": {"1": "a", "1.0": "b"}}, "twice"),
    ],
)
def test_a_row_that_contradicts_itself_is_refused(row, said):
    with pytest.raises(DataError, match=said):
        DictionaryRow("x", **row)
