"""The sections on a model that is not a sum of terms, and the one on interactions, which every model has."""

from collections.abc import Iterator, Sequence
from functools import partial

import pandas as pd

from riskglass.charts.terms import ranked_bars
from riskglass.charts.text import titles
from riskglass.charts.views import contributions_by_value, dependence_maps, interaction_tables, partial_dependences
from riskglass.data.wording import join
from riskglass.report.document import Block, Figure, Paragraph, Section, Table
from riskglass.report.numbers import ABSENT, form_for, number
from riskglass.report.scope import Scope
from riskglass.study.evaluation.interactions import MOST_ROWS, N_SHUFFLES, held_out_interactions
from riskglass.study.inspection import N_AVERAGED, N_CROSSED, ModelViews

MOST_BARS, MOST_CURVES, MOST_CROSSED, MOST_MAPS = 20, 6, 5, 2


def view_sections(scope: Scope, views: ModelViews) -> Iterator[Section]:
    yield Section("What matters most", list(_importance(scope, views)))
    yield Section("Each variable's effect", list(_effects(scope, views)), ["12b"])


def _importance(scope: Scope, views: ModelViews) -> Iterator[Block]:
    frame, attribution = views.importance(), views.attribution
    yield Paragraph(
        f"The final {scope.model} is not a sum of terms, so each prediction is shared among the variables by "
        f"{attribution.method}. It leans most on {join(frame['term'][:3])}. This describes the model, not causes: "
        "variables that move together share their importance."
    )
    shown, measure = frame[:MOST_BARS], f"Mean absolute contribution ({_scale(scope, views)})"
    note = f"A bar is the size of a variable's contribution, averaged over {len(views.rows)} rows."
    if len(frame) > MOST_BARS:
        note += f" The {MOST_BARS} largest of {len(frame):,} are drawn."
    chart = partial(ranked_bars, shown["term"].tolist(), shown["importance"].to_numpy(), measure)
    name, rows = scope.name("importance"), [[term, number(size)] for term, size in frame[:100].itertuples(index=False)]
    yield Figure(name, "Importance of the variables.", chart, note)
    yield Table(name, "Importance, in figures.", ["Variable", measure], rows, folded=True, data=views.importance)


def _scale(scope: Scope, views: ModelViews) -> str:
    return "risk" if views.attribution.in_risk else scope.presentation.score_scale


def _effects(scope: Scope, views: ModelViews) -> Iterator[Block]:
    shown = views.ranked[:MOST_CURVES]
    text = (
        "A variable's contribution can differ between patients who share its value, as it depends on their other "
        "values too. Partial dependence gives every patient the same value, and averages the predictions; where "
        "variables move together, some of those patients could not exist."
    )
    if len(shown) < len(views.ranked):
        text += f" The {MOST_CURVES} most important of {len(views.ranked):,} variables are drawn."
    yield Paragraph(text)
    yield Figure(
        scope.name("contribution-by-value"),
        "Contribution against value.",
        partial(contributions_by_value, views, shown, _scale(scope, views)),
        "A point is the mean of five patients or more, and its bar spans their middle half. A long bar points to an "
        "interaction.",
    )
    note = f"Averaged over {min(len(views.rows), N_AVERAGED)} rows."
    chart = partial(partial_dependences, views, shown, scope.presentation.quantity)
    yield Figure(scope.name("partial-dependence"), "Partial dependence.", chart, note)


def interaction_sections(scope: Scope, views: ModelViews, ranked: Sequence[str], maps: bool) -> Iterator[Section]:
    """`ranked` has the variables' names, from the most important. `maps` adds partial dependence on two of them."""
    names = list(ranked[:MOST_CROSSED])
    if len(names) < 2:
        return
    title_of = dict(zip(views.cohort.names, titles(views.cohort.schema.variables), strict=True))
    shuffled = held_out_interactions(scope.analysis.cohort, scope.primary, names, scope.study.plan.seed)
    frame = views.friedman_h(names).merge(shuffled, on=["a", "b"])
    measure, form, _ = scope.presentation.lost_by_shuffling
    form = form or form_for(frame["interaction"].abs().max())
    tables = {
        "Friedman's H²": (frame.assign(x=frame["h_squared"]), ".2f"),
        f"By held-out {measure}": (frame.assign(x=frame["interaction"]), form),
    }
    blocks: list[Block] = [
        Paragraph(
            "Friedman's H² is the share of two variables' joint effect that their separate effects do not explain. "
            f"The second table shuffles each variable, then both, and measures the {measure} that is lost (Oh 2019). "
            f"A positive cell is read as synergy, but {measure} does not add up, so it gives cells above and below "
            "zero even to a model with no interaction. Trust a pair only where H² agrees."
        ),
        Figure(
            scope.name("interactions"),
            f"Interactions among the {len(names)} leading variables.",
            partial(interaction_tables, names, [title_of[name] for name in names], tables),
            f"Grey cells are one variable's H² with all the others, and the {measure} lost by shuffling it alone. "
            f"H² is of the final model's scores, over up to {N_CROSSED} rows. The {N_SHUFFLES} shuffles are of up to "
            f"{MOST_ROWS} held-out rows.",
        ),
        _interaction_table(scope.name("interactions"), frame, title_of, measure, form),
    ]
    strongest = frame[(frame["a"] != frame["b"]) & (frame["size"] > 0)].nlargest(MOST_MAPS, "size")
    if maps and len(strongest):
        chart = partial(dependence_maps, views, list(zip(strongest["a"], strongest["b"], strict=True)))
        note = "The mean prediction with every patient given both values. A corner may hold no real patient."
        blocks.append(Figure(scope.name("dependence-maps"), "Partial dependence on the strongest pairs.", chart, note))
    yield Section("Interactions", blocks)


def _interaction_table(name: str, frame: pd.DataFrame, title_of: dict[str, str], measure: str, form: str) -> Table:
    rows = [
        [title_of[a], ABSENT if a == b else title_of[b], number(h, ".3f"), number(size), *(number(x, form) for x in by)]
        for a, b, h, size, *by in frame.itertuples(index=False)
    ]
    header = ["Variable", "With", "H²", "Size", f"By {measure}", "SD over shuffles"]
    note = "H² can be large for weak variables. Size is the interaction's root mean square, on the scale of the scores."
    return Table(name, "Interactions, in figures.", header, rows, note, 2, folded=True, data=frame.copy)
