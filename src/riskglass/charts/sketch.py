"""Charts laid out in pixels, with one layer for each kind of mark.

Vega-Lite takes its time for each layer and panel, and hardly any for a row. So six gauges drawn this way cost what one
would, which keeps the bedside quick.
"""

from collections import defaultdict
from typing import Any

import altair as alt
import numpy as np

from riskglass.charts import theme
from riskglass.charts.parts import Chart, chart_of, panel
from riskglass.charts.text import printable

CHARACTER = 0.56  # a generous mean width, as a share of the font's size
_PLACES: dict[str, Any] = {name: {"field": name, "type": "quantitative", "scale": None} for name in "xy"}
_PLACES |= {name: {"field": name} for name in ("x2", "y2")}


class Sketch:
    """Marks are drawn by kind, in the order of the methods here. Angles are in radians, clockwise from the top."""

    def __init__(self) -> None:
        self._rows: dict[str, list[dict[str, Any]]] = defaultdict(list)

    def arc(self, x: float, y: float, radii: tuple[float, float], angles: tuple[float, float], colour: str) -> None:
        self._add("arc", x=x, y=y, radius2=radii[0], radius=radii[1], theta=angles[0], theta2=angles[1], fill=colour)

    def rect(self, x: float, y: float, x2: float, y2: float, colour: str) -> None:
        self._add("rect", x=x, y=y, x2=x2, y2=y2, fill=colour)

    def rule(self, x: float, y: float, x2: float, y2: float, colour: str = theme.INK, width: float = 1) -> None:
        self._add("rule", x=x, y=y, x2=x2, y2=y2, stroke=colour, strokeWidth=width)

    def text(
        self,
        x: float,
        y: float,
        text: str,
        align: str = "center",
        size: float = 11,
        colour: str = "",
        bold: bool = False,
    ) -> None:
        look = {"align": align, "fontSize": size, "fill": colour or theme.INK, "fontWeight": 700 if bold else 400}
        self._add("text", x=x, y=y, text=printable(text), **look)

    def legend(self, y: float, width: float, entries: list[tuple[str, str]]) -> float:
        """Swatches of (label, colour) from the left, on as many lines as they need. Returns where they end."""
        x = 0.0
        for label, colour in entries:
            length = 30 + 11 * CHARACTER * len(label)
            x, y = (0, y + 17) if x and x + length > width else (x, y)
            self.rect(x, y - 5, x + 10, y + 5, colour)
            self.text(x + 15, y, label, "left")
            x += length
        return y + 8

    def chart(self, width: float, height: float, beneath: tuple[Chart, ...] = ()) -> Chart:
        layers = [_marks(kind, rows) for kind in ("arc", "rect", "rule", "text") if (rows := self._rows[kind])]
        return panel([*beneath, *layers], round(width), round(height))

    def _add(self, kind: str, **row: Any) -> None:
        self._rows[kind].append(
            {key: round(float(own), 3) if isinstance(own, float) else own for key, own in row.items()}
        )


def _marks(kind: str, rows: list[dict[str, Any]]) -> alt.Chart:
    return in_pixels(rows, {"type": kind}, {name: name for name in rows[0] if name not in _PLACES})


def in_pixels(rows: list[dict[str, Any]], mark: dict[str, Any], looks: dict[str, str], **channels: Any) -> alt.Chart:
    """Marks placed by the rows' x and y, and any x2 and y2. `looks` names the field for each other property."""
    chart = chart_of(rows)
    chart.mark = mark | {name: {"expr": f"datum.{field}"} for name, field in looks.items()}
    chart.encoding = alt.FacetedEncoding(**{name: _PLACES[name] for name in _PLACES if name in rows[0]}, **channels)
    return chart


def around(x: float, y: float, radius: float, angle: float) -> tuple[float, float]:
    return x + radius * np.sin(angle), y - radius * np.cos(angle)
