import json

import pytest
from typer.testing import CliRunner

from riskglass import RiskglassError
from riskglass.cli.app import app
from riskglass.cli.examples import example_cohort, plan_file
from riskglass.study.planning.analyses import list_analyses
from riskglass.study.planning.completion import complete_plan
from riskglass.study.planning.plan import Plan
from riskglass.study.run import run_study
from riskglass.study.table_one import described

FILES = {
    "glaucoma": "glaucoma_kim2017/ds_whole.csv",
    "rules": "parkinsons_voice/parkinsons.data",
    "updrs": "parkinsons_telemonitoring/parkinsons_updrs.data",
}


def example(*arguments):
    return CliRunner().invoke(app, ["example", *map(str, arguments)], catch_exceptions=False)


def loaded(name, data=None):
    plan = Plan.load(plan_file(name))
    return example_cohort(name, plan, data), plan


@pytest.mark.parametrize("name", ["ppmi", "putamen", *FILES])
def test_the_plan_that_is_shown_can_be_copied_and_has_the_sources_design(name):
    assert Plan.from_toml(example(name, "--show-plan").stdout).other_designs[0].name == "Source's design"


@pytest.mark.parametrize("name", FILES)
def test_an_example_without_its_file_says_where_to_get_it(name, tmp_path):
    with pytest.raises(RiskglassError, match=f"--data.*{FILES[name].split('/')[1]}.*https://doi.org"):
        example(name, "--out", tmp_path / "out")
    assert not list(tmp_path.iterdir())


def test_an_unknown_example_lists_the_known_ones():
    with pytest.raises(RiskglassError, match="glaucoma, ppmi, putamen, rotterdam, rules, updrs"):
        example("ppmi.toml")


def test_a_run_on_the_simulated_cohort_says_so(tmp_path):
    result = example("putamen", "--out", tmp_path, "--quick", "--jobs", 1)
    results = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))
    assert results["analyses"][0]["variables"] == ["PUTAMEN_R"]
    assert "simulated-data" in [finding["code"] for finding in results["findings"]]
    assert "simulated" in result.output
    assert "178 predictors" not in result.output + json.dumps(results)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<title>Simulated data: " in page
    assert "Simulated data. Characteristics of the participants" in page


def test_the_ppmi_plan_asks_the_papers_six_questions():
    cohort, plan = loaded("ppmi")
    sizes = [question.cohort.matrix.shape for question in list_analyses(cohort, complete_plan(plan, cohort)[0])]
    assert sizes == [(rows, variables) for rows in (564, 226, 454) for variables in (178, 174)]
    assert len(described(cohort, plan.table_one).names) == 15


@pytest.mark.parametrize(("name", "rows", "patients"), [("glaucoma", 499, 160), ("rules", 195, 32)])
def test_a_plan_fits_its_public_file(shared, name, rows, patients):
    cohort, plan = loaded(name, shared / "data" / FILES[name])
    assert (len(cohort), cohort.n_patients) == (rows, patients)
    assert complete_plan(plan, cohort)[0].models[-1] == "regression"


def test_the_rotterdam_plan_uses_only_what_gbsg_records(shared):
    cohort, _ = loaded("rotterdam", shared / "data/followup/rotterdam.csv")
    assert (len(cohort), cohort.outcome["status"].sum(), cohort.schema.outcome.horizons[0]) == (2982, 1713, 1826)
    assert set(cohort.names) < set((shared / "data/followup/gbsg.csv").read_text().splitlines()[0].split(","))


def test_updrs_gives_the_sources_figure_and_what_is_left_of_it(shared):
    cohort, plan = loaded("updrs", shared / "data" / FILES["updrs"])
    (analysis,) = run_study(cohort, plan.quick().changed(models=["least-squares"]), n_jobs=1).analyses
    source, by_row, _ = (other.metrics["least-squares"]["r2"].estimate for other in analysis.other_designs)
    assert source == pytest.approx(0.907, abs=0.01)
    assert by_row == pytest.approx(0.17, abs=0.03)  # one split here, where the example takes 20
    assert analysis.primary.validated.metrics["r2"].estimate < 0
