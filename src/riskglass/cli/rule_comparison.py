"""What `riskglass compare-rules` does."""

from pathlib import Path

from riskglass.cli.console import say, show_findings, showing_progress
from riskglass.data.reading import read_cohort
from riskglass.errors import RiskglassError
from riskglass.model.storage.file import load_model
from riskglass.output import refuse_to_replace
from riskglass.study.planning.plan import Plan
from riskglass.study.rules.comparison import RuleComparison, compare_rule_sets, rule_sets_by


def write_rule_comparison(files: list[Path], out: Path, names: list[str], by: str | None, plan: Plan) -> None:
    if out.suffix.lower() not in (".html", ".htm", ".docx"):
        raise RiskglassError(f"Cannot write {out.name!r}. End the name after --out with .html or .docx.")
    refuse_to_replace([out], files)
    comparison = _of_models(files, names, plan) if by is None else _of_groups(files, names, by, plan)
    from riskglass.report.writers.files import write_report

    write_report(comparison, out)
    say(f"Wrote the comparison of {len(comparison.models)} rule sets to {out}.")


def _of_models(files: list[Path], names: list[str], plan: Plan) -> RuleComparison:
    if len(files) < 2 or plan != Plan():
        raise RiskglassError("Give two or more model files alone, or one table with --outcome COL and --by COL.")
    names = names or [file.resolve().parent.name if file.stem == "model" else file.stem for file in files]
    if not len(set(names)) == len(names) == len(files):
        raise RiskglassError(f"Give each of the {len(files)} models a name of its own, with --name.")
    return compare_rule_sets(dict(zip(names, map(load_model, files), strict=True)))


def _of_groups(files: list[Path], names: list[str], by: str, plan: Plan) -> RuleComparison:
    if len(files) > 1 or names or plan.data.outcome is None:
        raise RiskglassError("With --by, give one table and --outcome COL. The groups have their own names.")
    settings = plan.read_settings
    cohort = read_cohort(files[0], settings=settings.updated(set_aside=(*settings.set_aside, by)))
    show_findings(cohort.findings)
    with showing_progress() as progress:
        comparison = rule_sets_by(cohort, by, plan, progress)
    show_findings(finding for finding in comparison.findings if finding not in cohort.findings)
    return comparison
