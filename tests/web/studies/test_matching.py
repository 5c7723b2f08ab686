"""Validating on a file whose columns have other names."""

import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from riskglass.web.studies import work
from tests.web.made import make_model, make_run, simulated_table, small_plan

OTHER_NAMES = {"age": "Alter", "crp [mg/L]": "Protein [mg/L]", "relapse": "Rezidiv"}
MATCHES = {f"column-{place}": name for place, name in enumerate(OTHER_NAMES.values())}


@pytest.fixture
def model(me, monkeypatch):
    monkeypatch.setattr("riskglass.report.writers.files.write_reports", lambda *_, **__: [])
    monkeypatch.setattr(work, "show", lambda blocks: "")
    return make_model(me.user)


def as_file(names, above="", order=1):
    table = simulated_table(seed=1).rename(columns=names).iloc[:, ::order]
    return SimpleUploadedFile("second.csv", (above + table.to_csv(index=False)).encode())


def assert_reads_the_right_columns(model):
    run, table = model.validations.get(), simulated_table(seed=1)
    assert run.state == "finished", run.message
    errors = model.load().predict(table)["risk"] - (table.relapse == "yes")
    metrics = json.loads((run.folder / "results.json").read_text())["analyses"][0]["models"]["regression"]["metrics"]
    assert metrics["brier"]["estimate"] == pytest.approx((errors**2).mean())


@pytest.mark.parametrize("above", ["", "Simulated clinic,,,,,\n,,,,,\n"])
def test_columns_are_matched_without_a_second_upload(me, model, above):
    me.post("validate", model, table=as_file(OTHER_NAMES, above))
    failed = model.validations.get()
    assert [field.label for field in me.get("mend", failed).context["form"].matches()] == list(OTHER_NAMES)
    assert "chosen twice" in me.send("mend", failed, **dict.fromkeys(MATCHES, "Alter")).text
    me.send("mend", failed, **MATCHES)
    assert_reads_the_right_columns(model)


def test_a_matched_column_keeps_its_own_unit(me, model):
    me.post("validate", model, table=as_file({"crp [mg/L]": "Protein [mg/dL]"}))
    me.send("mend", model.validations.get(), **{"column-0": "Protein [mg/dL]"})
    assert "mg/dL" in model.validations.get().message


def test_matches_do_not_mislabel_the_next_file(me, model):
    me.post("validate", model, table=as_file(OTHER_NAMES, "Simulated clinic,,,,,\n"))
    me.send("mend", model.validations.get(), **{"column-0": "Alter"})
    me.send("mend", model.validations.get(), table=as_file({}, order=-1))
    assert_reads_the_right_columns(model)


def test_classes_are_matched_without_a_plan(me, model):
    table = simulated_table(seed=1).replace({"relapse": {"yes": "came back", "no": "stayed well"}})
    me.post("validate", model, table=SimpleUploadedFile("second.csv", table.to_csv(index=False).encode()))
    failed = model.validations.get()
    keys = {field.label: field.name for field in me.get("mend", failed).context["form"].matches()}
    me.send("mend", failed, **{keys["came back"]: "yes", keys["stayed well"]: "no"})
    assert_reads_the_right_columns(model)


def test_a_validation_does_not_point_to_the_settings_of_the_studys_own_table(me, model):
    me.post("validate", model, table=as_file({}, "Simulated clinic,,,,,\n"))
    page = me.text("run", model.validations.get())
    assert "Column names were read from row 2" in page
    assert "the setting" not in page


def as_upload(table):
    return SimpleUploadedFile("second.csv", table.to_csv(index=False).encode())


def test_levels_and_units_are_matched_together_without_a_plan(me, model):
    table = simulated_table(seed=1)
    other = table.assign(
        age=table["age"] * 12, sex=table["sex"].replace("male", "Mann"), smoker=table["smoker"].map({"no": 1, "yes": 2})
    )
    me.post("validate", model, table=as_upload(other))
    failed = model.validations.get()
    assert "'Mann'" in failed.message
    assert "recode" not in failed.message
    questions = me.get("mend", failed).context["form"].predictor_matches()
    fields = {field.label.split(" (")[0]: field for _, own in questions for field in own}
    assert [label for label, field in fields.items() if field.value()] == ["female"]
    answers = {fields["Multiply by"].name: 1 / 12}
    for value, level in {"Mann": "male", "1": "no", "2": "yes"}.items():
        answers[fields[value].name] = next(key for key, label in fields[value].field.choices if label == level)
    me.send("mend", failed, **answers)
    assert_reads_the_right_columns(model)


def test_an_outcome_coded_1_and_2_is_matched_in_full(me, model):
    table = simulated_table(seed=1)
    me.post("validate", model, table=as_upload(table.assign(relapse=table["relapse"].map({"no": 1, "yes": 2}))))
    failed = model.validations.get()
    keys = {field.label: field.name for field in me.get("mend", failed).context["form"].matches()}
    me.send("mend", failed, **{keys["1"]: "no", keys["2"]: "yes"})
    assert_reads_the_right_columns(model)


@pytest.mark.parametrize(
    ("given", "source"), [({}, "model"), ({"prevalence": "20"}, "plan"), ({"representative": "on"}, "cohort")]
)
def test_the_prevalence_is_chosen_in_the_form(me, model, given, source):
    model = make_run(model.study, small_plan(prevalence=0.05)).saved_models.get()
    me.post("validate", model, table=as_upload(simulated_table(seed=1)), **given)
    results = json.loads((model.validations.get().folder / "results.json").read_text())
    assert results["external"]["prevalence_from"] == source
