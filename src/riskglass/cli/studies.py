"""Running a study from the command line, and putting its files in a folder."""

from collections.abc import Sequence
from pathlib import Path

from riskglass.cli.closing import model_files, show_summary
from riskglass.cli.console import say, show_findings, showing_progress
from riskglass.data.cohort import Cohort
from riskglass.data.export import write_table
from riskglass.output import OutputFolder
from riskglass.study.patient_level import held_out_table
from riskglass.study.plan import EXTERNAL_KEYS, Plan
from riskglass.study.results import Study
from riskglass.study.summary import to_json

ALWAYS_WRITTEN = ("report.html", "report.docx", "results.json", "plan.toml")


class Destination:
    """Where a study's files go, and which of them are wanted."""

    def __init__(self, path: Path, inputs: Sequence[Path] = (), patient_level: bool = False, export: bool = False):
        self.folder = OutputFolder(path, ALWAYS_WRITTEN, inputs)
        self.patient_level, self.export = patient_level, export

    def write(self, study: Study) -> None:
        from riskglass.report.cases import write_case_review
        from riskglass.report.writing import write_reports

        say("Writing the report")
        with self.folder.replacing() as draft:
            choices = study.plan.to_toml(EXTERNAL_KEYS if study.external else None)
            (draft / "plan.toml").write_text(choices, encoding="utf-8")
            (draft / "results.json").write_text(to_json(study), encoding="utf-8")
            _save_models(study, draft, self.patient_level)
            write_reports(study, draft, ("svg", "pdf", "png") if self.export else (), self.export)
            if self.patient_level:
                write_table(held_out_table(study), draft / "patient-level" / "held-out-predictions.csv")
                write_case_review(study, draft / "patient-level")
        show_summary(study, self.folder, self.patient_level)


def develop(cohort: Cohort, plan: Plan, destination: Destination, n_jobs: int, scheduler: str | None = None) -> None:
    from riskglass.study.run import findings_of_reading, run_study

    show_findings(findings_of_reading(cohort, plan))
    with showing_progress() as progress:
        study = run_study(cohort, plan, progress, n_jobs=n_jobs, scheduler=scheduler)
    show_findings(finding for finding in study.findings if finding not in cohort.findings)
    destination.write(study)


def validate_saved(model_file: Path, table: Path, plan: Plan, destination: Destination) -> None:
    from riskglass.model.file import load_model
    from riskglass.study.external import validate_model

    study = validate_model(load_model(model_file), table, plan)
    show_findings(study.findings)
    destination.write(study)


def _save_models(study: Study, folder: Path, patient_level: bool) -> None:
    for path, model in model_files(study, patient_level).items():
        model.save(folder / path, patient_level=patient_level)
