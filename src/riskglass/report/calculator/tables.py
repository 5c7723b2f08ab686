"""All that the page's script knows of a model."""

from typing import Any

from riskglass.charts.text import class_labels, printable
from riskglass.model.explain.attribution import UNKNOWN_TERM
from riskglass.model.explain.explanation import Explanation
from riskglass.model.intervals import IntervalTable, Z
from riskglass.model.model import Model
from riskglass.model.scorers.rule_scorer import RuleScorer
from riskglass.model.scorers.rules import NO_RULE, Wording
from riskglass.report.bedside.fields import NOT_KNOWN, NOT_MEASURED, NOT_RECORDED
from riskglass.report.bedside.patient import Bedside
from riskglass.report.bedside.reasons import CLOSE_CALL, MOST_REASONS, WITHHELD, WORTH_NAMING
from riskglass.report.calculator import figures
from riskglass.report.calculator.checks import row_warnings, variable_checks
from riskglass.report.calculator.imputing import listed_imputer
from riskglass.report.calculator.terms import listed
from riskglass.report.numbers import threshold_text


def tables(model: Model, placeholders: list[Bedside]) -> dict[str, Any]:
    """`placeholders` are those of `figures.placeholder_patients`."""
    explanation = placeholders[0].explanation
    return {
        "task": model.task,
        "classes": list(map(printable, class_labels(model.schema.outcome))),
        "threshold": model.threshold,
        "variables": variable_checks(model),
        "warnings": row_warnings(model),
        "scorer": listed(model.scorer, model.schema),
        "imputer": None if model.imputer is None else listed_imputer(model.imputer),
        "intervals": _intervals(model.intervals) if isinstance(model.intervals, IntervalTable) else None,
        "typical": model.reference.typical if model.reference and explanation.typical_values else None,
        "titles": _term_titles(model, explanation),
        "words": _words(model),
        "mostReasons": MOST_REASONS,
        "worthNaming": WORTH_NAMING,
        "charts": figures.SETTINGS | {"curves": figures.curves(model)},
        "views": list(map(figures.view, placeholders)),
    }


def _intervals(table: IntervalTable) -> dict[str, Any]:
    return {name: getattr(table, name).tolist() for name in ("knots", "below", "above", "bounds")} | {"z": Z}


def _term_titles(model: Model, explanation: Explanation) -> list[str]:
    if not isinstance(model.scorer, RuleScorer):
        return list(map(printable, explanation.terms))
    words = (Wording.of(model.schema).rule(rule.conditions) for rule in model.scorer.rules)
    return [printable(f"Rule {number}: {rule}") for number, rule in enumerate(words, start=1)]


def _words(model: Model) -> dict[str, str]:
    return {
        "threshold": "" if model.threshold is None else threshold_text(model.threshold),
        "closeCall": CLOSE_CALL,
        "withheld": f"{WITHHELD} can be given for this patient.",
        "noRule": NO_RULE,
        "unknownTerm": UNKNOWN_TERM,
        "notRecorded": NOT_RECORDED,
        "notKnown": NOT_KNOWN,
        "notMeasured": NOT_MEASURED,
    }
