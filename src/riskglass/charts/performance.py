"""Charts of validated performance. `curves` maps a model's or a class's name to its performance."""

from collections.abc import Mapping, Sequence

import altair as alt
import numpy as np
import pandas as pd

from riskglass.charts import theme
from riskglass.charts.binning import pooled, thinned
from riskglass.charts.parts import (
    FULL,
    HALF,
    THIRD,
    Chart,
    axis_for,
    chart_of,
    colours,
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
from riskglass.charts.text import distinct
from riskglass.study.results import Counts, Performance

UNIT = (0, 1)


def _named(curves: Mapping[str, Performance], part: str) -> dict[str, pd.DataFrame]:
    frames = (getattr(performance, part) for performance in curves.values())
    return {name: frame for name, frame in zip(distinct(list(curves)), frames, strict=True) if frame is not None}


def roc_curves(curves: Mapping[str, Performance]) -> Chart:
    frames = {name: thinned(frame) for name, frame in _named(curves, "roc").items()}
    drawn = lines(frames, "false_positive_rate", "sensitivity").encode(
        x=x_axis("1 − specificity", UNIT), y=y_axis("Sensitivity", UNIT), **line_styles(distinct(list(curves)))
    )
    return panel([guide(UNIT, UNIT), drawn], HALF, 250, "ROC curve")


def precision_recall_curves(curves: Mapping[str, Performance]) -> Chart:
    frames = {name: thinned(frame) for name, frame in _named(curves, "precision_recall").items()}
    drawn = lines(frames, "sensitivity", "ppv").encode(
        x=x_axis("Sensitivity (recall)", UNIT),
        y=y_axis("Positive predictive value (precision)", UNIT),
        **line_styles(distinct(list(curves))),
    )
    chances = {p.metrics["auc_pr_chance"].estimate for p in curves.values() if "auc_pr_chance" in p.metrics}
    guides = [guide(UNIT, chance) for chance in sorted(chances)]
    return panel([*guides, drawn], HALF, 250, "Precision-recall curve")


def discrimination(curves: Mapping[str, Performance]) -> Chart:
    return grid([roc_curves(curves), precision_recall_curves(curves)], columns=2)


def calibration_plots(curves: Mapping[str, Performance], quantity: str | None = None) -> Chart:
    """A panel for each curve. `quantity` names a continuous outcome; without it the axes are risks."""
    smooth, groups = _named(curves, "calibration"), _named(curves, "calibration_groups")
    domain = axis_for(np.concatenate([f.to_numpy().ravel() for f in (*smooth.values(), *groups.values())]), quantity)
    width, columns = (HALF, 2) if len(curves) in (1, 2, 4) else (THIRD, 3)
    x = x_axis(f"Predicted {quantity or 'risk'}", domain, "predicted")
    y = y_axis(f"Observed {quantity or 'proportion'}", domain, "observed")
    interval = {"x": "predicted:Q", "y": "low:Q", "y2": "high:Q"}
    panels = []
    for place, name in enumerate(distinct(list(curves))):
        hue = theme.SERIES[place % len(theme.SERIES)]
        layers = [plot(predicted=domain, observed=domain).mark_line(**theme.GUIDE).encode(x=x, y=y)]
        if name in smooth:
            curve = plot(**smooth[name].clip(*domain))
            layers.append(curve.mark_area(color=hue, opacity=0.16).encode(**interval))
            layers.append(curve.mark_line(color=hue).encode(x=x, y=y))
        if name in groups:
            tenths = plot(**groups[name])
            layers.append(tenths.mark_rule(color=theme.INK, opacity=0.45).encode(**interval))
            layers.append(tenths.mark_point(color=theme.INK, size=22).encode(x=x, y=y))
        panels.append(panel(layers, width, width - 30, name))
    return grid(panels, columns)


def net_benefit_axes(decision: pd.DataFrame) -> dict[str, alt.X | alt.Y]:
    """Treating everyone soon falls far below zero, where nothing is worth reading."""
    top = float(decision[["net_benefit", "high", "treat_all"]].max().max())
    top = max(top, 0.01)
    return {
        "x": x_axis("Threshold risk", (0, decision["threshold"].max()), format="%"),
        "y": y_axis("Net benefit", (-0.12 * top, 1.08 * top)),
    }


def decision_curves(curves: Mapping[str, Performance], width: int = FULL, title: str = "") -> Chart:
    """The band is that of the first curve."""
    frames = _named(curves, "decision")
    first = next(iter(frames.values()))
    references = {"Treat all": first.assign(net_benefit=first["treat_all"]), "Treat none": first.assign(net_benefit=0)}
    band = plot(x=first["threshold"], low=first["low"], high=first["high"]).mark_area(opacity=0.14, clip=True)
    drawn = lines(references | frames, "threshold", "net_benefit", clip=True).encode(
        **net_benefit_axes(first), **line_styles(list(frames), list(references))
    )
    return panel([band.encode(x="x:Q", y="low:Q", y2="high:Q"), drawn], width, 130 + width // 6, title)


def class_decision_curves(classes: Mapping[str, Performance], model: str) -> Chart:
    return grid([decision_curves({model: own}, THIRD, level) for level, own in classes.items()], columns=3)


def risk_distributions(performance: Performance, levels: Sequence[str], counts: Counts, threshold: float) -> Chart:
    """The event's rows above the line and the others' below it."""
    bars = _risk_bars(performance, levels[1], distinct(levels), counts)
    line = plot(x=threshold).mark_rule(**theme.GUIDE | {"color": theme.INK}).encode(x="x:Q")
    return panel([bars, line], FULL, 200)


def class_risk_distributions(classes: Mapping[str, Performance], counts: Counts) -> Chart:
    names = ["Other classes", "This class"]
    panels = [panel([_risk_bars(own, level, names, counts)], THIRD - 10, 130, level) for level, own in classes.items()]
    return grid(panels, columns=3)


def _risk_bars(performance: Performance, event: str, names: Sequence[str], counts: Counts) -> alt.Chart:
    risks = pd.DataFrame(performance.risks)
    is_event, width = risks["outcome"] == event, risks["high"].iloc[0] - risks["low"].iloc[0]
    sizes = np.array([counts.rows - counts.classes[event], counts.classes[event]]) * counts.patients / counts.rows
    rows = []
    for own, size, name, sign in zip((~is_event, is_event), sizes, names, (-1, 1), strict=True):
        bins = pooled(risks[own], size)
        rows += records(x=bins["low"], x2=bins["high"], y=sign * width * bins["density"], series=name)
    heights = padded([0, *(row["y"] for row in rows)])
    return (
        chart_of(rows)
        .mark_rect(stroke="white", strokeWidth=0.5)
        .encode(
            x=x_axis("Predicted risk", (0, risks["high"].max()), format="%"),
            y=y_axis("Share of the class", heights, labelExpr="format(abs(datum.value), '.0%')"),
            x2="x2:Q",
            y2=alt.Y2Datum(0),
            color=colours(names),
        )
    )


def residual_densities(curves: Mapping[str, Performance], quantity: str, counts: Counts) -> Chart:
    frames = {}
    for name, residuals in _named(curves, "residuals").items():
        # Repeated rows of a patient fall in several bins, so these are pooled by rows.
        bins = pooled(residuals, counts.rows)
        frames[name] = pd.DataFrame({"residual": (bins["low"] + bins["high"]) / 2, "density": bins["density"]})
    every = pd.concat(frames.values())
    drawn = lines(frames, "residual", "density", interpolate="monotone").encode(
        x=x_axis(f"Observed minus predicted {quantity}", padded(every["residual"], 0.02)),
        y=y_axis("Density", (0, 1.08 * every["density"].max())),
        **line_styles(list(frames)),
    )
    return panel([plot(x=0).mark_rule(**theme.GUIDE).encode(x="x:Q"), drawn], FULL, 200)
