"""Rules as data, in the units of the measurements, and how they read in words."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from riskglass.data.schema import Schema

NO_RULE = "No rule applies"
REDUCTIONS = {"sparse": "Sparse weighted choice", "score": "By score", "hc": "RF+HC", "hc-cmpr": "RF+HC_CMPR"}


@dataclass(frozen=True)
class Condition:
    """A number within (low, high], or a category among `levels`. An unmeasured value passes only with `or_missing`.

    A category, and a condition that asks for a missing value alone, have an empty range.
    """

    variable: int
    low: float = -math.inf
    high: float = math.inf
    levels: tuple[int, ...] = ()
    or_missing: bool = False

    def holds(self, values: np.ndarray) -> np.ndarray:
        # NaN fails both comparisons.
        holds = np.isin(values, self.levels) if self.levels else (self.low < values) & (values <= self.high)
        return holds | np.isnan(values) if self.or_missing else holds


@dataclass(frozen=True)
class Rule:
    """Where all the conditions hold, `points` are added to the score: one number, or one for each of several classes.

    Attributes
    ----------
    favours : int
        The class whose risk the points raise most.
    support : float
        The share of the training rows that the rule covers.
    precision, held_out_precision : float
        The share of covered rows that are of that class: in training, and held out (NaN until it is measured).
    """

    conditions: tuple[Condition, ...]
    points: tuple[float, ...]
    favours: int
    support: float
    precision: float
    held_out_precision: float = math.nan


def all_hold(conditions: Sequence[Condition], matrix: np.ndarray) -> np.ndarray:
    return np.logical_and.reduce([condition.holds(matrix[:, condition.variable]) for condition in conditions])


@dataclass(frozen=True)
class Wording:
    """The names by which rules are shown. `levels` has a tuple for each variable, which is empty for a number."""

    titles: tuple[str, ...]
    levels: tuple[tuple[Any, ...], ...]
    classes: tuple[Any, ...]

    @classmethod
    def of(cls, schema: Schema) -> "Wording":
        variables = schema.variables
        return cls(tuple(v.title for v in variables), tuple(v.levels for v in variables), schema.outcome.levels)

    def rule(self, conditions: Sequence[Condition]) -> str:
        return " and ".join(map(self.condition, conditions))

    def condition(self, condition: Condition) -> str:
        title, low, high = self.titles[condition.variable], condition.low, condition.high
        if condition.levels:
            levels = [str(self.levels[condition.variable][level]) for level in condition.levels]
            text = f"{title} is {levels[0]}" if len(levels) == 1 else f"{title} is one of {{{', '.join(levels)}}}"
        elif low >= high:
            return f"{title} is not recorded"
        elif math.isinf(low):
            text = f"{title} is recorded" if math.isinf(high) else f"{title} ≤ {exact(high)}"
        else:
            text = f"{title} > {exact(low)}" if math.isinf(high) else f"{exact(low)} < {title} ≤ {exact(high)}"
        return f"({text} or not recorded)" if condition.or_missing else text

    def table(self, rules: Sequence[Rule]) -> pd.DataFrame:
        """A row for each rule, numbered from 1, with `points` or else `points_<class>` for each of several classes."""
        points = ["points"] if len(self.classes) == 2 else [f"points_{level}" for level in self.classes]
        shares = ["support", "precision", "held_out_precision"]
        rows = [
            (self.rule(rule.conditions), self.classes[rule.favours], *rule.points, *(getattr(rule, s) for s in shares))
            for rule in rules
        ]
        numbers = pd.RangeIndex(1, len(rules) + 1, name="number")
        return pd.DataFrame(rows, numbers, ["rule", "favours", *points, *shares])


def exact(number: float) -> str:
    """The fewest digits that read back as this very number."""
    return repr(float(number) + 0.0).removesuffix(".0")


def shown_points(points: float) -> str:
    """Fitted points have two decimals. Recalibration gives them more, and a sum by hand needs those."""
    return f"{points + 0.0:+.2f}" if round(points, 2) == points else f"{points:+.6f}"
