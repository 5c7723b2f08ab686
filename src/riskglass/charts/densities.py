"""Naive Bayes along one variable: each class's density, and beside it the posterior with the decision boundary."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from riskglass.charts import theme
from riskglass.charts.axes import VariableAxis
from riskglass.charts.parts import HALF, Chart, chart_of, colours, grid, guide, panel, plot, records, x_axis, y_axis
from riskglass.charts.terms import Terms
from riskglass.charts.text import class_labels, distinct
from riskglass.model.explain.boundaries import Boundary, boundaries, posteriors
from riskglass.model.scorers.densities import DensityScorer

HEIGHT, POINTS = 125, 161


def densities_and_posteriors(
    terms: Terms, scorer: DensityScorer, shown: Sequence[int], threshold: float | None
) -> Chart:
    """A row of two panels for each variable."""
    return grid([each for variable in shown for each in _panels(terms, scorer, variable, threshold)], columns=2)


def drawn_boundaries(terms: Terms, variable: int, threshold: float | None) -> list[Boundary]:
    """Those within the drawn range. A variable that is drawn as levels has none."""
    axis = terms.axis(variable)
    return boundaries(terms.scorer, variable, axis.edges[0], axis.edges[-1], threshold) if axis.codes is None else []


def _panels(terms: Terms, scorer: DensityScorer, variable: int, threshold: float | None) -> tuple[Chart, Chart]:
    drawn, classes = terms.axis(variable), distinct(class_labels(terms.cohort.schema.outcome))
    axis = VariableAxis(drawn.edges, drawn.codes, drawn.ticks, None)  # a missing value has no density
    values = np.linspace(*axis.domain, POINTS) if axis.codes is None else axis.codes.astype(float)
    densities = np.exp(scorer.log_densities(variable, values))
    measure = "Share of the class" if terms.cohort.schema.variables[variable].levels else "Density"
    left = [_by_class(axis, densities, classes, y_axis(measure, (0, 1.08 * densities.max() or 1), format="~g"))]
    right = [_by_class(axis, posteriors(scorer, variable, values), classes, y_axis("Posterior", (0, 1), format="%"))]
    if threshold is not None:
        right.append(guide(axis.domain, threshold))
    if places := [boundary.value for boundary in drawn_boundaries(terms, variable, threshold)]:
        marks = plot(x=places).mark_rule(color=theme.INK, strokeDash=[5, 3]).encode(x=alt.X("x:Q"))
        left, right = [*left, marks], [*right, marks]
    remark = ", ".join(f"{place:.4g}".replace("-", "−") for place in places[:4]) + (", …" if places[4:] else "")
    return (
        panel(left, HALF, HEIGHT, terms.titles[variable], "in each class"),
        panel(right, HALF, HEIGHT, "From this variable alone", f"boundary at {remark}" if places else "\u00a0"),
    )


def _by_class(axis: VariableAxis, heights: np.ndarray, classes: list[str], y: alt.Y) -> Chart:
    """Lines along a number, or bars side by side at each level."""
    x, colour = x_axis(None, axis.domain, **axis.labels(HALF)), colours(classes)
    if axis.codes is None:
        along = np.linspace(*axis.domain, POINTS)
        rows = records(x=np.repeat(along, len(classes)), y=heights.ravel(), series=np.tile(classes, POINTS))
        return chart_of(rows).mark_line().encode(x=x, y=y, color=colour)
    width = 0.7 / len(classes)
    starts = (np.arange(len(heights))[:, None] - 0.35 + width * np.arange(len(classes))).ravel()
    bars = plot(x=starts, x2=starts + 0.92 * width, y=heights.ravel(), y2=0, series=np.tile(classes, len(heights)))
    return bars.mark_rect().encode(x=x, y=y, color=colour, x2=alt.X2("x2:Q"), y2=alt.Y2("y2:Q"))
