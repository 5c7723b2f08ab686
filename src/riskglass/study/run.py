"""A whole study, from a cohort and a plan."""

from dataclasses import replace

from riskglass.data.cohort import Cohort
from riskglass.findings import Finding
from riskglass.study.analysing import analyse
from riskglass.study.completing import complete_plan
from riskglass.study.designs import lay_out
from riskglass.study.final_model import versions
from riskglass.study.groups import count_rows
from riskglass.study.jobs import count_fits, fit_all
from riskglass.study.other_designs import lay_out_others, run_other
from riskglass.study.plan import Plan
from riskglass.study.questions import list_questions, without_design_columns
from riskglass.study.results import Study
from riskglass.study.review import review
from riskglass.study.table_one import described, table_by_outcome, table_by_split
from riskglass.study.workers import Progress, silent, start_workers


def run_study(
    cohort: Cohort,
    plan: Plan | None = None,
    progress: Progress = silent,
    *,
    n_jobs: int = -1,
    scheduler: str | None = None,
) -> Study:
    """Fit, validate and compare the plan's models. The numbers do not depend on `n_jobs` or `scheduler`.

    Parameters
    ----------
    progress : callable
        Takes a stage, the fits done and the fits in all. An exception that it raises cancels the study.
    n_jobs : int
        How many fits run at once on this computer; -1 is one for each core, up to 8.
    scheduler : str, optional
        The address of a Dask scheduler, whose workers then run the folds and refits.
    """
    cohort = without_design_columns(cohort, plan or Plan())
    plan, findings = complete_plan(plan or Plan(), cohort)
    if "rules" in plan.models:
        from riskglass.study.rule_views import with_rule_views
        from riskglass.study.rule_workshop import with_struck_described

        plan = with_struck_described(plan, cohort)
    questions = list_questions(cohort, plan)
    layouts = [lay_out(question.cohort, plan.validation, plan.seed) for question in questions]
    reruns = [lay_out_others(question.cohort, plan) for question in questions]
    for_table_one = described(cohort, plan.table_one)
    n_fits = sum(count_fits(plan, splits) for _, splits, _ in layouts)
    n_fits += len(plan.models) * sum(len(rerun.splits) for own in reruns for rerun in own)
    analyses = []
    with start_workers(n_jobs, scheduler, n_fits, len(cohort), progress) as workers:
        for question, (design, splits, of_design), others in zip(questions, layouts, reruns, strict=True):
            prefix = f"{question.name}: " if len(questions) > 1 else ""
            fits = fit_all(question.cohort, splits, plan, workers, prefix)
            analysis, of_analysis = analyse(question, design, splits, fits, plan)
            if "rules" in fits:
                analysis, of_rules = with_rule_views(analysis, fits["rules"].jobs.recipe, plan, n_jobs)
                of_analysis += of_rules
            beside = tuple(run_other(rerun, plan, workers, prefix) for rerun in others)
            analyses.append(replace(analysis, other_designs=beside))
            findings += _prefixed(prefix, [*of_design, *of_analysis, *review(analysis)])
        by_outcome = table_by_outcome(for_table_one)
        by_split = table_by_split(described(questions[0].cohort, plan.table_one), plan.validation, layouts[0][1])
    return Study(
        plan=plan,
        cohort=cohort,
        counts=count_rows(cohort),
        analyses=tuple(analyses),
        findings=(*cohort.findings, *findings),
        table_one=by_outcome,
        table_one_by_split=by_split,
        versions=versions(),
    )


def _prefixed(prefix: str, findings: list[Finding]) -> list[Finding]:
    return [replace(finding, message=prefix + finding.message) for finding in findings]
