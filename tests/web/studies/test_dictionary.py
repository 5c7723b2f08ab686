"""The data dictionary: edited on the table's and the columns' pages, and as a workbook."""

import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from riskglass.data.settings import ReadSettings
from tests.data.tables import INPUTS
from tests.web.made import make_study, simulated_table, small_plan


def settings_of(study):
    study.refresh_from_db()
    return study.load_plan().data


def upload_dictionary(me, study, content, name="dictionary.xlsx"):
    return me.post("files", study, dictionary=SimpleUploadedFile(name, content))


def filled_in(content, cells):
    """`cells` are by the name of the table's column and the workbook's heading."""
    book = openpyxl.load_workbook(io.BytesIO(content))
    rows = list(book["Dictionary"].iter_rows())
    headings = next(values for row in rows if "Column" in (values := [cell.value for cell in row]))
    for (name, heading), value in cells.items():
        (row,) = (row for row in rows if row[headings.index("Column")].value == name)
        row[headings.index(heading)].value = value
    book.save(saved := io.BytesIO())
    return saved.getvalue()


def test_labels_and_units_are_typed_in_the_list_of_columns(me):
    study = make_study(me.user)
    me.post("use", study, described=["age", "sex"], label=["Age at entry", "Sex"], unit=["years", ""])
    me.post("use", study, described=["sex"], label=[""], unit=[""])
    assert settings_of(study) == ReadSettings(
        outcome="relapse", labels={"age": "Age at entry"}, column_units={"age": "years"}
    )
    assert [row.sampled.name for row in me.get("table", study, find="entry").context["page"]] == ["age"]
    me.post("use", study, described=["age"], label=["a\0"], unit=[""])
    assert settings_of(study).labels == {"age": "Age at entry"}


def test_a_columns_page_edits_its_whole_row(me):
    study = make_study(me.user, table=simulated_table().replace({"sex": {"female": "F", "male": "M"}}))
    me.correct(study, "age", labels="Age", column_units="years", minimum=0, maximum=80, out_of_range="missing")
    me.correct(study, "sex", **{"label-0": "Commoner", "label-1": "Rarer"})
    before = settings_of(study)
    for name in ("age", "sex", "relapse"):  # saving a page again changes nothing
        me.correct(study, name)
    assert settings_of(study) == before
    assert (before.minimum, before.maximum) == ({"age": 0}, {"age": 80})
    cohort, ages = study.cohort(), simulated_table()["age"]
    np.testing.assert_equal(cohort.matrix[:, 0], ages.where(ages <= 80).to_numpy())
    age, _, sex, _ = cohort.schema.variables
    assert (age.label, age.unit, set(sex.levels)) == ("Age", "years", {"Commoner", "Rarer"})


def test_a_range_that_is_upside_down_is_kept_to_correct(me):
    study = make_study(me.user)
    assert "minimum above its maximum" in me.correct(study, "age", minimum=80, maximum=0).text
    assert settings_of(study).minimum == {}


def test_a_column_has_one_role(me):
    study = make_study(me.user, plan=small_plan(data={"outcome": "relapse", "event": "no", "exclude": ["smoker"]}))
    me.correct(study, "smoker", use="outcome")
    me.correct(study, "patient_id", use="patient")
    assert settings_of(study) == ReadSettings(outcome="smoker", patient="patient_id")
    me.correct(study, "patient_id", use="set_aside")
    assert settings_of(study) == ReadSettings(outcome="smoker", set_aside=["patient_id"])


def test_the_workbook_comes_back_with_its_changes_and_the_pages_edit_on(me):
    data = {"outcome": "relapse", "exclude": ["smoker"], "labels": {"age": "Old"}, "missing": {"age": ["63", "64"]}}
    study = make_study(me.user, plan=small_plan(data=data))
    content = me.get("dictionary", study).content
    upload_dictionary(me, study, content)
    assert settings_of(study).model_dump(include={*data}) == ReadSettings(**data).model_dump(include={*data})
    me.correct(study, "sex", use="exclude")  # after the download, so the workbook is an old copy
    cells = {("age", "Label"): "New", ("age", "Missing codes"): "63", ("smoker", "Role"): "predictor"}
    upload_dictionary(me, study, filled_in(content, cells))
    settings = settings_of(study)
    assert (settings.labels, settings.missing) == ({"age": "New"}, {"age": ("63",)})
    assert list(study.cohort().names) == ["age", "crp [mg/L]", "smoker"]
    me.correct(study, "age", labels="")
    assert settings_of(study).labels == {}
    assert sorted(path.name for path in study.folder.rglob("*") if path.is_file()) == sorted(
        [study.table, "reading.cache", "sample.cache"]
    )


@pytest.mark.parametrize(
    ("content", "said"), [(b"Column,Label\nagee,Age\n", "Did you mean"), (b"%PDF-1.4", "the dictionary")]
)
def test_a_dictionary_with_a_mistake_is_refused_whole(me, content, said):
    study = make_study(me.user)
    assert said in upload_dictionary(me, study, content).context["form"].errors["dictionary"][0]
    assert settings_of(study) == ReadSettings(outcome="relapse")
    assert [path.name for path in study.uploads.iterdir()] == [study.table]


def test_redcaps_dictionary_stays_a_file_beside_the_workbook(me):
    study = me.upload((INPUTS / "field/redcap_codes.csv").read_bytes())
    upload_dictionary(me, study, (INPUTS / "field/redcap_dictionary.csv").read_bytes(), "redcap.csv")
    study.refresh_from_db()
    redcaps = study.dictionary
    assert upload_dictionary(me, study, me.get("dictionary", study).content).status_code == 302
    study.refresh_from_db()
    assert study.dictionary == redcaps != ""


def test_the_dictionary_of_3000_columns_is_edited_a_page_at_a_time(me):
    genes = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3000)).round(2)).add_prefix("gene")
    study = make_study(me.user, table=simulated_table(40).join(genes))
    upload_dictionary(me, study, filled_in(me.get("dictionary", study).content, {("gene2999", "Label"): "TP53"}))
    assert me.text("table", study).count('name="label"') == 50
    assert [row.sampled.name for row in me.get("table", study, find="tp53").context["page"]] == ["gene2999"]
