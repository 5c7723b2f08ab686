"""How one patient's prediction would change with one variable at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riskglass.charts import theme
from riskglass.charts.axes import named_ticks
from riskglass.charts.parts import THIRD, Chart, axis_for, grid, padded, panel, plot, x_axis, y_axis
from riskglass.charts.text import distinct, titles
from riskglass.model.bedside import WhatIf
from riskglass.model.explanation import Explanation
from riskglass.model.model import Model

MOST_LEVELS = 12


def what_if_curves(model: Model, explanation: Explanation, curves: Sequence[WhatIf]) -> Chart:
    """The patient is the dot, and the model's threshold the dashed line."""
    every = np.concatenate([np.ravel([curve.predictions, *(curve.limits or ())]) for curve in curves])
    quantity = explanation.target if explanation.risk is None else None
    span = axis_for([*every, explanation.prediction, model.threshold or explanation.prediction], quantity)
    names, panels = titles(model.schema.variables), []
    for place, curve in enumerate(curves):
        y = y_axis(None if place % 3 else quantity or "Risk", span, **({} if quantity else {"format": "~%"}))
        layers = _layers(model, explanation, curve)
        panels.append(panel(layers, THIRD, 110, names[curve.column]).encode(y=y))
    return grid(panels, columns=3)


def _layers(model: Model, explanation: Explanation, curve: WhatIf) -> list[Chart]:
    levels, own = model.schema.variables[curve.column].levels, explanation.row[curve.column]
    low, high = curve.limits or (curve.predictions, curve.predictions)
    if levels:
        kept = np.sort(np.argsort(curve.values != own, kind="stable")[:MOST_LEVELS])
        labels = distinct([levels[int(code)] for code in curve.values[kept]], 14)
        slant: dict[str, Any] = {"labelAngle": -35} if 5.6 * max(map(len, labels)) * len(labels) > THIRD else {}
        x = x_axis(None, (-0.5, len(kept) - 0.5), **named_ticks(range(len(kept)), labels), **slant)
        base = plot(x=np.arange(len(kept)), y=curve.predictions[kept], low=low[kept], high=high[kept]).encode(x=x)
        layers, own = [base.mark_point()], np.flatnonzero(curve.values[kept] == own)
        band = base.mark_rule(color=theme.BLUE, strokeWidth=2, strokeOpacity=0.45)
    else:
        x = x_axis(None, padded(curve.values, 0), tickCount=4, grid=False)
        base = plot(x=curve.values, y=curve.predictions, low=low, high=high).encode(x=x)
        layers, own, band = [base.mark_line()], curve.values[curve.values == own], base.mark_area(fillOpacity=0.16)
    if curve.limits:
        layers.insert(0, band.encode(y="low:Q", y2="high:Q"))
    if model.threshold is not None:
        layers.append(plot(y=model.threshold).mark_rule(**theme.GUIDE))
    return [*layers, plot(x=own, y=explanation.prediction).mark_point(color=theme.INK, size=70).encode(x="x:Q")]
