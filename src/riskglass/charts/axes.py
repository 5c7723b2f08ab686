"""A variable laid along an axis: its numbers or its levels in order, then a place for a missing value."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskglass.charts.binning import n_distinct, round_edges, round_step
from riskglass.charts.text import distinct
from riskglass.data.schema import FEWEST_PATIENTS, Variable

MOST_LEVELS = 12


@dataclass(frozen=True, eq=False)
class VariableAxis:
    """`edges` bound a number's bins, or are one apart around the `codes` of the levels that are drawn."""

    edges: np.ndarray
    codes: np.ndarray | None
    ticks: dict[float, str]
    missing: tuple[float, float] | None

    @property
    def domain(self) -> tuple[float, float]:
        return self.edges[0], self.missing[1] if self.missing else self.edges[-1]

    def labels(self, length: int | None = None) -> dict[str, Any]:
        """Axis properties. Labels that would not fit side by side in `length` pixels are slanted."""
        ticks = self.ticks | ({sum(self.missing) / 2: "missing"} if self.missing else {})
        crowded = self.codes is not None and length and 5.6 * max(map(len, ticks.values())) * len(ticks) > length
        return named_ticks(list(ticks), list(ticks.values())) | ({"labelAngle": -35} if crowded else {})


def named_ticks(positions: Sequence[float], labels: Sequence[str]) -> dict[str, Any]:
    places = [float(position) for position in positions]
    return {
        "values": places,
        "labelExpr": f"{json.dumps(list(labels))}[indexof({json.dumps(places)}, datum.value)]",
        "labelOverlap": False,
        "labelFlush": False,
        "grid": False,
    }


def variable_axis(variable: Variable, values: np.ndarray, patients: np.ndarray) -> VariableAxis:
    has_missing = bool(np.isnan(values).any())
    if variable.kind == "numeric":
        edges = round_edges(values)
        span = edges[-1] - edges[0]
        missing = (edges[-1] + 0.12 * span, edges[-1] + 0.32 * span)
        return VariableAxis(edges, None, _round_ticks(edges, 4 if has_missing else 5), missing if has_missing else None)
    sizes = np.array([n_distinct(patients[values == code]) for code in range(len(variable.levels))])
    largest = np.argsort(-sizes, kind="stable")[:MOST_LEVELS]
    codes = np.sort(largest[sizes[largest] >= min(FEWEST_PATIENTS, sizes.max())])
    labels = distinct([variable.levels[code] for code in codes], 18)
    edges = np.arange(len(codes) + 1) - 0.5
    missing = (edges[-1], edges[-1] + 1)
    return VariableAxis(edges, codes, dict(enumerate(labels)), missing if has_missing else None)


def _round_ticks(edges: np.ndarray, parts: int) -> dict[float, str]:
    step = round_step(edges[-1] - edges[0], parts + 1)
    if edges[1] - edges[0] == 1:
        step = max(step, 1.0)
    multiples = range(math.ceil(edges[0] / step - 1e-9), math.floor(edges[-1] / step + 1e-9) + 1)
    ticks = {step * multiple: _tick_text(step * multiple) for multiple in multiples}
    too_long = sum(len(label) + 1 for label in ticks.values()) > 6 * parts
    return dict(list(ticks.items())[:: 2 if too_long else 1])


def _tick_text(value: float) -> str:
    return f"{value:,.{10 if abs(value) < 1e7 else 4}g}".replace("-", "−")
