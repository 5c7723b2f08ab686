"""Charts of an additive model: how much each term matters, its shape, and the terms of one prediction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import altair as alt
import numpy as np

from riskglass.charts import theme
from riskglass.charts.axes import VariableAxis, variable_axis
from riskglass.charts.binning import histogram, n_distinct
from riskglass.charts.parts import (
    THIRD,
    Chart,
    chart_of,
    colours,
    grid,
    padded,
    panel,
    plot,
    records,
    row_labels,
    x_axis,
    y_axis,
)
from riskglass.charts.text import distinct, shortened, term_titles
from riskglass.data.cohort import Cohort
from riskglass.data.schema import FEWEST_PATIENTS, Outcome
from riskglass.data.wording import count
from riskglass.model.explanation import Explanation
from riskglass.model.intervals import shape_band
from riskglass.model.scorer import AdditiveScorer
from riskglass.model.tables import TableScorer

SHAPE_HEIGHT, HISTOGRAM_HEIGHT = 135, 24
MOST_STEPS, MOST_CELLS = 90, 16


@dataclass(frozen=True, eq=False)
class Terms:
    """An additive model beside the cohort whose distribution it is drawn over."""

    scorer: AdditiveScorer
    refits: Sequence[AdditiveScorer]
    cohort: Cohort

    @cached_property
    def titles(self) -> list[str]:
        return term_titles(self.cohort.schema.variables, self.scorer.terms)

    @cached_property
    def importances(self) -> np.ndarray:
        return self.scorer.importances(self.cohort.matrix)

    def ranked(self, n_variables: int | None = None) -> list[int]:
        """Terms from the most important, or only the main effects (1) or the pairs (2)."""
        order = np.argsort(-self.importances, kind="stable").tolist()
        return [term for term in order if n_variables in (None, len(self.scorer.terms[term]))]

    @property
    def outputs(self) -> list[str]:
        outcome = self.cohort.schema.outcome
        return distinct(outcome.levels) if outcome.task == "multiclass" else ["contribution"]

    def axis(self, variable: int) -> VariableAxis:
        cohort = self.cohort
        return variable_axis(cohort.schema.variables[variable], cohort.matrix[:, variable], cohort.patients)


def score_scale(outcome: Outcome) -> str:
    """What contributions are measured in."""
    return {"binary": "log-odds", "multiclass": "class score"}.get(outcome.task) or outcome.unit or "outcome units"


def importance_bars(terms: Terms, shown: Sequence[int]) -> Chart:
    labels = distinct([terms.titles[term] for term in shown], 46)
    sizes = terms.importances[list(shown)]
    kinds = ["One variable" if len(terms.scorer.terms[term]) == 1 else "Pair of variables" for term in shown]
    title = f"Mean absolute contribution ({score_scale(terms.cohort.schema.outcome)})"
    base = plot(label=labels, x=sizes, series=kinds, text=[f"{size:.3g}" for size in sizes]).encode(
        x=x_axis(title, (0, 1.12 * max(sizes, default=0) or 1)), y=row_labels(labels)
    )
    bars = base.mark_bar(height=12).encode(color=colours(sorted({"One variable", *kinds})))
    numbers = base.mark_text(align="left", dx=4, color=theme.MUTED).encode(text="text:N")
    return panel([bars, numbers], 420, 19 * len(labels))


def shapes(terms: Terms, shown: Sequence[int]) -> Chart:
    """Main effects on one vertical scale, each with its band and over its variable's distribution."""
    axes = [terms.axis(terms.scorer.terms[term][0]) for term in shown]
    effects = [_effects(terms, term, axis) for term, axis in zip(shown, axes, strict=True)]
    heights = [row[key] for parts in effects for rows in parts for row in rows for key in ("y", "low", "high")]
    domain = padded([0, *heights])
    title = f"Contribution ({score_scale(terms.cohort.schema.outcome)})"
    panels = [
        _shape(terms, term, axis, *parts, y_axis(None if place % 3 else title, domain, domain=False, ticks=False))
        for place, (term, axis, parts) in enumerate(zip(shown, axes, effects, strict=True))
    ]
    return grid(panels, columns=3)


def _effects(terms: Terms, term: int, axis: VariableAxis) -> tuple[list[dict], list[dict]]:
    """Rows for a number's curve, and for the points of its levels and of a missing value."""
    curve = _cell_edges(terms.scorer, term, 0, axis, MOST_STEPS) if axis.codes is None else np.empty(0)
    codes = np.empty(0) if axis.codes is None else axis.codes
    values = np.concatenate([curve, codes, [np.nan] * bool(axis.missing)])
    places = np.concatenate([curve, np.arange(len(codes)), [np.mean(axis.missing)] if axis.missing else []])
    scores = low = high = terms.scorer.term_scores(term, values[:, None])
    if len(terms.refits) > 1:
        low, high = shape_band(terms.scorer, terms.refits, terms.scorer.terms[term][0], values)
    # The classes' points stand side by side.
    spread = 0.6 * (axis.missing[1] - axis.missing[0] if axis.missing else 1)
    offsets = spread * ((np.arange(len(terms.outputs)) + 0.5) / len(terms.outputs) - 0.5)
    lines, points = [], []
    for output, name in enumerate(terms.outputs):
        x = places + offsets[output] * (np.arange(len(places)) >= len(curve))
        rows = records(x=x, y=scores[:, output], low=low[:, output], high=high[:, output], series=name)
        lines += rows[: len(curve)]
        points += rows[len(curve) :]
    return lines, points


def _cell_edges(scorer: AdditiveScorer, term: int, side: int, axis: VariableAxis, most: int) -> np.ndarray:
    """Where a table's value changes along the axis, or an even grid if it is a curve or has too many steps."""
    low, high = axis.edges[[0, -1]]
    if isinstance(scorer, TableScorer):
        cuts, table = scorer.cuts(term, side), np.moveaxis(scorer.grid(term), side, 0)[1:]
        changes = np.diff(table, axis=0).any(axis=tuple(range(1, table.ndim)))
        inner = cuts[changes & (cuts > low) & (cuts < high)]
        if len(inner) < most:
            return np.concatenate([[low], inner, [high]])
    return np.linspace(low, high, most + 1)


def _shape(terms: Terms, term: int, axis: VariableAxis, lines: list[dict], points: list[dict], y: alt.Y) -> Chart:
    y["scale"]["range"] = [SHAPE_HEIGHT - HISTOGRAM_HEIGHT - 3, 0]
    variable = terms.scorer.terms[term][0]
    values, patients = terms.cohort.matrix[:, variable], terms.cohort.patients
    colour = colours(terms.outputs)
    layers = [
        _distribution(axis, values, patients).encode(x=x_axis(None, axis.domain, **axis.labels(THIRD)), x2="x2:Q"),
        plot(y=0).mark_rule(color=theme.GREY).encode(y=y),
    ]
    band = {"x": "x:Q", "y": "low:Q", "y2": "high:Q", "color": colour}
    if lines:
        steps = "step-after" if isinstance(terms.scorer, TableScorer) else "linear"
        if len(terms.refits) > 1:
            opacity = 0.18 if len(terms.outputs) < 3 else 0.1
            layers.append(chart_of(lines).mark_area(opacity=opacity, interpolate=steps).encode(**band))
        layers.append(
            chart_of(lines).mark_line(interpolate=steps, strokeWidth=1.7).encode(x="x:Q", y="y:Q", color=colour)
        )
    if points:
        layers.append(chart_of(points).mark_rule(strokeWidth=2, opacity=0.45).encode(**band))
        layers.append(
            chart_of(points).mark_point(size=45 / len(terms.outputs) ** 0.6).encode(x="x:Q", y="y:Q", color=colour)
        )
    notes = []
    if axis.missing:
        notes.append(f"missing in {count(int(np.isnan(values).sum()), 'row')}")
    if axis.codes is not None and len(axis.codes) < (n_levels := len(terms.cohort.schema.variables[variable].levels)):
        notes.append(f"{len(axis.codes)} of {n_levels} levels")
    return panel(layers, THIRD, SHAPE_HEIGHT, terms.titles[term], "; ".join(notes))


def _distribution(axis: VariableAxis, values: np.ndarray, patients: np.ndarray) -> alt.Chart:
    """Grey bars along the foot of a shape."""
    if axis.codes is None:
        low, high, size = histogram(values, patients, axis.edges).to_numpy().T
    else:
        groups = [values == code for code in axis.codes] + [np.isnan(values)] * bool(axis.missing)
        size = np.array([rows.sum() * (n_distinct(patients[rows]) >= FEWEST_PATIENTS) for rows in groups])
        low, high = np.arange(len(size)) - 0.35, np.arange(len(size)) + 0.35
    top = SHAPE_HEIGHT - HISTOGRAM_HEIGHT * size / (size.max(initial=0) or 1)
    bars = plot(x=low, x2=high, top=top)
    return bars.mark_rect(color=theme.RULE, stroke="white", strokeWidth=0.5, y={"expr": "datum.top"}, y2=SHAPE_HEIGHT)


def pair_heatmaps(terms: Terms, shown: Sequence[int]) -> Chart:
    """What each pair adds to its two main effects. Of several classes, the one that the pair moves most is drawn."""
    return grid([_heatmap(terms, term) for term in shown], columns=2).resolve_scale(color="independent")


def _heatmap(terms: Terms, term: int) -> Chart:
    variables = terms.scorer.terms[term]
    axes = [terms.axis(variable) for variable in variables]
    across, down = (_cells(terms.scorer, term, side, axis) for side, axis in enumerate(axes))
    x, y = np.repeat(across, len(down), axis=0), np.tile(down, (len(across), 1))
    scores = terms.scorer.term_scores(term, np.column_stack([x[:, 2], y[:, 2]]))
    output = int(np.abs(scores).mean(axis=0).argmax())
    limit = float(np.abs(scores[:, output]).max()) or 1.0
    colour = alt.Color(
        "score:Q",
        scale={"domain": [-limit, 0, limit], "range": list(theme.LOWER_TO_HIGHER), "interpolate": "lab"},
        legend={"title": None, "orient": "right", "offset": 8, "gradientThickness": 8, "gradientLength": 170},
    )
    names = term_titles(terms.cohort.schema.variables, [(variable,) for variable in variables], limit=32)
    cells = (
        plot(x=x[:, 0], x2=x[:, 1], y=y[:, 0], y2=y[:, 1], score=scores[:, output])
        .mark_rect(strokeWidth=0.6)
        .encode(
            x=x_axis(names[0], axes[0].domain, **axes[0].labels(200)),
            y=y_axis(names[1], axes[1].domain, **axes[1].labels()),
            x2="x2:Q",
            y2="y2:Q",
            fill=alt.Fill(**colour.to_dict(validate=False)),
            stroke=alt.Stroke("score:Q", scale=colour["scale"], legend=None),  # closes the seams between cells
        )
    )
    subtitle = f"Class: {terms.outputs[output]}" if len(terms.outputs) > 1 else ""
    return panel([cells], 200, 170, terms.titles[term], subtitle)


def _cells(scorer: AdditiveScorer, term: int, side: int, axis: VariableAxis) -> np.ndarray:
    """A row for each cell along one side of a heatmap: where it starts and ends, and a value inside it."""
    edges = _cell_edges(scorer, term, side, axis, MOST_CELLS) if axis.codes is None else axis.edges
    values = (edges[:-1] + edges[1:]) / 2 if axis.codes is None else axis.codes
    cells = np.column_stack([edges[:-1], edges[1:], values])
    return np.vstack([cells, [*axis.missing, np.nan]]) if axis.missing else cells


def explanation_bars(explanation: Explanation, most: int = 12) -> Chart:
    """The largest terms of one prediction, then the sum of the rest."""
    frame = explanation.to_frame()
    shown, rest = frame[:most], frame[most:]
    labels = [f"{shortened(term, 38)} = {value}" for term, value in zip(shown["term"], shown["value"], strict=True)]
    names = distinct(labels + [f"{len(rest):,} other terms"] * bool(len(rest)), 56)
    contributions = np.append(shown["contribution"], rest["contribution"].sum())[: len(names)]
    rises = contributions > 0
    texts = [f"{value:+.3g}".replace("-", "−") for value in contributions]
    base = plot(label=names, x=contributions, text=texts, colour=np.where(rises, theme.ORANGE, theme.BLUE)).encode(
        x=x_axis(f"Contribution ({explanation.scale})", padded([0, *contributions], 0.17)),
        y=row_labels(names, domain=False),
    )
    side = {"align": {"expr": "datum.x > 0 ? 'left' : 'right'"}, "dx": {"expr": "datum.x > 0 ? 4 : -4"}}
    layers = [
        base.mark_bar(height=13).encode(color=alt.Color("colour:N", scale=None)),
        base.mark_text(color=theme.MUTED, **side).encode(text="text:N"),
        plot(x=0).mark_rule(color=theme.GREY).encode(x="x:Q"),
    ]
    return panel(layers, 380, 21 * len(names))
