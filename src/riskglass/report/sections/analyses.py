"""Several analyses side by side."""

from functools import partial

from riskglass.charts.comparison import forest_plot
from riskglass.data.wording import join
from riskglass.report.document import Block, Bullets, Figure, Paragraph, Table
from riskglass.report.numbers import ABSENT, MEASURES, measured, number
from riskglass.report.scope import Scope
from riskglass.report.sections.summary import comparison_verdicts, headline, other_warnings, study_limitations
from riskglass.study.caveats import in_words


def overview(scopes: list[Scope]) -> list[Block]:
    first, measure = scopes[0], scopes[0].headline
    title = MEASURES[measure].title
    rows = [
        (
            scope.analysis.title,
            {name: own.metrics[measure] for name, own in scope.curves.items() if measure in own.metrics},
        )
        for scope in scopes
    ]
    found = [estimates[first.primary.title].estimate or 0 for _, estimates in rows if first.primary.title in estimates]
    verdict = f"The {title} cannot be estimated in any of the {len(scopes)} analyses."
    blocks: list[Block] = []
    if found:
        verdict = (
            f"Across {len(scopes)} analyses, the validated {title} of the {first.model} ran from "
            f"{number(min(found), '.3f')} to {number(max(found), '.3f')}."
        )
        chart = partial(forest_plot, rows, title)
        blocks.append(Figure("analyses", f"{title} of every analysis and model.", chart, _note(scopes)))
    points = [Paragraph(_in_brief(scope), f"{scope.analysis.title}.") for scope in scopes]
    points.append(Paragraph(" ".join([*shared_limitations(scopes), *other_warnings(first.study)]), "What to distrust."))
    return [Paragraph(verdict, tone="verdict"), *first.caveats, *blocks, Bullets(points)]


def shared_limitations(scopes: list[Scope]) -> list[str]:
    sentences = [*study_limitations(scopes[0]), "The best of several analyses looks better than it is."]
    if small := [scope.analysis.title for scope in scopes if (size := scope.analysis.sample_size) and not size.enough]:
        sentences += [f"{len(small)} of the {len(scopes)} analyses have fewer patients than their parameters call for."]
    return sentences


def _in_brief(scope: Scope) -> str:
    against = [
        f"{lead[:-1]}, {text.split('. ')[0].replace('It ', 'it ')}."
        for lead, text in comparison_verdicts(scope).items()
    ]
    return " ".join([headline(scope), *against])


def _note(scopes: list[Scope]) -> str:
    designs = join(dict.fromkeys(scope.analysis.design.label for scope in scopes))
    return " ".join([f"With 95% confidence intervals, from {designs}.", *in_words(scopes[0].caveat_findings)])


def comparison_table(scopes: list[Scope]) -> Table:
    names = scopes[0].presentation.leading.analyses
    titles = [MEASURES[name].title for name in names]
    header = ["Analysis and model", *titles, f"{titles[0]} across folds"]
    rows: list[list[str]] = []
    headings = set()
    for scope in scopes:
        headings.add(len(rows))
        event = f" (event: {scope.presentation.predicts})" if scope.outcome.event is not None else ""
        rows.append([scope.analysis.title + event, *[""] * (len(header) - 1)])
        for result in scope.analysis.models.values():
            spread = result.across_folds.get(names[0])
            folds = f"{number(spread.mean, '.3f')} (SD {spread.sd:.3f})" if spread else ABSENT
            rows.append([result.title, *(measured(result.validated.metrics, name) for name in names), folds])
    caption = "Validated performance of every analysis and model."
    data = scopes[0].study.comparison_table
    return Table("comparison", caption, header, rows, _note(scopes), headings=frozenset(headings), data=data)
