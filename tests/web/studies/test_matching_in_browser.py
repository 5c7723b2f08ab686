"""Matching a new cohort's levels in Chromium, against a real server and worker."""

import json
from pathlib import Path

from tests.web.made import simulated_table, small_plan
from tests.web.researching import as_upload, start_run, upload, wait_for_result

MARKUP = "<b>Mann</b>"


def test_levels_are_matched_from_lists(tab):
    page, table = tab.page, simulated_table(seed=1)
    upload(page)
    start_run(page, small_plan(prevalence=0.05))
    wait_for_result(page)
    other = table.assign(
        age=12 * table["age"],
        sex=table["sex"].map({"male": MARKUP, "female": "Frau"}),
        smoker=table["smoker"].map({"no": 1, "yes": 2}),
    )
    page.get_by_role("link", name="Validate on a new cohort").click()
    page.get_by_label("New cohort").set_input_files(as_upload(other, "second-clinic.csv"))
    page.get_by_role("button", name="Validate").click()
    page.get_by_role("link", name="Correct the file or its settings").click()
    for column, value, level in (
        ("sex", MARKUP, "male"),
        ("sex", "Frau", "female"),
        ("smoker", "1", "no"),
        ("smoker", "2", "yes"),
    ):
        page.get_by_role("group", name=column).get_by_label(f"{value} (").select_option(label=level)
    page.get_by_label("Multiply by").fill(str(1 / 12))
    tab.check("match-levels")
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page.get_by_role("button", name="Validate").click()
    wait_for_result(page)
    with page.expect_download() as download:
        page.locator("a[href$='results.json']").click()
    results = json.loads(Path(download.value.path()).read_bytes())
    assert results["external"]["prevalence"] == 0.05
    assert {"unseen-level", "out-of-range", "blank-predictor"}.isdisjoint(each["code"] for each in results["findings"])
