"""Rule sets: performance by size, and which variables the rules use."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from riskglass.charts import theme
from riskglass.charts.axes import named_ticks
from riskglass.charts.parts import (
    FULL,
    Chart,
    chart_of,
    grid,
    line_styles,
    lines,
    padded,
    panel,
    records,
    row_labels,
    x_axis,
    y_axis,
)
from riskglass.charts.text import distinct

WHOLE_FOREST = "Whole forest"
TICK_RATIO = 1.12  # the labels of closer sizes would overlap
COLUMNS = 4  # of panels


def size_curves(curves: Mapping[str, pd.DataFrame], forest_auc: float) -> Chart:
    """Each reduction's `auc` against its `max_rules`, on a log scale, with the whole forest to compare with."""
    sizes = sorted({int(size) for curve in curves.values() for size in curve["max_rules"]})
    span = padded(np.log(sizes), 0.03)
    frames = {name: curve.assign(x=np.log(curve["max_rules"])) for name, curve in curves.items()}
    forest = {WHOLE_FOREST: pd.DataFrame({"x": span, "auc": forest_auc})}
    ticks = [size for size, following in zip(sizes, [*sizes[1:], np.inf], strict=True) if following > TICK_RATIO * size]
    x = x_axis("Rules kept, at most", span, **named_ticks(np.log(ticks).tolist(), [f"{size:,}" for size in ticks]))
    y = y_axis("Held-out AUC", padded([forest_auc, *pd.concat(curves)["auc"]]))
    styles = line_styles(list(curves), [WHOLE_FOREST])
    return panel([lines(frames | forest, "x", "auc").encode(x=x, y=y, **styles)], FULL, 230)


def use_bars(use: pd.DataFrame) -> Chart:
    """A row for each variable and a panel for each column of `use`, whose values are shares of the rules."""
    labels, width = distinct(use.index.tolist(), 34), max(450 // min(len(use.columns), COLUMNS), 100)
    span, panels = (0, 1.3 * float(use.max(axis=None)) or 1), []
    for place, (name, shares) in enumerate(use.items()):
        texts = ["not measured" if np.isnan(share) else f"{share:.0%}" for share in shares]
        axis: dict[str, Any] = {"labels": place % COLUMNS == 0}
        base = chart_of(records(label=labels, x=shares.fillna(0), text=texts)).encode(
            x=x_axis("Share of the rules", span, format=".0%", tickCount=width // 50), y=row_labels(labels, **axis)
        )
        bars = base.mark_bar(height=12, color=theme.SERIES[place % len(theme.SERIES)])
        numbers = base.mark_text(align="left", dx=4, color=theme.MUTED).encode(text="text:N")
        panels.append(panel([bars, numbers], width, 18 * len(labels), str(name)))
    return grid(panels, min(len(panels), COLUMNS), spacing=16)
