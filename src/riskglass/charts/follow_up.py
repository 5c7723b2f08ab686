"""Charts over the time of follow-up: observed risks with the numbers at risk, and performance."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from riskglass.charts import theme
from riskglass.charts.axes import named_ticks
from riskglass.charts.parts import (
    HALF,
    Chart,
    chart_of,
    grid,
    guide,
    line_styles,
    lines,
    padded,
    panel,
    plot,
    records,
    x_axis,
    y_axis,
)
from riskglass.charts.text import distinct, follow_up_title, time_label
from riskglass.data.schema import Outcome
from riskglass.study.results import IncidenceCurve, RiskGroup

WIDTH, HEIGHT = 500, 230
TABLE_TOP, TABLE_LINE, LABEL_GAP = HEIGHT + 52, 17, 24  # of the numbers at risk, in pixels
_BAND: dict[str, Any] = {"x": alt.X("x:Q"), "y": alt.Y("low:Q"), "y2": alt.Y2("high:Q")}


def incidence_curves(outcome: Outcome, causes: Mapping[str, IncidenceCurve]) -> Chart:
    """A curve for each cause. They share their numbers at risk."""
    named = dict(zip(distinct(list(causes)), causes.values(), strict=True))
    at_risk = {"All": next(iter(named.values())).at_risk}
    layers = _observed(outcome, named, [], line_styles(list(named)))
    return panel([*layers, *_numbers_at_risk(at_risk, [theme.INK])], WIDTH, HEIGHT)


def risk_group_curves(outcome: Outcome, groups: Mapping[str, RiskGroup]) -> Chart:
    """What each group went on to have, and as rings what it was predicted."""
    observed = {name: group.observed for name, group in groups.items()}
    predicted = [
        row
        for name, group in groups.items()
        for row in records(x=group.predicted["time"], y=group.predicted["risk"], series=name)
        if row["x"] <= group.observed.curve["time"].max()
    ]
    styles = line_styles(list(groups))
    rings = chart_of(predicted).mark_point(filled=False, size=50, strokeWidth=1.6)
    # A stroke of its own keeps the rings out of the lines' legend.
    stroke = alt.Stroke("series:N", scale={"domain": list(groups), "range": theme.SERIES[: len(groups)]}, legend=None)
    layers = [
        *_observed(outcome, observed, [row["y"] for row in predicted], styles),
        rings.encode(x=alt.X("x:Q"), y=alt.Y("y:Q"), stroke=stroke),
        *_numbers_at_risk({name: own.at_risk for name, own in observed.items()}, theme.SERIES),
    ]
    return panel(layers, WIDTH, HEIGHT).resolve_legend(stroke="independent")


def _observed(
    outcome: Outcome, curves: Mapping[str, IncidenceCurve], beside: Sequence[float], styles: dict[str, Any]
) -> list[Chart]:
    """Lines in their bands, on axes that also hold the risks `beside` them."""
    frames = {name: own.curve for name, own in curves.items()}
    every, ticks = pd.concat(frames.values()), pd.concat(own.at_risk["time"] for own in curves.values())
    top = min(1.0, 1.08 * np.nanmax([*every["risk"], *every["high"], *beside])) or 1.0
    x = _time_axis(outcome, np.unique(ticks), max(every["time"].max(), ticks.max(), outcome.horizons[0]))
    for style in styles.values():
        if style["legend"] is not None:
            style["legend"]["orient"] = "top"  # the numbers at risk are below
    bands = [
        plot(x=frame["time"], low=frame["low"], high=frame["high"]).mark_area(color=hue, fillOpacity=0.14)
        for frame, hue in zip(frames.values(), cycle(theme.SERIES))
    ]
    drawn = lines(frames, "time", "risk").encode(x=x, y=y_axis("Cumulative risk", (0, top), format="~%"), **styles)
    return [drawn, *(band.encode(**_BAND) for band in bands), guide(outcome.horizons[0], (0, top))]


def _time_axis(outcome: Outcome, ticks: np.ndarray, last: float) -> alt.X:
    labels = named_ticks(ticks.tolist(), [time_label(time) for time in ticks])
    return x_axis(follow_up_title(outcome), (0, 1.02 * last), **labels)


def _numbers_at_risk(tables: Mapping[str, pd.DataFrame], hues: Sequence[str]) -> list[Chart]:
    def label(text: str, y: int, **look: Any) -> Chart:
        return plot(text=text).mark_text(x=-LABEL_GAP, y=y, align="right", **look).encode(text=alt.Text("text:N"))

    layers = [label("At risk", TABLE_TOP, fontWeight="bold")]
    for line, ((name, table), hue) in enumerate(zip(tables.items(), cycle(hues)), start=1):
        y = TABLE_TOP + line * TABLE_LINE
        numbers = plot(x=table["time"], text=[f"{rows:,}" for rows in table["rows"]]).mark_text(y=y)
        layers += [label(name, y, color=hue), numbers.encode(x=alt.X("x:Q"), text=alt.Text("text:N"))]
    return layers


def measures_over_time(
    outcome: Outcome, models: Mapping[str, pd.DataFrame], measures: Mapping[str, tuple[str, float | None]]
) -> Chart:
    """A panel for each of `measures`, which gives its title and any value to mark. Bands are the first model's."""
    names, panels = distinct(list(models)), []
    last = max(frame["time"].max() for frame in models.values())
    for measure, (title, mark) in measures.items():
        frames = {name: own[own["measure"] == measure] for name, own in zip(names, models.values(), strict=True)}
        first = frames[names[0]]
        span = padded([mark, *first["low"], *first["high"], *pd.concat(frames.values())["estimate"]])
        at: dict[str, Any] = {
            "x": x_axis(follow_up_title(outcome), (0, 1.02 * last), grid=False),
            "y": y_axis(None, span),
        }
        dots = plot(x=first["time"], y=first["estimate"], series=names[0]).mark_point(size=20, color=theme.BLUE)
        layers = [
            lines(frames, "time", "estimate").encode(**at, **line_styles(names)),
            plot(x=first["time"], low=first["low"], high=first["high"]).mark_area(fillOpacity=0.14).encode(**_BAND),
            dots.encode(x=alt.X("x:Q"), y=alt.Y("y:Q")),
            guide(outcome.horizons[0], span),
            *([] if mark is None else [guide((0, 1.02 * last), mark)]),
        ]
        panels.append(panel(layers, HALF, 140, title))
    return grid(panels, columns=2)
