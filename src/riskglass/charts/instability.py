"""How far predictions move between refits (Riley and Collins 2023)."""

import pandas as pd

from riskglass.charts import theme
from riskglass.charts.parts import HALF, THIRD, Chart, axis_for, grid, guide, lines, panel, plot, x_axis, y_axis
from riskglass.charts.performance import net_benefit_lines
from riskglass.study.results import Instability

_FAINT = {"strokeOpacity": 0.25, "strokeWidth": 0.8}


def instability_plots(instability: Instability, quantity: str | None = None) -> Chart:
    """`quantity` names a continuous outcome; without it the predictions are risks."""
    bins = instability.by_prediction
    span = axis_for(bins[["predicted", "low", "high"]], quantity)
    what = "value" if quantity else "risk"
    x = x_axis(f"Final model's {'prediction' if quantity else 'risk'}", span)
    band = plot(x=bins["predicted"], y=bins["low"], high=bins["high"]).mark_area(fillOpacity=0.25)
    drawn = {"Predictions": [band.encode(x=x, y=y_axis(f"Refits' {what}", span), y2="high:Q"), guide(span, span)]}

    def along(column: str, title: str, **axis: str) -> list[Chart]:
        line = plot(x=bins["predicted"], y=bins[column]).mark_line(point={"size": 18})
        return [line.encode(x=x, y=y_axis(title, (0, 1.1 * bins[column].max() or 0.01), **axis))]

    drawn["Mean absolute difference"] = along("difference", f"Difference in {what}")
    if instability.reclassified is not None:
        drawn["Classification"] = along("reclassified", "Refits giving another class", format="%")
    if (curves := instability.calibration) is not None:
        reach = axis_for(curves[["predicted", "observed"]], quantity)
        refits = lines(
            _by_refit(curves.assign(observed=curves["observed"].clip(*reach))), "predicted", "observed", **_FAINT
        )
        refits = refits.encode(x=x_axis(f"Predicted {what}", reach), y=y_axis("Observed", reach))
        drawn["Calibration"] = [refits, guide(reach, reach)]
    if (curves := instability.decision) is not None:
        refits = net_benefit_lines(_by_refit(curves), max(curves["net_benefit"].max(), 0.001), **_FAINT)
        drawn["Decision curve"] = [refits, plot(y=0).mark_rule(**theme.GUIDE).encode(y="y:Q")]
    width, columns = (HALF, 2) if len(drawn) in (2, 4) else (THIRD - 20, 3)
    return grid([panel(layers, width, 160, title) for title, layers in drawn.items()], columns)


def _by_refit(curves: pd.DataFrame) -> dict[str, pd.DataFrame]:
    return {str(refit): curve for refit, curve in curves.groupby("refit")}
