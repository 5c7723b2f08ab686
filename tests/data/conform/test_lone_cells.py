import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskglass.data.conform import lone_cells
from riskglass.data.conform.new_patients import PatientError, conform
from riskglass.data.parsing.dates import CALENDAR_YEAR
from riskglass.data.schema import POOLED, Outcome, Schema, Variable
from riskglass.data.settings import ReadSettings

SCHEMA = Schema(
    variables=(
        Variable(name="x", kind="numeric", low=0, high=50, missing_codes=("999",)),
        Variable(name="crp", kind="numeric", unit="mg/L", low=1, high=200),
        Variable(name="visit date", kind="numeric", unit=CALENDAR_YEAR, low=2015, high=2025),
        Variable(name="test", kind="nominal", levels=("neg", "pos")),
        Variable(name="site", kind="nominal", levels=("Leeds", "Porto", POOLED)),
    ),
    outcome=Outcome(name="y", task="continuous"),
)
PATIENT = {"x": 3, "crp": 5.5, "visit date": "2020-02-03", "test": "neg", "site": "Leeds"}
GAPS = [None, "", "n/a", "not done", "unknown"]
NUMBERS = [*GAPS, "3,2", "1.250", "0.250", 1.25, 2.5, 7, "999", 999.0, "999,0", "<5", "4 mg/L", 1e300, np.inf, "none"]
CELLS = {
    "x": [*NUMBERS, "5 kg", "5 %", "0.5", "2:30", "1:02:10", "24/30", "24/28", "1,250"],
    "crp": [*NUMBERS, "1.234,5", "2 mg/dL"],
    "visit date": [*GAPS, "2021-05-06", "13/02/2020", "02/13/2020", "03/04/2020", 44000, 44001.0, 20200131, 2020.5],
    "test": [*GAPS, "-", "+", "POS", "pso", "PSO", 1, 0.0, True],
    "site": [*GAPS, "leeds", "Oslo", "OSLO", "Leds", 3],
}
CHANGES = st.fixed_dictionaries({}, optional={name: st.sampled_from(cells) for name, cells in CELLS.items()})
SETTINGS = [
    ReadSettings(),
    ReadSettings(units={"crp": {"mg/L": 1, "mg/dL": 10}}, recode={"x": {"7": "7,5"}}, missing={"*": ("2.5",)}),
]


def answers(conformed):
    marked = np.zeros(conformed.matrix.shape, bool) if conformed.not_measured is None else conformed.not_measured
    return list(zip(map(str, conformed.matrix.tolist()), conformed.warnings, marked.tolist(), strict=True))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(CHANGES, st.booleans()), min_size=2, max_size=6), st.sampled_from(SETTINGS))
def test_each_patient_of_a_list_gets_what_he_gets_alone(changes, reading):
    patients = [PATIENT | change | ({"note": "1,5"} if has_note else {}) for change, has_note in changes]
    accepted, alone, refusals = [], [], []
    for position, patient in enumerate(patients):
        try:
            alone += answers(conform(patient, SCHEMA, reading))
            accepted.append(patient)
        except PatientError as error:
            refusals.append((position, error.by_column))
    if accepted:
        assert answers(conform(accepted, SCHEMA, reading)) == alone
    if refusals:
        with pytest.raises(PatientError) as refusal:
            conform(patients, SCHEMA, reading)
        assert (refusal.value.position, refusal.value.by_column) == refusals[0]


def test_one_patients_comma_does_not_make_anothers_point_a_thousands_mark():
    assert conform([PATIENT | {"x": "3,2"}, PATIENT | {"x": "1.250"}], SCHEMA).matrix[:, 0].tolist() == [3.2, 1.25]


def test_a_file_settles_its_own_decimal_mark(tmp_path):
    (tmp_path / "a.csv").write_text("x;crp;visit date;test;site\n3,2;5;;neg;Leeds\n1.250;5;;neg;Leeds\n")
    assert conform(tmp_path / "a.csv", SCHEMA).matrix[:, 0].tolist() == [3.2, 1250]


def test_a_key_that_one_patient_misspells_is_refused():
    misspelt = {name.replace("crp", "cpr"): value for name, value in PATIENT.items()}
    with pytest.raises(PatientError, match="Patient 2 of the list: The model needs 'crp'"):
        conform([PATIENT, misspelt], SCHEMA)


def test_a_thousand_patients_who_write_alike_are_read_together(monkeypatch):
    calls, read_variable = [], lone_cells.read_variable
    monkeypatch.setattr(lone_cells, "read_variable", lambda *given: calls.append(given) or read_variable(*given))
    conformed = conform([PATIENT | {"crp": f"{row},5 mg/L"} for row in range(1000)], SCHEMA)
    np.testing.assert_array_equal(conformed.matrix[:, 1], np.arange(1000) + 0.5)
    assert len(calls) <= len(SCHEMA.variables)
