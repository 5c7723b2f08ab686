import io
import threading

import numpy as np
import pandas as pd
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from riskglass.report.numbers import risk_text
from riskglass.web.audit.models import Entry as Logged
from riskglass.web.bedside import patients
from riskglass.web.bedside import upload_cache as holding
from riskglass.web.bedside.upload_cache import held
from tests.web.bedside.stock import of_lab, saved_model
from tests.web.bedside.test_views import beside, figure, url
from tests.web.made import simulated_table


def upload(user, saved, content, name="ward.csv"):
    content = content if isinstance(content, bytes) else content.to_csv(index=False).encode()
    return user.client.post(url("upload", saved), {"file": SimpleUploadedFile(name, content)})


def test_the_download_has_pythons_predictions_in_line_with_the_files_rows(owner, tmp_path, settings):
    saved = saved_model(owner, patient="patient_id")
    table = simulated_table(30, seed=1).iloc[:, ::-1].astype(object)
    table.loc[3], table.loc[0, "patient_id"] = None, "@SUM(A1)"
    table.to_excel(tmp_path / "ward.xlsx", index=False)
    address = upload(owner, saved, (tmp_path / "ward.xlsx").read_bytes(), "ward.xlsx").url
    download = pd.read_csv(io.BytesIO(owner.client.get(f"{address}&download").content))
    np.testing.assert_allclose(download.risk, saved.load().predict(tmp_path / "ward.xlsx").risk, rtol=1e-13)
    assert download.patient_id[[0, 4]].tolist() == ["'@SUM(A1)", "SIM0004"]
    assert figure(owner.client.get(f"{address}&row={download.row[29]:.0f}")) == risk_text(download.risk[29])
    assert "That row holds no patient" in owner.client.get(f"{address}&row=5").text
    assert "SIM0029" in owner.client.get(f"{address}&page=2").text
    assert not list(settings.FILE_UPLOAD_TEMP_DIR.iterdir())
    assert "SIM00" not in address + str(list(Logged.objects.values()))


def test_the_blank_table_filled_in_for_one_patient_opens_at_once_with_the_files_warning(owner, saved):
    content = owner.client.get(url("upload", saved) + "?blank").content + b"71,9.5,diverse,yes\n"
    response = owner.client.get(upload(owner, saved, content).url)
    assert figure(response) is None
    assert "which the model does not know" in beside(response, "v2")


def test_the_list_and_its_download_withhold_average_and_keep_identifiers_as_typed(owner, tmp_path):
    saved = of_lab(owner)
    content = b"""MRN,row,age,lactate,scan
0012345,R-001,60,2,clear
012345,R-002,60,900,clear
12345,R-003,60,,clear
0000001,R-004,60,not measured,clear
0000002,R-005,-5,2,clear
"""
    (tmp_path / "ward.csv").write_bytes(content)
    address, risks = upload(owner, saved, content).url, saved.load().risk(tmp_path / "ward.csv")
    assert np.isnan(risks).tolist() == [False, True, False, False, True]
    assert risks[3] > risks[2] + 0.1

    page = owner.client.get(address)
    rows = page.context["rows"]
    assert [row.prediction for row in rows] == ["" if np.isnan(risk) else risk_text(risk) for risk in risks]
    assert [[each.code for each in row.refusals] for row in rows] == [
        [],
        ["extreme-value"],
        [],
        [],
        ["impossible-value"],
    ]
    assert [(row.values[1], row.is_incomplete) for row in rows[2:4]] == [("not known", True), ("not measured", True)]
    assert all(words in page.text for words in (">0012345<", ">012345<", "No prediction for 2 rows", "is impossible"))
    assert figure(owner.client.get(f"{address}&row=5")) == risk_text(risks[3])
    assert 'value="not measured" checked' in beside(owner.client.get(f"{address}&row=5"), "v1")
    assert 'name="v1-real" value="900"' in owner.client.get(f"{address}&row=3").text

    download = pd.read_csv(io.BytesIO(owner.client.get(f"{address}&download").content), dtype={"MRN": str})
    assert download.MRN.tolist() == ["0012345", "012345", "12345", "0000001", "0000002"]
    assert (download.row[0], download.file_row[0]) == ("R-001", 2)
    np.testing.assert_allclose(download.risk, risks, rtol=1e-13)
    assert "prediction" not in download


def test_an_upload_is_held_for_its_sender_alone_and_apart_from_their_others(person, owner, saved):
    first, second = (upload(owner, saved, simulated_table(rows)).url for rows in (3, 4))
    assert "3 rows of your file" in owner.client.get(first).text
    assert "4 rows of your file" in owner.client.get(second).text
    assert "no longer held" in person("other").client.get(first, follow=True).text
    assert held(first.partition("key=")[2], owner, saved)
    saved.study.delete()
    assert held(first.partition("key=")[2], owner, saved) is None


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"age,sex\n71,male\n", "The model needs"),
        (b"age,crp,sex,smoker\nold,high,male,no\n", "high"),
        (b"%PDF-1.4", "PDF document"),
        (b"PK\x03\x04 broken", "Mend the file"),
        (b"", "empty"),
    ],
)
def test_a_bad_file_gets_its_message_in_a_clinicians_words(owner, saved, settings, content, message):
    response = upload(owner, saved, content)
    error = response.context["form"].errors["file"].as_text()
    assert message in error
    assert not any(word in error for word in ("setting", "plan", "--", str(settings.DATA_DIR)))


def test_a_file_over_the_limit_is_refused(owner, saved, monkeypatch):
    monkeypatch.setattr(patients, "MOST_VALUES", 39)
    assert "it has 40 values" in upload(owner, saved, simulated_table(10)).text


def test_only_the_owner_picks_a_row_of_the_studys_table(person, owner):
    table = simulated_table().rename(columns={"crp [mg/L]": "crp [mg/dL]"})
    saved = saved_model(owner, table=table, patient="patient_id", units={"crp [mg/dL]": {"mg/L": 1, "mg/dL": 10}})
    response = owner.client.get(url("table", saved) + "?row=9")
    assert figure(response) == risk_text(saved.load().risk(table)[7])
    assert "SIM0007" in response.text
    assert "SIM0024" in owner.client.get(url("table", saved)).text
    sharer = person("sharer")
    saved.study.shared_with.add(sharer)
    assert "study’s table" not in sharer.client.get(url("model", saved)).text
    assert sharer.client.get(url("table", saved) + "?row=9").status_code == 404


def test_an_upload_leaves_memory_when_its_time_is_up_though_nobody_asks_for_it(owner, saved, monkeypatch):
    monkeypatch.setattr(holding, "MINUTES", 0.001)
    monkeypatch.setattr(holding, "_expiries", holding._expiries.__wrapped__)  # not behind other tests' uploads
    uploads, is_deleted = holding._uploads(saved), threading.Event()
    delete = type(uploads).delete
    monkeypatch.setattr(type(uploads), "delete", lambda *given: delete(*given) and is_deleted.set())
    upload(owner, saved, simulated_table(3))
    assert is_deleted.wait(30)
    assert not uploads._cache
