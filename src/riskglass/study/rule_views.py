"""What a study adds for a rule set: held-out precisions, the curve by size, and the effect of the steering."""

from dataclasses import replace

from riskglass.findings import Finding
from riskglass.model.rule_scorer import RuleScorer, rules_of
from riskglass.study.fitting import Recipe
from riskglass.study.plan import Plan
from riskglass.study.results import Analysis, RuleViews
from riskglass.study.rule_workshop import RULES, SIZES, STEERING, RuleWorkshop, explored

_STRUCK = (
    "Rules were struck from a set that had seen every patient. A struck rule has no twin in the folds, where its "
    "closest counterpart was struck in its place, so the rule set's figures are exploratory. Confirm them on new "
    "patients."
)


def with_rule_views(analysis: Analysis, recipe: Recipe, plan: Plan, n_jobs: int) -> tuple[Analysis, list[Finding]]:
    result, design = analysis.models[RULES], analysis.design
    settings = recipe.settings | ({result.search.setting: result.search.chosen} if result.search else {})
    findings = [Finding("struck-rules", "warning", _STRUCK)] if settings.get("struck") else []
    model, views = result.model, None
    if findings:
        model = replace(model, provenance=model.provenance.model_copy(update={"design": explored(design).label}))
    alone = Plan(
        seed=plan.seed,
        thresholds=plan.thresholds,
        prevalence=plan.prevalence,
        validation=plan.validation,
        settings={RULES: settings | dict.fromkeys(STEERING, ())},
    )
    workshop = RuleWorkshop(analysis.cohort, alone, n_jobs=n_jobs)
    steered = any(settings.get(name) for name in STEERING)
    after = workshop.steer(**settings) if steered else workshop.after
    own = rules_of(after.model)
    # A plan that selects variables in the folds gives other rules than the workshop does.
    if isinstance(model.scorer, RuleScorer) and _conditions(model.scorer) == _conditions(own):
        model = replace(model, scorer=replace(model.scorer, held_out=own.held_out))
        views = RuleViews(
            design=workshop.design.label,
            n_forest_rules=workshop.n_forest_rules,
            forest_auc=workshop.forest_auc(),
            curve=workshop.curve(tuple(sorted({*SIZES, max(len(own.rules), 1)}))),
            coverage=after.coverage,
            steering=(workshop.before.model, after.model) if steered else None,
        )
    models = analysis.models | {RULES: replace(result, model=model, rules=views)}
    return replace(analysis, models=models), findings


def _conditions(scorer: RuleScorer) -> list[tuple]:
    return [rule.conditions for rule in scorer.rules]
