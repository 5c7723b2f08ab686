"""Which variables were selected, what each further one added, and how often the folds agreed."""

from collections.abc import Iterator
from functools import partial

from riskglass.charts.comparison import search_curve
from riskglass.charts.terms import ranked_bars
from riskglass.data.wording import count, join
from riskglass.report.document import Block, Figure, Paragraph, Table
from riskglass.report.numbers import MEASURES, number
from riskglass.report.scope import Scope, in_sentence
from riskglass.study.results import SearchResult
from riskglass.study.selection.result import SelectionResult

MOST_BARS, MOST_ROWS = 20, 100


def selection_blocks(scope: Scope) -> Iterator[Block]:
    """Models that chose alike are shown once."""
    shown: list[SelectionResult] = []
    for name, result in scope.analysis.models.items():
        if (selection := result.selection) is None or any(selection.curve.equals(seen.curve) for seen in shown):
            continue
        shown.append(selection)
        variables = selection.variables
        yield Paragraph(
            f"The final {in_sentence(result.title)} uses {len(selection.chosen):,} of "
            f"{count(len(variables), 'variable')}: {join(variables['title'][variables['chosen']], 20)}. Selection was "
            "repeated within every training set, so the validated figures allow for it."
        )
        if len(selection.curve):
            yield from _sizes(selection, scope.name(f"selection-{name}"))
        yield from _choices(selection, scope.name(f"selected-{name}"))


def _sizes(selection: SelectionResult, name: str) -> Iterator[Block]:
    measure, curve = MEASURES[selection.measure], selection.curve
    sizes = curve.assign(value=curve["n_variables"])
    search = SearchResult("Number of variables", selection.measure, len(selection.chosen), sizes)
    note = (
        "The best combination of each size, give or take its SD across inner folds, with the chosen one ringed. These "
        "scores made the choice, so they flatter it."
    )
    caption = "Performance against the number of variables."
    yield Figure(name, caption, partial(search_curve, search, measure.title), note)
    rows = [
        [
            row.variables,
            str(row.n_variables),
            *(number(x, measure.form) for x in (row.score, row.sd)),
            str(row.times_chosen),
        ]
        for row in curve.itertuples()
    ]
    header = ["Best combination", "Size", measure.title, "SD", "Training sets that chose this size"]
    yield Table(name, caption, header, rows, folded=True, data=curve.copy)


def _choices(selection: SelectionResult, name: str) -> Iterator[Block]:
    variables = selection.variables
    drawn = variables[(variables["share_of_folds"] > 0) | variables["chosen"]][:MOST_BARS]
    kinds = ["In the final model" if chosen else "Left out of it" for chosen in drawn["chosen"]]
    measure = f"Training sets that chose it (% of {selection.n_folds})"
    chart = partial(ranked_bars, drawn["title"].tolist(), 100 * drawn["share_of_folds"].to_numpy(), measure, kinds)
    caption = "How often each variable was chosen."
    yield Figure(name, caption, chart, "Variables that say much the same take turns, so neither is chosen every time.")
    rows = [
        [row.title, number(row.strength, ".2f"), _stage(row.candidate, row.chosen), f"{row.share_of_folds:.0%}"]
        for row in variables[:MOST_ROWS].itertuples()
    ]
    header = ["Variable", "Cramér's V", "In the final model", "Training sets that chose it"]
    note = "The CSV has every variable." if len(variables) > MOST_ROWS else ""
    yield Table(name, caption, header, rows, note, folded=True, data=variables.copy)


def _stage(candidate: bool, chosen: bool) -> str:
    return "chosen" if chosen else "not chosen" if candidate else "filtered out"
