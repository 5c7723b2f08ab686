"""What the browser says of real tables that the reader refuses or doubts."""

import re

import pandas as pd
import pytest

import riskglass as rg
from riskglass.data.inspection import inspect_table
from riskglass.web.remedies import LABELS, for_browser, for_onlooker
from tests.data.tables import INPUTS

TYPED = re.compile(r" --[a-z]|\(--[a-z]|in a plan\)| = (true|false)\b")


def messages_of(path):
    for settings in ({}, {"outcome": pd.read_csv(INPUTS / "clean.csv").columns[-1]}):
        try:
            found = inspect_table(path, rg.ReadSettings(**settings))
            yield from (each.message for each in (*found.findings, *found.problems))
        except rg.RiskglassError as error:
            yield error.message


def test_no_message_about_a_messy_file_asks_for_a_flag_or_toml():
    messages = [message for path in sorted(INPUTS.glob("*.[cx][sl]*")) for message in messages_of(path)]
    assert sum(bool(TYPED.search(message)) for message in messages) > 10  # as a report words them
    assert [message for message in map(for_browser, messages) if TYPED.search(message)] == []


def test_every_setting_for_reading_has_a_label_or_a_reason_to_have_none():
    worded_apart = {"independent_rows"}
    not_in_a_browser = {"accept_likeliest", "image_folder", "image_network", "visits"}
    assert rg.ReadSettings.model_fields.keys() - LABELS.keys() == worded_apart | not_in_a_browser


def test_a_remedy_is_named_by_its_field_and_a_columns_name_stays_as_it_is():
    name = "Number of names = 3"
    table = pd.DataFrame({name: ["12", "13", "high", "15"] * 10 + list(map(str, range(40))), "y": [0, 1] * 40})
    with pytest.raises(rg.DataError) as caught:
        rg.read_cohort(table, "y")
    shown = for_browser(caught.value.message)
    assert f"the meaning “No value” to 'high' in '{name}'" in shown
    assert f"Column '{name}'" in shown


def test_someone_who_cannot_change_a_setting_gets_no_advice_about_it():
    table = pd.DataFrame({"x": [*(step / 7 for step in range(70)), *["n/a"] * 10], "y": [0, 1] * 40})
    (finding,) = (each for each in rg.read_cohort(table, "y").findings if each.code == "missing-word")
    assert "“A real value”" in for_browser(finding.message)
    assert for_onlooker(finding.message).startswith("Read as missing")
    assert "real value" not in for_onlooker(finding.message)
