"""Other designs, such as a paper's own, beside the study's: their figures, and why they differ."""

from collections.abc import Iterator
from functools import partial

from riskglass.charts.comparison import forest_plot
from riskglass.data.wording import join
from riskglass.report.document import Block, Figure, Paragraph, Section, Table
from riskglass.report.numbers import MEASURES, measured
from riskglass.report.scope import Scope
from riskglass.report.sections.prediction_errors import carried_forward, error_blocks
from riskglass.study.caveats import in_words
from riskglass.study.results import CARRIED_FORWARD, Metrics, OtherResult

OWN = "This study"
TITLE = "Other designs beside this study's"


def other_designs(scopes: list[Scope]) -> Iterator[Section]:
    first = scopes[0]
    if not first.analysis.other_designs:
        return
    opening = (
        "The same models were run under other designs, to show how much a figure owes to its design. Only the rows "
        f"marked “{OWN}” describe the models in the rest of this report. No model of another design was saved."
    )
    blocks: list[Block] = [Paragraph(opening)]
    blocks += [
        Paragraph(f"{_described(other)} {other.why}", f"{other.name}.") for other in first.analysis.other_designs
    ]
    blocks += [_table(scopes), *_figures(scopes)]
    for scope in scopes:
        for place, other in enumerate(scope.analysis.other_designs, 1):
            basis = f"{other.name}, not this study's. {_described(other)} {_caveats(scope)}".strip()
            errors = error_blocks(scope, other.errors, f"design-{place}-errors", basis)
            if details := [*carried_forward(scope, other.carried_forward), *errors]:
                title = f"{other.name}: {scope.analysis.title}" if len(scopes) > 1 else other.name
                blocks.append(Section(title, details))
    yield Section(TITLE, blocks)


def in_brief(scope: Scope) -> str:
    """A sentence for the summary, or nothing."""
    figures = [
        f"{measured(other.metrics[scope.primary.name], scope.headline)} under “{other.name}”"
        + (" (optimistic)" if other.design.optimistic else "")
        for other in scope.analysis.other_designs
    ]
    return f"The {MEASURES[scope.headline].title} was {join(figures)}. See “{TITLE}”." if figures else ""


def _described(other: OtherResult) -> str:
    added = f", with {join(other.added)} added to the predictors" if other.added else ""
    return f"From {other.design.label}{added}."


def _caveats(scope: Scope) -> str:
    return " ".join(in_words(scope.caveat_findings))


def _by_design(scope: Scope) -> Iterator[tuple[str, str, dict[str, Metrics]]]:
    """Each design's name and description, and the measures of each model by its title."""
    analysis = scope.analysis
    own = {name: result.validated.metrics for name, result in analysis.models.items()}
    designs = [(OWN, f"From {analysis.design.label}.", own, analysis.carried_forward)]
    designs += [(each.name, _described(each), each.metrics, each.carried_forward) for each in analysis.other_designs]
    for name, described, models, carried in designs:
        measures = models | ({CARRIED_FORWARD: carried.metrics} if carried else {})
        yield name, described, {scope.title_of(model): metrics for model, metrics in measures.items()}


def _table(scopes: list[Scope]) -> Table:
    names = scopes[0].presentation.leading.other_designs
    rows: list[list[str]] = []
    headings = set()
    for scope in scopes:
        for design, described, models in _by_design(scope):
            headings.add(len(rows))
            analysis = f"{scope.analysis.title}. " if len(scopes) > 1 else ""
            rows.append([f"{analysis}{design}. {described}", *[""] * len(names)])
            rows += [[title, *(measured(metrics, name) for name in names)] for title, metrics in models.items()]
    header = ["Design and model", *(MEASURES[name].title for name in names)]
    note = (
        f"With 95% confidence intervals, which allow for chance and not for a flaw in a design. {_caveats(scopes[0])}"
    )
    return Table("designs", "Performance under each design.", header, rows, note, headings=frozenset(headings))


def _figures(scopes: list[Scope]) -> Iterator[Figure]:
    """The first model alone, with a colour for each design."""
    first, measure = scopes[0], scopes[0].headline
    rows = []
    for scope in scopes:
        found = {design: models[scope.primary.title] for design, _, models in _by_design(scope)}
        estimates = {design: metrics[measure] for design, metrics in found.items() if measure in metrics}
        if len(scopes) > 1:
            rows.append((scope.analysis.title, estimates))
        else:
            rows += [(design, {first.primary.title: value}) for design, value in estimates.items()]
    if any(estimates for _, estimates in rows):
        title = MEASURES[measure].title
        notes = [f"{design}: {described[0].lower()}{described[1:]}" for design, described, _ in _by_design(first)]
        caption = f"{title} of the {first.model} under each design."
        yield Figure("designs", caption, partial(forest_plot, rows, title), " ".join([*notes, _caveats(first)]))
