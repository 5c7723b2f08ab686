import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from riskglass.cli.app import app
from riskglass.errors import RiskglassError
from riskglass.model.storage.file import load_model


def run(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False)


@pytest.fixture
def file(tmp_path):
    rng, ill = np.random.default_rng(0), np.arange(120) % 2
    table = pd.DataFrame(rng.normal(5 + ill[:, None], 1, (120, 3)).round(2), columns=["a", "b", "c"])
    table.assign(sign=np.where(rng.random(120) < 0.5, "=1+1", "none"), ill=ill).to_csv(tmp_path / "in.csv", index=False)
    return tmp_path / "in.csv"


def test_a_stand_in_stays_labelled_through_a_study_and_its_model(file, tmp_path):
    copy, study = tmp_path / "copy.csv", tmp_path / "study"
    printed = run("synthesize", file, "--outcome", "ill", "--out", copy, "--size", 150).output
    assert all(words in printed for words in ("150 simulated rows", "Held-out rows", "no formal guarantee"))
    assert ",=1+1" not in copy.read_text()

    printed = run("fit", copy, "--outcome", "ill", "--model", "bayes", "--quick", "--jobs", 1, "--out", study).output
    assert "from simulated data" in printed
    assert "<title>Simulated data" in (study / "report.html").read_text()
    assert "simulated-data" in [each["code"] for each in json.loads((study / "results.json").read_text())["findings"]]
    assert load_model(study / "model.riskglass").predict(file).warnings.str.contains("simulated").all()


@pytest.mark.parametrize(("out", "message"), [("in.csv", "replace the input"), ("copy.sav", ".csv or .xlsx")])
def test_an_output_that_cannot_be_right_is_refused(file, out, message):
    before = file.read_bytes()
    with pytest.raises(RiskglassError, match=message):
        run("synthesize", file, "--outcome", "ill", "--out", file.with_name(out))
    assert file.read_bytes() == before
