"""The calculator as one HTML file: the model as tables, a script that looks them up, and Vega to draw the charts."""

import base64
import hashlib
import zlib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import vl_convert
from markupsafe import Markup
from pydantic_core import to_json

from riskglass.charts.text import class_labels, printable
from riskglass.errors import RiskglassError
from riskglass.model.explanation import Explanation
from riskglass.model.model import SIMULATED, Model
from riskglass.model.rule_scorer import RuleScorer
from riskglass.model.rules import NO_RULE, Wording
from riskglass.output import whole_file
from riskglass.report import about
from riskglass.report.bedside import Bedside
from riskglass.report.calculator import figures
from riskglass.report.calculator.checks import checks
from riskglass.report.calculator.scope import refusal
from riskglass.report.calculator.terms import listed
from riskglass.report.document import NOTICE
from riskglass.report.fields import NOT_RECORDED, OUTSIDE, form_fields
from riskglass.report.html import templates
from riskglass.report.numbers import threshold_text
from riskglass.report.reasons import CLOSE_CALL, MOST_REASONS, WORTH_NAMING
from riskglass.study.arguments import expect

_SCRIPTS = ("scoring", "wording", "form", "charts", "page")


def has_calculator(model: Model) -> bool:
    return not refusal(model)


def write_calculator(model: Model, path: str | Path) -> None:
    """Write the offline calculator of an additive model or a rule set. It holds no patient's row."""
    if Path(path).suffix.lower() not in (".html", ".htm"):
        raise RiskglassError(f"Cannot write a calculator as {Path(path).name!r}. End the name in .html.")
    page = calculator_html(model)
    with whole_file(path) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")


def calculator_html(model: Model, name: str = "") -> str:
    expect(model, Model)
    if reason := refusal(model):
        raise RiskglassError(reason)
    model = model.shareable()
    blanks, style = figures.blank_patients(model), templates().get_template("calculator/calculator.css").render()
    template = templates().get_template("calculator/calculator.html")
    return template.render(
        model=model,
        title=about.model_title(model, name),
        about=about,
        notice=NOTICE,
        not_recorded=NOT_RECORDED,
        fields=form_fields(model.schema),
        classes=class_labels(model.schema.outcome),
        scale=blanks[0].explanation.scale,
        tables=Markup(_packed(_lines(model, blanks))),
        style=Markup(style),
        scripts=list(map(Markup, page_scripts())),
        policy=_policy(style),
    )


def _lines(model: Model, blanks: list[Bedside]) -> Iterator[dict[str, Any]]:
    """What the script knows of the model, then the scorer, then each refit."""
    yield {
        "task": model.task,
        "classes": list(map(printable, class_labels(model.schema.outcome))),
        "threshold": model.threshold,
        "thresholdText": None if model.threshold is None else threshold_text(model.threshold),
        "simulated": SIMULATED.text if model.provenance.simulated else "",
        "variables": [checks(model, variable) for variable in model.schema.variables],
        "titles": _term_titles(model, blanks[0].explanation),
        "noRule": NO_RULE * isinstance(model.scorer, RuleScorer),
        "notRecorded": NOT_RECORDED,
        "outside": OUTSIDE,
        "closeCall": CLOSE_CALL,
        "mostReasons": MOST_REASONS,
        "worthNaming": WORTH_NAMING,
        "charts": figures.SETTINGS | {"curves": figures.curves(model)},
        "views": list(map(figures.view, blanks)),
    }
    yield listed(model.scorer, model.schema)


def _term_titles(model: Model, explanation: Explanation) -> list[str]:
    if not isinstance(model.scorer, RuleScorer):
        return list(map(printable, explanation.terms))
    words = (Wording.of(model.schema).rule(rule.conditions) for rule in model.scorer.rules)
    return [printable(f"Rule {number}: {rule}") for number, rule in enumerate(words, start=1)]


def _packed(lines: Iterator[dict[str, Any]]) -> str:
    """Lines of JSON, deflated, in base64. So no name can end the element, and only one refit is in memory as lists."""
    packer = zlib.compressobj(level=4)
    parts = [packer.compress(to_json(line) + b"\n") for line in lines]
    return base64.b64encode(b"".join([*parts, packer.flush()])).decode()


@cache
def page_scripts() -> tuple[str, str]:
    """Vega with its libraries, whose notices are in licences.txt, and our own script. Bundling takes a second."""
    folder = files("riskglass.report") / "templates" / "calculator"
    own = "\n".join((folder / f"{name}.js").read_text(encoding="utf-8") for name in _SCRIPTS)
    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed;"), own


def _policy(style: str) -> str:
    """Only this very style and these scripts may run, and nothing may be fetched or sent."""
    scripts = " ".join(map(_digest, page_scripts()))
    allowed = f"script-src {scripts}; style-src {_digest(style)}; img-src data:"
    return f"default-src 'none'; {allowed}; form-action 'none'; base-uri 'none'"


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
