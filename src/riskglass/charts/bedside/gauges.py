"""A patient's values on dials, over the ranges of each class."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from riskglass.charts import theme
from riskglass.charts.parts import Chart
from riskglass.charts.sketch import Row, arc, around, dot, legend, rect, rule, sketch, text
from riskglass.charts.text import printable, shortened
from riskglass.model.explain.bedside import Dial

COLUMNS, WIDTH, RADII = 3, 232, (50, 68)
DIAL_HEIGHT, BOX_HEIGHT, MOST_BOXES = 142, 15, 7
MOST_TICKS = 6  # the names of more levels would overlap
HUB, BOX_ENDS = (WIDTH / 2, 104), (72, WIDTH - 22)
ZONES = {"others": theme.BLUE, "both": "#f0e442", "target": theme.ORANGE, "neither": "#dde3e8"}
LONGEST_VALUE = 24
NO_LEVEL = -1  # of a category that is not recorded


@dataclass(frozen=True)
class Reading:
    """One variable of one patient. `value` is a number or a level's code, and `shown` is how it is written."""

    title: str
    dial: Dial
    value: float
    shown: str

    def placed(self, marks: Sequence[Row], place: int) -> list[Row]:
        """`marks`, each with all that a chart's formulas need to know of the patient."""
        known = not np.isnan(self.value)
        facts = {
            "place": place,
            "value": float(self.value) if known else NO_LEVEL,
            "position": self.dial.position(self.value) if known else None,
            "off": self.dial.is_off(self.value),
            "shown": shortened(printable(self.shown), LONGEST_VALUE),
        }
        return [facts | mark for mark in marks]


@dataclass(frozen=True)
class Groups:
    """The names of the groups in a model's reference ranges, and the position of the one that is explained."""

    names: Sequence[str]
    target: int
    short_names: Sequence[str] = ()  # beside the box plots, where the names would be cut

    @property
    def others(self) -> str:
        return self.names[1 - self.target] if len(self.names) == 2 else "the other classes"

    @property
    def shown(self) -> list[int]:
        return sorted([self.target, *[g for g in range(len(self.names)) if g != self.target][: MOST_BOXES - 1]])

    def colour(self, group: int) -> str:
        return ZONES["target" if group == self.target else "others"]


def gauges(readings: Sequence[Reading], groups: Groups) -> Chart:
    """A dial for each reading, with each group's box plot, or its share of the patient's level, beneath."""
    rows = [row for place, own in enumerate(readings) for row in own.placed(face(own.title, own.dial, groups), place)]
    return gauge_board(len(readings), groups, rows)


def gauge_board(n_dials: int, groups: Groups, rows: Sequence[Row] = ()) -> Chart:
    """Room for so many faces, and the legend. `rows` are the faces, once they are `placed`."""
    labels = [f"Range of {groups.others} only", "Both", f"Range of {groups.names[groups.target]} only", "Neither"]
    entries = [(shortened(label, 60), colour) for label, colour in zip(labels, ZONES.values(), strict=True)]
    width, height = WIDTH * min(max(n_dials, 2), COLUMNS), DIAL_HEIGHT + BOX_HEIGHT * len(groups.shown) + 22
    key, bottom = legend(height * -(-n_dials // COLUMNS), width, entries)
    shown = "(!datum.moves || isValid(datum.position)) && (!isValid(datum.level) || datum.level == datum.value)"
    formulas = {
        "left": f"{WIDTH} * ((datum.place || 0) % {COLUMNS}) + (datum.slide * datum.position || 0)",
        "top": f"{height} * floor((datum.place || 0) / {COLUMNS})",
        "px": "datum.left + datum.x",
        "py": "datum.top + datum.y",
        "px2": "datum.left + datum.x2 - (datum.needle * cos(PI * datum.position) || 0)",
        "py2": "datum.top + datum.y2 - (datum.needle * sin(PI * datum.position) || 0)",
        "text": "datum.says ? datum.shown + (datum.off ? ', off the dial' : '') : datum.text",
        "fill": f"datum.says && datum.off ? '{theme.ORANGE}' : datum.fill",
    }
    return sketch([*rows, *key], (width, bottom), shown, formulas)


def face(title: str, dial: Dial, groups: Groups) -> list[Row]:
    """One gauge's marks, which are the same for every patient.

    A mark that `moves` is a `needle` of that length, or can `slide` so far. One that `says` writes the patient's value,
    and one with a `level` is drawn for that level alone.
    """
    marks = [text(WIDTH / 2, 6, shortened(title, 32), size=12, bold=True), *_dial(dial)]
    for line, group in enumerate(groups.shown):
        y, name = DIAL_HEIGHT + BOX_HEIGHT * line, shortened((groups.short_names or groups.names)[group], 12)
        marks.append(text(BOX_ENDS[0] - 5, y, name, "right", 10, theme.MUTED))
        marks += _group(dial, group, groups.colour(group), y)
    return marks


def _dial(dial: Dial) -> Iterator[Row]:
    def angle(value: float) -> float:
        return np.pi * (dial.position(value) - 0.5)

    for zone in dial.zones:
        gap = 0.012 if dial.shares and len(dial.zones) < 30 else -0.004
        yield arc(*HUB, RADII, (angle(zone.low) + gap, angle(zone.high) - gap), ZONES[zone.side])
    last = -np.inf
    for value, label in _ticks(dial):
        turn = angle(value)
        are_stacked = abs(turn + last) > 1.6  # at the dial's sides, where labels need less room than side by side
        if turn - last > (0.2 if are_stacked else 0.45):
            align = "center" if abs(turn) < 0.35 else "left" if turn > 0 else "right"
            yield text(*around(*HUB, RADII[1] + (9 if align == "center" else 6), turn), label, align, 10, theme.MUTED)
            last = turn
    yield rule(*HUB, *HUB, width=2.5) | {"moves": True, "needle": RADII[1] - 4}
    yield dot(*HUB, 4.5) | {"moves": True}
    yield text(HUB[0], HUB[1] + 17, "", size=13, bold=True) | {"says": True}


def _ticks(dial: Dial) -> list[tuple[float, str]]:
    """Where each group's range ends, or the levels of a short category."""
    if levels := dial.variable.levels:
        return (
            [(float(code), shortened(level, 9)) for code, level in enumerate(levels)]
            if len(levels) <= MOST_TICKS
            else []
        )
    ends = sorted({end for box in dial.boxes if box for end in (box.low, box.high)})
    return [(end, f"{end:z.5g}".replace("-", "−")) for end in ends]


def _group(dial: Dial, group: int, colour: str, y: float) -> Iterator[Row]:
    left, right = BOX_ENDS
    if box := dial.boxes and dial.boxes[group]:
        ends = (box.low, box.q1, box.median, box.q3, box.high)
        low, q1, median, q3, high = (left + (right - left) * dial.position(end) for end in ends)
        yield rect(low, y - 0.6, high, y + 0.6, colour)
        yield rect(q1 - 1.5, y - 4.5, q3 + 1.5, y + 4.5, colour)
        yield rule(median, y - 4.5, median, y + 4.5, "white", 1.2)
        yield rule(left, y - BOX_HEIGHT / 2, left, y + BOX_HEIGHT / 2, width=1.5) | {
            "moves": True,
            "slide": right - left,
        }
    elif shares := dial.shares and dial.shares[group]:
        yield text(left, y, "–", "left", 10, theme.MUTED) | {"level": NO_LEVEL}
        for level, share in enumerate(shares):
            end, words = left + (right - left - 62) * share, f"{share:.0%} have it" if share else "under 2.5% have it"
            yield rect(left, y - 4.5, end + 1, y + 4.5, colour) | {"level": level}
            yield text(end + 5, y, words, "left", 10, theme.MUTED) | {"level": level}
    else:
        yield text(left, y, "too few patients", "left", 10, theme.MUTED)
