"""A patient's values as one polygon, over those of the typical patient of each class."""

from collections.abc import Sequence

import numpy as np

from riskglass.charts import theme
from riskglass.charts.gauges import Groups, Reading
from riskglass.charts.parts import Chart
from riskglass.charts.sketch import Sketch, around, in_pixels
from riskglass.charts.text import shortened

FEWEST_AXES = 3
WIDTH, HUB, RADIUS = 560, 14, 112
CENTRE = (WIDTH / 2, RADIUS + 36)


def radar(patients: Sequence[tuple[str, Sequence[Reading]]], groups: Groups) -> Chart:
    """One or two named patients, with readings of the same variables. Each axis runs outwards along its dial."""
    dials = [reading.dial for reading in patients[0][1]]
    angles, sketch = 2 * np.pi * np.arange(len(dials)) / len(dials), Sketch()
    spare = iter([theme.BLUE, *theme.SERIES[2:6], theme.GREY])
    colours = {group: theme.ORANGE if group == groups.target else next(spare) for group in groups.shown}

    def outline(positions: Sequence[float], **look: object) -> list[dict]:
        places = [(HUB + (RADIUS - HUB) * own, angle) for own, angle in zip(positions, angles, strict=True)]
        corners = [around(*CENTRE, *place) for place in places if not np.isnan(place[0])]
        look = {"width": 1, "wash": 0, "dash": [1, 0]} | look
        return [{"x": x, "y": y, "order": order, **look} for order, (x, y) in enumerate(corners)]

    outlines = [outline([ring] * len(dials), colour=theme.GRID if ring < 1 else theme.RULE) for ring in (0, 0.5, 1)]
    for group, colour in colours.items():
        typical = [dial.position(dial.typical[group]) for dial in dials]
        outlines.append(outline(typical, colour=colour, width=1.5, wash=0.16 if len(colours) < 4 else 0.05))
    for (_, readings), dash in zip(patients, ([1, 0], [5, 3]), strict=False):
        own = outline([each.dial.position(each.value) for each in readings], colour=theme.INK, width=2.2, dash=dash)
        outlines.append(own)
        for corner in own:
            sketch.arc(corner["x"], corner["y"], (0, 3.2), (0, 2 * np.pi), theme.INK)
    for axis, angle in enumerate(angles):
        _axis(sketch, angle, [readings[axis] for _, readings in patients])
    entries = [(f"Typical of {shortened(groups.names[group], 30)}", colour) for group, colour in colours.items()]
    manners = ["", ""] if len(patients) == 1 else [" (solid)", " (dashed)"]
    entries += [(name + manner, theme.INK) for (name, _), manner in zip(patients, manners, strict=False)]
    return sketch.chart(WIDTH, sketch.legend(CENTRE[1] + RADIUS + 50, WIDTH, entries), (_polygons(outlines),))


def _axis(sketch: Sketch, angle: float, readings: Sequence[Reading]) -> None:
    sketch.rule(*around(*CENTRE, HUB, angle), *around(*CENTRE, RADIUS, angle), theme.RULE, 0.6)
    across, up = np.sin(angle), np.cos(angle)
    align = "center" if abs(across) < 0.1 else "left" if across > 0 else "right"
    x, y = around(*CENTRE, RADIUS + 9, angle)
    values = " | ".join(
        shortened(each.shown, 24 // len(readings)) + "*" * each.dial.is_off(each.value) for each in readings
    )
    sketch.text(x, y - 7 - 11 * up, shortened(readings[0].title, 26), align)
    sketch.text(x, y + 7 - 11 * up, values, align, bold=True)


def _polygons(outlines: list[list[dict]]) -> Chart:
    rows = [corner | {"outline": number} for number, corners in enumerate(outlines) for corner in corners]
    looks = {"stroke": "colour", "fill": "colour", "fillOpacity": "wash", "strokeWidth": "width", "strokeDash": "dash"}
    channels = {"order": {"field": "order", "type": "quantitative"}, "detail": {"field": "outline", "type": "nominal"}}
    return in_pixels(rows, {"type": "line", "interpolate": "linear-closed"}, looks, **channels)
