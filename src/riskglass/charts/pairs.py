"""Interactions between two variables, as heatmaps."""

from collections.abc import Sequence

import altair as alt
import numpy as np

from riskglass.charts import theme
from riskglass.charts.axes import VariableAxis
from riskglass.charts.parts import (
    Chart,
    grid,
    panel,
    plot,
    x_axis,
    y_axis,
)
from riskglass.charts.terms import Terms, cell_edges
from riskglass.charts.text import term_titles
from riskglass.model.scorer import AdditiveScorer

MOST_CELLS = 16  # along a side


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
    scale = {"domain": [-limit, 0, limit], "range": list(theme.LOWER_TO_HIGHER), "interpolate": "lab"}
    legend = {"title": None, "format": ".2~r", "orient": "right", "gradientThickness": 8, "gradientLength": 170}
    names = term_titles(terms.cohort.schema.variables, [(variable,) for variable in variables], limit=32)
    cells = (
        plot(x=x[:, 0], x2=x[:, 1], y=y[:, 0], y2=y[:, 1], score=scores[:, output])
        .mark_rect(x2Offset=0.5, y2Offset=-0.5)  # an overlap closes the seams
        .encode(
            x=x_axis(names[0], axes[0].domain, **axes[0].labels(200)),
            y=y_axis(names[1], axes[1].domain, **axes[1].labels()),
            x2="x2:Q",
            y2="y2:Q",
            color=alt.Color("score:Q", scale=scale, legend=legend),
        )
    )
    subtitle = f"Class: {terms.outputs[output]}" if len(terms.outputs) > 1 else ""
    return panel([cells], 200, 170, terms.titles[term], subtitle)


def _cells(scorer: AdditiveScorer, term: int, side: int, axis: VariableAxis) -> np.ndarray:
    """A row for each cell along one side of a heatmap: where it starts and ends, and a value inside it."""
    edges = cell_edges(scorer, term, side, axis, MOST_CELLS) if axis.codes is None else axis.edges
    values = (edges[:-1] + edges[1:]) / 2 if axis.codes is None else axis.codes
    cells = np.column_stack([edges[:-1], edges[1:], values])
    return np.vstack([cells, [*axis.missing, np.nan]]) if axis.missing else cells
