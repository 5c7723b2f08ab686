"""Quick makers of studies, runs and models. Every patient here is simulated."""

from functools import cache

import numpy as np
import pandas as pd
from django.core.files.base import ContentFile

from riskglass.report.study_files import model_files
from riskglass.study.planning.plan import Plan
from riskglass.study.results_json import to_json
from riskglass.study.run import run_study
from riskglass.web.studies.models import Run, SavedModel
from riskglass.web.studies.uploads import new_study
from riskglass.web.studies.work import Result, saved_models, write_summary

_fitted = {}


@cache
def _simulated(rows, seed):
    rng = np.random.default_rng(seed)
    age, crp = rng.normal(62, 10, rows).round(), rng.lognormal(1.5, 0.6, rows).round(1)
    smoker = rng.random(rows) < 0.35
    log_odds = 0.11 * (age - 62) + 1.6 * (np.log(crp) - 1.5) + smoker - 0.7
    return pd.DataFrame(
        {
            "patient_id": [f"SIM{number:04}" for number in range(rows)],
            "age": age,
            "crp [mg/L]": np.where(rng.random(rows) < 0.08, np.nan, crp),
            "sex": rng.choice(["female", "male"], rows),
            "smoker": np.where(smoker, "yes", "no"),
            "relapse": np.where(rng.logistic(size=rows) < log_odds, "yes", "no"),
        }
    )


def simulated_table(rows=200, seed=0):
    return _simulated(rows, seed).copy()


def small_plan(models=("regression",), refits=0, **choices):
    validation = {"folds": 2, "repeats": 1, "refits": refits}
    return Plan(**{"models": models, "data": {"outcome": "relapse"}, "validation": validation} | choices)


def make_study(owner, name="Simulated relapse", table=None, plan=None):
    text = (simulated_table() if table is None else table).to_csv(index=False)
    return new_study(owner, name, ContentFile(text.encode(), "simulated.csv"), plan or small_plan())


def make_run(study, plan=None):
    """A finished run with its saved models, plan.toml and results.json, but no report. Each fit is done once."""
    plan = plan or study.load_plan()
    run = Run.objects.create(
        study=study, plan=plan.to_toml(), table=study.table, file_name=study.file_name, state=Run.State.FINISHED
    )
    key = (run.source.table.read_bytes(), run.plan)
    if key not in _fitted:
        _fitted[key] = run_study(run.cohort(), plan, n_jobs=1)
    fitted = _fitted[key]
    for path, model in model_files(fitted, patient_level=False).items():
        model.save(run.folder / path)
    fitted.plan.save(run.folder / "plan.toml")
    (run.folder / "results.json").write_text(to_json(fitted), encoding="utf-8")
    write_summary(run, Result("", [], fitted.findings), run.folder)
    SavedModel.objects.bulk_create(saved_models(run, fitted, run.folder))
    return run


def make_model(owner, method="regression", refits=0, **choices):
    """The saved model of a new study."""
    return make_run(make_study(owner, plan=small_plan((method,), refits, **choices))).saved_models.get(method=method)
