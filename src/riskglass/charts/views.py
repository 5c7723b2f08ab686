"""Any model seen from outside: contribution against value, partial dependence, and tables of interactions."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from riskglass.charts import theme
from riskglass.charts.axes import VariableAxis, variable_axis
from riskglass.charts.parts import (
    THIRD,
    Chart,
    axis_for,
    colours,
    grid,
    padded,
    panel,
    plot,
    row_labels,
    x_axis,
    y_axis,
)
from riskglass.charts.shapes import heatmap
from riskglass.charts.text import class_labels, distinct, shortened, titles
from riskglass.study.inspection import ModelViews

N_POINTS, N_CELLS = 24, 10


def contributions_by_value(views: ModelViews, names: Sequence[str], scale: str) -> Chart:
    frames = [views.contribution_by_value(name).rename(columns={"contribution": "y"}) for name in names]
    span = padded([0, *np.concatenate([frame[["y", "low", "high"]].to_numpy().ravel() for frame in frames])])
    return _curves(views, names, frames, f"Contribution ({scale})", span, binned=True)


def partial_dependences(views: ModelViews, names: Sequence[str], quantity: str | None) -> Chart:
    frames = []
    for name in names:
        axis = _axis(views, name)
        values = np.linspace(axis.edges[0], axis.edges[-1], N_POINTS) if axis.codes is None else axis.codes
        frame = views.partial_dependence(name, values=[np.append(values, np.nan) if axis.missing else values])
        frames.append(frame.rename(columns={"prediction": "y"}))
    span = axis_for(np.concatenate([frame["y"] for frame in frames]), quantity)
    return _curves(views, names, frames, quantity or "Mean risk", span, binned=False)


def _axis(views: ModelViews, name: str) -> VariableAxis:
    cohort, column = views.cohort, views.cohort.names.index(name)
    return variable_axis(cohort.schema.variables[column], cohort.matrix[:, column], cohort.patients)


def _title(views: ModelViews, name: str) -> str:
    return titles(views.cohort.schema.variables)[views.cohort.names.index(name)]


def _series(views: ModelViews) -> list[str]:
    return distinct(class_labels(views.model.schema.outcome)) if views.model.link.is_by_class else [""]


def _curves(
    views: ModelViews, names: Sequence[str], frames: list[pd.DataFrame], title: str, span: Sequence[float], binned: bool
) -> Chart:
    """A panel for each variable, from a frame of value and y, and of low and high too if `binned`."""
    series, panels = _series(views), []
    for place, (name, frame) in enumerate(zip(names, frames, strict=True)):
        axis, values = _axis(views, name), frame["value"].to_numpy()
        frame = frame.assign(x=_places(axis, values), series=np.resize(series, len(frame)), joined=~np.isnan(values))
        frame["joined"] &= views.cohort.schema.variables[views.cohort.names.index(name)].kind != "nominal"
        base = plot(**frame.drop(columns="value").dropna().to_dict("list")).encode(
            x=x_axis(None, axis.domain, **axis.labels(THIRD)),
            y=y_axis(None if place % 3 else title, span),
            color=colours(series),
        )
        points = base if binned or axis.codes is not None else base.transform_filter("!datum.joined")
        layers = [base.transform_filter("datum.joined").mark_line(strokeWidth=1.7), points.mark_point(size=28)]
        if binned:
            layers.insert(0, base.mark_rule(strokeWidth=4, strokeOpacity=0.3).encode(y="low:Q", y2="high:Q"))
            layers.reverse()  # the first layer names the axis
        panels.append(panel(layers, THIRD, 120, _title(views, name)))
    return grid(panels, columns=3)


def _places(axis: VariableAxis, values: np.ndarray) -> np.ndarray:
    """Where values lie along an axis, or NaN where it has no place for them."""
    if axis.codes is None:
        places = np.clip(values, *axis.edges[[0, -1]])
    else:
        places = pd.Series(np.arange(len(axis.codes)), axis.codes.astype(float)).reindex(values).to_numpy(float)
    return np.where(np.isnan(values), np.mean(axis.missing) if axis.missing else np.nan, places)


def dependence_maps(views: ModelViews, pairs: Sequence[tuple[str, str]]) -> Chart:
    """Of several classes, the one whose risk the pair moves most is drawn."""
    series, maps = _series(views), []
    for pair in pairs:
        axes = [_axis(views, name) for name in pair]
        cells = [axis.cells(np.linspace(axis.edges[0], axis.edges[-1], N_CELLS + 1)) for axis in axes]
        frame = views.partial_dependence(*pair, values=[own[:, 2] for own in cells])
        means = frame["prediction"].to_numpy().reshape(-1, len(series))
        output = int(means.std(axis=0).argmax())
        scale = {"domain": padded(means[:, output], 0), "range": ["#f7f7f7", theme.ORANGE]}
        names = [shortened(_title(views, name), 32) for name in pair]
        subtitle = f"Class: {series[output]}" if len(series) > 1 else ""
        maps.append(
            panel([heatmap(names, axes, cells, means[:, output], scale)], 200, 170, " × ".join(names), subtitle)
        )
    return grid(maps, columns=2).resolve_scale(color="independent")


def interaction_tables(
    names: Sequence[str], labels: Sequence[str], tables: dict[str, tuple[pd.DataFrame, str]]
) -> Chart:
    """A triangle of cells for each title's (frame of a, b and x; format). The diagonal is grey."""
    label_of, panels = dict(zip(names, distinct(labels, 22), strict=True)), list[Chart]()
    order = list(label_of.values())
    for title, (frame, form) in tables.items():
        paired = frame["x"].where(frame["a"] != frame["b"])
        limit = float(np.nan_to_num(paired.abs().max())) * 1.5 or 1.0
        texts = [format(value, "z" + form).replace("-", "−") for value in frame["x"]]
        base = plot(across=frame["a"].map(label_of), label=frame["b"].map(label_of), x=paired, text=texts).encode(
            x=alt.X("across:N", scale={"domain": order}, axis={"title": None, "labelAngle": -35, "domain": False}),
            y=row_labels(order, domain=False, labels=not panels),
        )
        scale = {"domain": [-limit, 0, limit], "range": list(theme.LOWER_TO_HIGHER), "interpolate": "lab"}
        fill = alt.when("datum.x === null").then(alt.value(theme.RULE))
        cells = base.mark_rect(stroke="white", invalid=None).encode(
            fill=fill.otherwise(alt.Fill("x:Q", scale=scale, legend=None))
        )
        layers = [cells, base.mark_text().encode(text="text:N")]
        panels.append(panel(layers, max(52 * len(order), 200), 26 * len(order), title))
    return grid(panels, columns=2).resolve_scale(fill="independent")
