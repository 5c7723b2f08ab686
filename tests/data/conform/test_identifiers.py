import pandas as pd
import pyreadstat
import pytest

from riskglass.data.conform.new_patients import conform
from riskglass.data.schema import Outcome, Schema, Variable

SCHEMA = Schema(
    variables=(Variable(name="site id", kind="numeric"), Variable(name="x", kind="numeric")),
    outcome=Outcome(name="case", task="binary", levels=("0", "1")),
    patient="who",
)
CODES = ["0012345", "012345", "12345"]
TABLE = pd.DataFrame(
    {"who": CODES, "MRN": ["1.10", "1e5", "NA"], "tube": CODES, "badge": ["P-001", "P-002", "P-003"]}
    | {"site id": 3.0, "x": 1.5, "case": 1, "ward": ["A", "B", "C"], "weight": [70, 81, 65], "seen": "2020-01-02"}
)
WRITERS = {
    "csv": lambda table, path: table.to_csv(path, index=False),
    "xlsx": lambda table, path: table.to_excel(path, index=False),
    "sav": lambda table, path: pyreadstat.write_sav(table.rename(columns={"site id": "site_id"}), path),
    "parquet": lambda table, path: table.to_parquet(path),
}


@pytest.mark.parametrize("form", [*WRITERS, "frame", "dictionaries"])
@pytest.mark.parametrize("n_rows", [1, 3])
def test_identifiers_come_back_as_typed_and_no_other_column_does(tmp_path, form, n_rows):
    table = source = TABLE.head(n_rows)
    if form in WRITERS:
        WRITERS[form](table, source := tmp_path / f"new.{form}")
    elif form == "dictionaries":
        source = table.to_dict("records")
    expected = table[["who", "MRN", "tube", "badge"]]
    assert conform(source, SCHEMA).identifiers.to_dict("list") == expected.to_dict("list")


def test_identifiers_stay_with_their_rows(tmp_path):
    (tmp_path / "a.csv").write_text("WHO,site id,x\n01,1,1\n\n001,2,2\n,3,3\n")
    identifiers = conform(tmp_path / "a.csv", SCHEMA).take([1, 2, 0]).identifiers
    assert identifiers["WHO"].fillna("").tolist() == ["001", "", "01"]


def test_patients_with_different_keys_keep_their_own_identifiers():
    values = {"site id": 1, "x": 1}
    conformed = conform([values | {"who": 7}, values, values | {"who": " 07"}], SCHEMA)
    assert conformed.identifiers["who"].tolist() == [7, None, " 07"]


def test_a_frames_numbers_keep_their_type_and_its_index_is_not_repeated():
    identifiers = conform(TABLE.assign(MRN=[2**60, 2**60 + 1, 5]).set_index("who"), SCHEMA).identifiers
    assert identifiers["MRN"].tolist() == [2**60, 2**60 + 1, 5]
    assert "who" not in identifiers


def test_serial_numbers_are_known_by_their_values():
    table = pd.DataFrame({"k": range(500, 540), "site id": 1.0, "x": 1.0, "pulse": [60, 72, 85, 90] * 10})
    assert list(conform(table, SCHEMA).identifiers) == ["k"]


def test_a_name_that_a_result_has_is_changed():
    table = TABLE[["site id", "x"]].assign(risk=CODES, input_risk=CODES, warnings=CODES)
    assert list(conform(table, SCHEMA).identifiers) == ["input_risk", "input_input_risk", "input_warnings"]
