"""The cases of inputs/expected.json, through the command line."""

import io
import json
import re
import signal
import sys
from contextlib import redirect_stderr, redirect_stdout
from subprocess import CompletedProcess

import numpy as np
import pandas as pd
import pytest

from riskglass.cli.app import main
from riskglass.data.reading import read_cohort
from riskglass.study.planning.plan import Plan
from tests.data.tables import CLEAN, INPUTS

EXPECTED = json.loads((INPUTS / "expected.json").read_text(encoding="utf-8"))
NAMES = ["--outcome", EXPECTED["outcome"], "--patient", EXPECTED["id_column"]]


def cases(stage):
    return [pytest.param(case, id=case["file"]) for case in EXPECTED["cases"] if case["stage"] == stage]


def skip_reports(study, folder, *_):
    """Drawing takes most of a small study's time, and has its own tests."""
    for name in ("report.html", "report.docx"):
        (folder / name).touch()


def run(*arguments, reports=False):
    out, err = io.StringIO(), io.StringIO()
    with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
        patch.setattr(sys, "argv", ["riskglass", *map(str, arguments)])
        patch.setattr(signal, "signal", lambda *_: None)
        if not reports:
            patch.setattr("riskglass.report.writers.files.write_reports", skip_reports)
        with pytest.raises(SystemExit) as stop:
            main()
    return CompletedProcess(arguments, stop.value.code, out.getvalue(), err.getvalue())


def fit(path, out, *options):
    return run("fit", path, *NAMES, "--quick", "--jobs", 1, "--out", out, *options, reports="units_in_h" in path.name)


def predict(folder, path):
    done = run("predict", folder / "model.riskglass", path)
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout), dtype={"warnings": str}).fillna({"warnings": ""})


def assert_mentions(text, words):
    for word in words:
        assert re.search(rf"(?<!\w){re.escape(word)}(?!\w)", text, re.IGNORECASE), word


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clean") / "out"
    assert fit(CLEAN, folder).returncode == 0
    return folder, predict(folder, CLEAN)


def test_every_case_is_run():
    assert len(cases("fit")) + len(cases("predict")) == 30


@pytest.mark.parametrize("case", cases("fit"))
def test_fitting_gives_the_expected_result(case, reference, clean, tmp_path):
    path, out, checks, expect = INPUTS / case["file"], tmp_path / "out", case["checks"], case["expect"]
    done = fit(path, out)
    if expect == "message":
        assert done.returncode == 2
        assert not out.exists()
        assert_mentions(done.stderr, case["must_mention"])
        if "retry" not in checks:
            return
        done, expect = fit(path, out, "--event", checks["retry"]["positive_class"]), checks["retry"]["expect"]
    assert done.returncode == 0, done.stderr
    results = json.loads((out / "results.json").read_text(encoding="utf-8"))
    assert_mentions(" ".join(finding["message"] for finding in results["findings"]), case["must_mention"])
    assert_mentions(done.stderr, case["must_mention"])
    check_results(results, checks)
    cohort = read_cohort(path, settings=Plan.load(out / "plan.toml").read_settings)
    check_cells(cohort, clean, checks)
    if expect == "same_as_clean":
        rows = cohort.row_numbers - 2 if "dropped_ids" in checks else slice(None)
        np.testing.assert_allclose(predict(out, path)["risk"].to_numpy()[rows], reference[1]["risk"], atol=1e-6)


def check_results(results, checks):
    cohort, n_rows = results["cohort"], checks.get("n_rows", 140)
    assert (cohort["rows"], cohort["patients"]) == (n_rows, checks.get("n_patients", n_rows))
    assert cohort["event"] == checks.get("positive_class", "1")
    names = [checks.get("rename", {}).get(name, name) for name in cohort["variables"]]
    names = [name for name in names if name not in checks.get("optional_predictors", ())]
    if "n_predictors" in checks:
        assert len(names) == checks["n_predictors"]
    else:
        assert names == list(EXPECTED["clean"]["predictors"])
    auc = results["analyses"][0]["models"]["ebm"]["metrics"]["auc"]["estimate"]
    assert auc <= checks["max_validated_auc"] if "max_validated_auc" in checks else auc > 0.75


def check_cells(cohort, clean, checks):
    ids = cohort.column("patient_id").astype(str)
    assert not ids.isin(checks.get("dropped_ids", ())).any()
    assert cohort.outcome.sum() == checks.get("class_counts", {"1": 60})["1"]
    np.testing.assert_array_equal(cohort.patients, pd.factorize(ids)[0])
    for name, values in cohort.predictors.items():
        assert set(ids[values.isna()]) == set(checks.get("missing", {}).get(name, ()))
    changed = np.isnan(cohort.matrix)
    for bound in checks.get("bounds", ()):
        rows = ids.isin(bound["ids"])
        assert cohort.predictors[bound["column"]][rows].between(bound["min"], bound["max"] or np.inf).all()
        changed[rows, cohort.names.index(bound["column"])] = True
    if "n_rows" not in checks:
        np.testing.assert_array_equal(cohort.matrix[~changed], clean.matrix[~changed])


@pytest.mark.parametrize("case", cases("predict"))
def test_predicting_gives_the_expected_result(case, reference):
    path, (folder, as_clean) = INPUTS / case["file"], reference
    done = run("predict", folder / "model.riskglass", path)
    assert_mentions(done.stderr, case["must_mention"])
    if case["expect"] == "message":
        assert (done.returncode, done.stdout) == (2, "")
        return
    predictions, ids = predict(folder, path), pd.read_csv(path)["patient_id"]
    flagged = predictions["warnings"] != ""
    assert len(predictions) == case["checks"]["n_rows"]
    for name, expected in case["checks"].get("flagged", {"": []}).items():
        assert list(ids[flagged]) == expected
        assert predictions["warnings"][flagged].str.contains(name).all()
    np.testing.assert_allclose(predictions["risk"][~flagged], as_clean["risk"][:60][~flagged], atol=1e-6)
