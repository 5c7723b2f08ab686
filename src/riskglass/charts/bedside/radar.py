"""A patient's values as one polygon, over those of the typical patient of each class."""

from collections.abc import Sequence

import numpy as np

from riskglass.charts import theme
from riskglass.charts.bedside.gauges import LONGEST_VALUE, Groups, Reading
from riskglass.charts.parts import Chart
from riskglass.charts.sketch import Row, corner, dot, legend, rule, sketch, text
from riskglass.charts.text import printable, shortened
from riskglass.model.explain.bedside import Dial

FEWEST_AXES = 3
WIDTH, HUB, RADIUS = 560, 14, 112
CENTRE = (WIDTH / 2, RADIUS + 36)


def radar(patients: Sequence[tuple[str, Sequence[Reading]]], groups: Groups) -> Chart:
    """One or two named patients, with readings of the same variables. Each axis runs outwards along its dial."""
    names, every = zip(*patients, strict=True)
    rows = []
    for place, (first, *others) in enumerate(zip(*every, strict=True)):
        marks = spoke(first.title, first.dial, groups)
        if others:
            both = {"shown": " | ".join(map(_short_value, (first, *others))), "off": False}
            marks = [mark | both for mark in marks]
        rows += first.placed(marks, place) + [row for own in others for row in own.placed(_patient(1), place)]
    return radar_web(len(every[0]), names, groups, rows)


def radar_web(n_axes: int, names: Sequence[str], groups: Groups, rows: Sequence[Row] = ()) -> Chart:
    """Room for so many spokes, and the legend. `rows` are the spokes, once they are `placed`."""
    entries = [(f"Typical of {shortened(groups.names[g], 30)}", colour) for g, colour in _colours(groups).items()]
    manners = [""] if len(names) == 1 else [" (solid)", " (dashed)"]
    entries += [(name + manner, theme.INK) for name, manner in zip(names, manners, strict=True)]
    key, bottom = legend(CENTRE[1] + RADIUS + 50, WIDTH, entries)
    formulas = {
        "across": f"sin(2 * PI * (datum.place || 0) / {n_axes})",
        "up": f"cos(2 * PI * (datum.place || 0) / {n_axes})",
        "reach": f"datum.moves ? {HUB} + {RADIUS - HUB} * datum.position : datum.out || 0",
        "px": "datum.x + datum.across * datum.reach",
        "py": "datum.y - datum.up * (datum.reach + (datum.beside ? 11 : 0))",
        "px2": "datum.x2 + datum.across * (datum.out2 || 0)",
        "py2": "datum.y2 - datum.up * (datum.out2 || 0)",
        "align": "!datum.beside || abs(datum.across) < 0.1 ? datum.align : datum.across > 0 ? 'left' : 'right'",
        "text": "datum.says ? datum.shown + (datum.off ? '*' : '') : datum.text",
    }
    return sketch([*rows, *key], (WIDTH, bottom), "!datum.moves || isValid(datum.position)", formulas)


def spoke(title: str, dial: Dial, groups: Groups) -> list[Row]:
    """One axis's marks, which are the same for every patient. Each stands so far `out` along it, unless it `moves`."""
    (x, y), colours = CENTRE, _colours(groups)
    marks = [corner(x, y, f"ring {at}", theme.GRID if at < 1 else theme.RULE) | _out(at) for at in (0, 0.5, 1)]
    for group, colour in colours.items():
        if not np.isnan(position := dial.position(dial.typical[group])):
            wash = 0.16 if len(colours) < 4 else 0.05
            marks.append(corner(x, y, f"group {group}", colour, 1.5, wash) | _out(position))
    label = {"out": RADIUS + 9, "beside": True}
    return [
        *marks,
        *_patient(0),
        rule(x, y, x, y, theme.RULE, 0.6) | {"out": HUB, "out2": RADIUS},
        text(x, y - 7, shortened(title, 26)) | label,
        text(x, y + 7, "", bold=True) | label | {"says": True},
    ]


def _patient(number: int) -> list[Row]:
    marks = (corner(*CENTRE, f"patient {number}", theme.INK, 2.2, gap=3 * number), dot(*CENTRE, 3.2))
    return [mark | {"moves": True} for mark in marks]


def _out(position: float) -> Row:
    return {"out": round(HUB + (RADIUS - HUB) * position, 3)}


def _colours(groups: Groups) -> dict[int, str]:
    spare = iter([theme.BLUE, *theme.SERIES[2:6], theme.GREY])
    return {group: theme.ORANGE if group == groups.target else next(spare) for group in groups.shown}


def _short_value(reading: Reading) -> str:
    return shortened(printable(reading.shown), LONGEST_VALUE // 2) + ("*" if reading.dial.is_off(reading.value) else "")
