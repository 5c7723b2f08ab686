"""From a messy file through its questions to a finished run, in Chromium."""

import json
import shutil
import tomllib
import zipfile
from pathlib import Path

import pandas as pd

from tests.data.tables import INPUTS
from tests.web.researching import as_upload, upload, wait_for_result
from tests.web.serving import Tab, serving

RELEASE = Path(__file__).parents[2] / "stored" / "0.1.0"


def run_quickly(page):
    page.get_by_label("Main model").select_option("regression")
    page.get_by_text("Quick run and patient-level files").click()
    page.get_by_label("Quick run").check()
    page.get_by_role("button", name="Run the study").click()
    wait_for_result(page)


def test_from_a_messy_file_through_its_questions_to_a_result(tab):
    page = tab.page
    table = pd.read_csv(INPUTS / "field/negated_event.csv").astype({"age": object})
    table.loc[4, "age"] = "elderly"
    upload(page, as_upload(table), "Healing")
    page.get_by_label("Label of age").fill("Age at entry")
    page.get_by_label("Label of age").press("Enter")
    page.get_by_text("This is how the table is read now").wait_for()
    page.get_by_role("button", name="Next: choose the outcome").click()
    page.get_by_label("Outcome", exact=True).select_option("healing")
    page.get_by_role("link", name="Answer the questions").click()
    page.get_by_role("heading", name="2 questions about the table").wait_for()
    tab.check("questions")

    # The second half of a double click, as it arrives once the next page is there.
    page.get_by_role("button", name="There is no value").dispatch_event("click", {"detail": 2})
    assert page.locator("form[aria-busy]").count() == 0
    page.get_by_role("button", name="Take all 2 likeliest answers").click()
    page.get_by_role("heading", name="No question is open").wait_for()
    event = page.get_by_role("form", name="healing")
    other = event.locator(".answers button")
    changed_to = other.inner_text()
    other.click()
    event.locator(".chosen", has_text=changed_to).wait_for()
    tab.check("questions-answered")

    page.get_by_role("link", name="Next: choose and run").click()
    run_quickly(page)
    with page.expect_download() as download:
        page.get_by_role("link", name="All that can be shared, as one zip").click()
    with zipfile.ZipFile(download.value.path()) as archive:
        assert json.loads(archive.read("results.json"))["cohort"]["event"] == changed_to
        assert tomllib.loads(archive.read("plan.toml").decode())["data"]["labels"] == {"age": "Age at entry"}
        assert not [name for name in archive.namelist() if b"elderly" in archive.read(name)]


def test_a_study_of_the_first_release_opens_and_runs(browser, tmp_path):
    shutil.unpack_archive(RELEASE / "web-data.zip", tmp_path)
    study = json.loads((RELEASE / "web-data.json").read_text("utf-8"))["study"]
    with serving(tmp_path, {"RISKGLASS_DATABASE_URL": ""}) as server:
        tab = Tab(browser, server).sign_in()
        for step in ("table", "questions", "choose"):
            assert tab.page.goto(f"/studies/{study}/{step}/").ok
        run_quickly(tab.page)
        tab.context.close()
