"""Markers are planted in the cells of fewer than five simulated patients, and looked for in every shared file."""

import io
import zipfile

import numpy as np
import pandas as pd
import pytest

import riskglass as rg
from riskglass.data.conform.new_patients import conform
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from riskglass.report.study_files import write_study
from riskglass.study.results_json import to_json

N_ROWS = 240
QUICK = {"models": ["regression"], "validation": {"repeats": 1, "refits": 0}}


def planted(folder, seed, rows_each=1):
    """A file, its settings, and the markers. Each marker fills every row of one patient."""
    rng = np.random.default_rng(seed)
    age = rng.integers(40, 90, N_ROWS)
    table = pd.DataFrame(
        {
            "patient_id": [f"P{row // rows_each}" for row in range(N_ROWS)],
            "died": np.where(rng.random(N_ROWS) < (age - 30) / 80, "yes", "no"),
            "age": age,
            "record_no": [f"00{7000 + row // rows_each}" for row in range(N_ROWS)],
            **{name: rng.normal(50, 8, N_ROWS).round(1) for name in ("crp", "ferritin", "albumin", "urea", "sodium")},
            "sex": rng.choice(["female", "male"], N_ROWS),
            "ward": rng.choice(["north", "south", "east"], N_ROWS),
            "frailty": rng.choice(["fit", "slow", "frail"], N_ROWS),
        }
    ).astype(object)
    patients, markers = iter(rng.permutation(table.patient_id.unique())), []

    def word():
        markers.append("Zq" + "".join(rng.choice(list("bcdfghjk"), 6)))
        return markers[-1]

    def number():
        markers.append(str(rng.integers(10**7, 10**8)))
        return markers[-1]

    def plant(column, text):
        table.loc[table.patient_id == next(patients), column] = text
        return text

    plant("crp", f">{number()}")
    plant("crp", f"<0.{number()}")
    plant("sex", word())
    plant("age", f"-{number()}")
    settings = {
        "outcome": "died",
        "patient": "patient_id",
        "patient_confirmed": True,  # ages and sexes are drawn for each row
        "missing": {
            "ferritin": [plant("ferritin", f"ask Mrs {word()}"), "999", word()],
            "sodium": [plant("sodium", number())],
            "died": [plant("died", word())],
            "*": [plant("albumin", word())],
        },
        "not_missing": {"ward": [plant("ward", word())]},
        "recode": {
            "albumin": {plant("albumin", f"see {word()}"): f"51.{number()}", plant("albumin", "n/a"): f"4.{number()}"},
            "died": {plant("died", word()): "yes"},
        },
        "levels": {"frailty": ["fit", "slow", "frail", plant("frailty", word())]},
        "units": {"urea": {"": 1, plant("urea", f"5 {word()}")[2:]: 10}},
    }
    path = folder / f"simulated-{seed}.csv"
    path.write_text(f"Seen by {word()}\n\n{table.to_csv(index=False)}\nChecked by Dr {word()}\n")
    return path, settings, markers


def text_of(content):
    if not zipfile.is_zipfile(io.BytesIO(content)):
        return content.decode(errors="ignore").lower()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return " ".join(text_of(archive.read(name)) for name in archive.namelist())


def found_in(text, markers):
    return [marker for marker in markers if marker.lower() in text.lower()]


def run(path, plan):
    return rg.run_study(rg.read_cohort(path, settings=plan.read_settings), plan, n_jobs=1)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("rows_each", [1, 6])
def test_what_one_patient_holds_is_in_no_setting_finding_or_schema(tmp_path, seed, rows_each):
    path, settings, markers = planted(tmp_path, seed, rows_each)
    cohort = rg.read_cohort(path, **settings)
    assert not found_in(f"{cohort.settings} {cohort.findings} {cohort.schema}", markers)
    again = rg.read_cohort(path, settings=cohort.settings)
    np.testing.assert_array_equal(again.matrix, cohort.matrix)
    assert (again.findings, again.settings) == (cohort.findings, cohort.settings)


def test_no_shared_file_holds_a_marker_and_the_saved_plans_repeat_their_runs(tmp_path):
    path, settings, markers = planted(tmp_path, 0)
    plan, out = rg.Plan(data=settings, subgroups=["ward", "frailty"], **QUICK), tmp_path / "out"
    study = run(path, plan)
    write_study(study, out / "study")
    model = rg.load_model(out / "study/model.riskglass")
    rg.write_calculator(model, out / "calculator.html")
    rg.synthesize(study.cohort, trials=False).save(out / "stand-in.xlsx")
    other, other_settings, other_markers = planted(tmp_path, 1)
    validation = rg.validate_model(model, other, rg.Plan(data=other_settings))
    write_study(validation, out / "validation")
    for file in filter(lambda file: file.is_file(), out.rglob("*")):
        assert not found_in(text_of(file.read_bytes()), markers + other_markers), file
    assert to_json(run(path, rg.Plan.load(out / "study/plan.toml"))) == to_json(study)
    assert to_json(rg.validate_model(model, other, rg.Plan.load(out / "validation/plan.toml"))) == to_json(validation)
    assert len(model.predict(path)) == N_ROWS  # its own table's notes are still understood


def test_a_sealed_plan_names_the_row_and_is_refused_on_another_table(tmp_path):
    path, settings, markers = planted(tmp_path, 0)
    sealed = rg.read_cohort(path, **settings).settings
    row = next(number for number, line in enumerate(path.read_text().splitlines(), 1) if "ask Mrs" in line)
    assert sealed.missing["ferritin"][0].startswith(f"(row {row}, sealed ")
    assert sealed.missing["ferritin"][1] == "999"
    assert "row " not in str(sealed.for_prediction())
    path.write_text(path.read_text().replace(markers[0], "7"))
    with pytest.raises(DataError, match=f"from row {row} of the table that the plan was made with"):
        rg.read_cohort(path, settings=sealed)


@pytest.mark.parametrize(("n_holders", "is_quoted"), [(4, False), (5, True)])
def test_a_text_is_quoted_once_five_patients_hold_it(n_holders, is_quoted):
    crp = [*[">417"] * n_holders, *["haemolysed"] * n_holders, *map(str, np.arange(60 - 2 * n_holders) * 7 % 31 / 4)]
    table = pd.DataFrame({"died": [0, 1] * 30, "crp": crp})
    cohort = rg.read_cohort(table, "died", missing={"crp": ["haemolysed"]})
    messages = {finding.code: finding.message for finding in cohort.findings}
    assert (">417 as 418 in 5 cells" if is_quoted else "'crp' (rows 1, 2, 3 and 4)") in messages["detection-limit"]
    assert ("haemolysed" in messages["missing-code"]) == is_quoted
    assert (cohort.settings.missing["crp"] == ("haemolysed",)) == is_quoted


def test_a_plan_does_not_name_the_patients_of_a_given_hold_out():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"died": [0, 1] * 50, "crp": rng.normal(size=100), "bed": [f"Zq{n}" for n in range(100)]})
    validation = {"design": "hold-out", "column": "bed", "test_values": list(table.bed[:30]), "refits": 0}
    study = run(table, rg.Plan(data={"outcome": "died"}, models=["regression"], validation=validation))
    assert not found_in(study.plan.to_toml() + to_json(study), [f'"{bed}"' for bed in table.bed])
    assert to_json(run(table, study.plan)) == to_json(study)


def test_one_cell_s_denominator_is_not_the_column_s_unit():
    table = pd.DataFrame({"died": [0, 1] * 30, "score": ["24/417", *map(str, np.arange(59) * 7 % 23)]})
    cohort = rg.read_cohort(table, "died")
    assert "417" not in f"{cohort.schema} {cohort.findings}"


def test_a_first_format_model_keeps_only_the_settings_that_can_be_nobody_s(tmp_path):
    path, settings, markers = planted(tmp_path, 0)
    schema = rg.read_cohort(path, **settings).schema
    settings["recode"]["sex"] = {"1": "male", "2": "female"}
    safe = ReadSettings(**settings).without_cell_texts(schema)
    assert not found_in(str(safe), markers)
    assert safe.missing == {"ferritin": ("999",)}
    assert safe.recode == {"sex": {"1": "male", "2": "female"}}
    assert safe == safe.for_prediction()


@pytest.mark.parametrize("text", ["<1", "<2", ">=1", ">0", "1 mg"])
def test_a_recode_that_no_cell_holds_applies_to_new_patients(text, table):
    table = table.assign(crp=np.r_[1, 1, 0.5, np.arange(137) + 3.0])
    cohort = rg.read_cohort(table, "diagnosis", recode={"crp": {text: "0"}})
    assert cohort.settings.recode == {"crp": {text: "0"}}
    new = conform(table[:1].assign(crp=text), cohort.schema, cohort.settings.for_prediction())
    assert new.matrix[0, cohort.names.index("crp")] == 0
