"""A patient's values on dials, over the ranges of each class."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from riskglass.charts import theme
from riskglass.charts.parts import Chart
from riskglass.charts.sketch import Sketch, around
from riskglass.charts.text import shortened
from riskglass.model.bedside import Dial

COLUMNS, WIDTH, RADII = 3, 232, (50, 68)
DIAL_HEIGHT, BOX_HEIGHT, MOST_BOXES = 142, 15, 7
NAME_WIDTH = 72  # left of the box plots
ZONES = {"others": theme.BLUE, "both": "#f0e442", "target": theme.ORANGE, "neither": "#dde3e8"}


@dataclass(frozen=True)
class Reading:
    """One variable of one patient. `value` is a number or a level's code, and `shown` is how it is written."""

    title: str
    dial: Dial
    value: float
    shown: str


@dataclass(frozen=True)
class Groups:
    """The names of the groups in a model's reference ranges, and the position of the one that is explained."""

    names: Sequence[str]
    target: int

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
    sketch, height = Sketch(), DIAL_HEIGHT + BOX_HEIGHT * len(groups.shown) + 22
    for place, reading in enumerate(readings):
        left, top = WIDTH * (place % COLUMNS), height * (place // COLUMNS)
        sketch.text(left + WIDTH / 2, top + 6, shortened(reading.title, 32), size=12, bold=True)
        _dial(sketch, reading, left + WIDTH / 2, top + 104)
        for line, group in enumerate(groups.shown):
            y, name = top + DIAL_HEIGHT + BOX_HEIGHT * line, shortened(groups.names[group], 12)
            sketch.text(left + NAME_WIDTH - 5, y, name, "right", 10, theme.MUTED)
            _group(sketch, reading, group, groups.colour(group), (left + NAME_WIDTH, left + WIDTH - 22), y)
    labels = [f"Range of {groups.others} only", "Both", f"Range of {groups.names[groups.target]} only", "Neither"]
    entries = [(shortened(label, 60), colour) for label, colour in zip(labels, ZONES.values(), strict=True)]
    width = WIDTH * min(max(len(readings), 2), COLUMNS)
    return sketch.chart(width, sketch.legend(height * -(-len(readings) // COLUMNS), width, entries))


def _dial(sketch: Sketch, reading: Reading, x: float, y: float) -> None:
    dial = reading.dial

    def angle(value: float) -> float:
        return np.pi * (dial.position(value) - 0.5)

    for zone in dial.zones:
        gap = 0.012 if dial.shares and len(dial.zones) < 30 else -0.004
        sketch.arc(x, y, RADII, (angle(zone.low) + gap, angle(zone.high) - gap), ZONES[zone.side])
    last = -np.inf
    for value, label in _ticks(reading):
        if (turn := angle(value)) - last > (0.2 if abs(turn + last) > 1.6 else 0.45):
            align = "center" if abs(turn) < 0.35 else "left" if turn > 0 else "right"
            sketch.text(*around(x, y, RADII[1] + (9 if align == "center" else 6), turn), label, align, 10, theme.MUTED)
            last = turn
    if not np.isnan(reading.value):
        sketch.rule(x, y, *around(x, y, RADII[1] - 4, angle(reading.value)), width=2.5)
        sketch.arc(x, y, (0, 4.5), (0, 2 * np.pi), theme.INK)
    off = dial.is_off(reading.value)
    shown = shortened(reading.shown, 26) + ", off the dial" * off
    sketch.text(x, y + 17, shown, size=13, colour=theme.ORANGE if off else theme.INK, bold=True)


def _ticks(reading: Reading) -> list[tuple[float, str]]:
    """Where each group's range ends, or the levels of a short category."""
    dial = reading.dial
    if levels := dial.variable.levels:
        return [(float(code), shortened(level, 9)) for code, level in enumerate(levels)] * (len(levels) <= 6)
    ends = sorted({end for box in dial.boxes if box for end in (box.low, box.high)})
    return [(end, f"{end:z.5g}".replace("-", "−")) for end in ends]


def _group(sketch: Sketch, reading: Reading, group: int, colour: str, room: tuple[float, float], y: float) -> None:
    dial, (left, right), known = reading.dial, room, not np.isnan(reading.value)
    box, shares = dial.boxes and dial.boxes[group], dial.shares and dial.shares[group]
    if box:
        ends = (box.low, box.q1, box.median, box.q3, box.high, reading.value)
        low, q1, median, q3, high, own = (left + (right - left) * dial.position(end) for end in ends)
        sketch.rect(low, y - 0.6, high, y + 0.6, colour)
        sketch.rect(q1 - 1.5, y - 4.5, q3 + 1.5, y + 4.5, colour)
        sketch.rule(median, y - 4.5, median, y + 4.5, "white", 1.2)
        if known:
            sketch.rule(own, y - BOX_HEIGHT / 2, own, y + BOX_HEIGHT / 2, width=1.5)
    elif shares and known:
        share = shares[int(reading.value)]
        end = left + (right - left - 62) * share
        sketch.rect(left, y - 4.5, end + 1, y + 4.5, colour)
        sketch.text(end + 5, y, f"{share:.0%} have it" if share else "under 2.5% have it", "left", 10, theme.MUTED)
    else:
        sketch.text(left, y, "–" if shares else "too few patients", "left", 10, theme.MUTED)
