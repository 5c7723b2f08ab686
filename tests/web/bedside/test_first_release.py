"""A data folder of release 0.1.0 on today's server: its models predict, and what leaves it is safe."""

import html
import io
import json
import re
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import riskglass as rg
from riskglass.model.model import ROUNDED_CUTS
from riskglass.model.scorers.rules import Wording
from tests.stored.test_stored import signed_in
from tests.web.made import make_model
from tests.web.serving import serving

RELEASE = Path(__file__).parents[2] / "stored" / "0.1.0"
FACTS = json.loads((RELEASE / "web-data.json").read_text("utf-8"))
RUN = f"/studies/runs/{FACTS['run']}/"


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """Its clinician has become a colleague, with whom the study is shared. One more model holds patients' rows."""
    folder = tmp_path_factory.mktemp("data")
    shutil.unpack_archive(RELEASE / "web-data.zip", folder)
    with closing(sqlite3.connect(folder / "riskglass.sqlite3")) as database, database:
        database.execute("UPDATE accounts_user SET role = 'researcher'")
        database.execute(
            "INSERT INTO studies_study_shared_with (study_id, user_id) "
            "SELECT study.id, person.id FROM studies_study study, accounts_user person WHERE username = 'clinician'"
        )
    run = folder / "studies" / FACTS["study"] / "runs" / FACTS["run"]
    with_rows = next(path for path in sorted(RELEASE.glob("models/*.riskglass")) if rg.load_model(path).holds_rows)
    shutil.copy(with_rows, run / "other-models" / "rows.riskglass")
    with serving(folder, {"RISKGLASS_DATABASE_URL": ""}) as server:
        owner, colleague = signed_in(server, "researcher"), signed_in(server, "clinician")
        yield SimpleNamespace(url=server.url, run=run, owner=owner, colleague=colleague)


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


@pytest.mark.parametrize("user", ["owner", "colleague"])
def test_every_downloaded_model_is_saved_again_and_the_zips_hold_nothing_else(old, user, tmp_path):
    def download(name):
        return getattr(old, user)(f"{RUN}download/?file={name}").content

    files = unzipped(download("everything.zip"))
    assert files.keys() == {"model.riskglass", "other-models/regression.riskglass", "other-models/rules.riskglass"}
    for name, content in files.items():
        stored = rg.load_model(old.run / name)
        assert stored.exact_cuts
        stored.save(tmp_path / "again.riskglass")
        assert content == (tmp_path / "again.riskglass").read_bytes()
        assert not any("refit" in member for member in unzipped(content))
    assert download("model.riskglass") == files["model.riskglass"]
    assert {f"other-models/{name}" for name in unzipped(download("other-models.zip"))} < files.keys()


def test_results_that_may_quote_a_cell_reach_the_owner_alone(old):
    for name in ("report.html", "results.json", "plan.toml", "tables.zip", "patient-level.zip"):
        assert old.colleague(f"{RUN}download/?file={name}").status_code == 404
        assert old.owner(f"{RUN}download/?file={name}").status_code == 200
        assert re.search(rf'file={name}" download>[^<]*: not for sharing<', old.owner(RUN).text)
    assert (old.colleague(f"{RUN}report/").status_code, old.owner(f"{RUN}report/").status_code) == (404, 200)
    assert "Findings" in old.owner(RUN).text
    assert "Findings" not in old.colleague(RUN).text
    assert "ask the owner to run the study again" in old.colleague(RUN).text
    assert "other-models/rows.riskglass" in unzipped(old.owner(f"{RUN}download/?file=patient-level.zip").content)


def test_a_stored_case_shows_the_risk_that_it_had(old):
    page = old.colleague(f"/bedside/{FACTS['model']}/cases/{FACTS['case']}/").text
    assert f'class="big">{FACTS["risk"]:.1%}<' in page


def test_the_downloaded_comparison_of_rules_is_of_the_safe_model(old, owner):
    first, second = make_model(owner, "rules"), make_model(owner, "rules")
    shutil.copy(old.run / "other-models" / "rules.riskglass", first.file)
    stored = first.load()
    exact, rounded = (
        {Wording.of(model.schema).rule(rule.conditions) for rule in model.scorer.rules}
        for model in (stored, stored.shareable())
    )
    text = html.unescape(owner.client.get(f"/workshop/compare/?first={first.pk}&second={second.pk}&download=html").text)
    assert rounded - exact
    assert all(rule in text for rule in rounded)


def test_the_downloaded_calculator_is_of_the_safe_model(old):
    assert ROUNDED_CUTS in old.colleague(f"/bedside/{FACTS['model']}/calculator/").text
