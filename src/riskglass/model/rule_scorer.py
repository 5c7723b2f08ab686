"""The scorer of a rule set: a starting score, plus the points of every rule that fires."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from riskglass.data.schema import Schema
from riskglass.errors import PlanError
from riskglass.model.explanation import shown_value
from riskglass.model.rules import NO_RULE, Condition, Rule, Wording, all_hold
from riskglass.model.scorer import Scorer

if TYPE_CHECKING:
    from riskglass.model.model import Model

OPEN = 1e100  # a bound that is not there: the model file holds no infinity


@dataclass(frozen=True, eq=False)
class RuleScorer(Scorer):
    """Rule r has the conditions `starts[r]` to `starts[r + 1]`, and condition c the levels from `level_starts[c]`.

    The last three arrays describe the rules and play no part in a score.
    """

    kind: ClassVar[str] = "rules"
    error_to_spread: ClassVar[float] = 1.6  # from simulation: every refit pulls extreme risks towards the middle

    intercept: np.ndarray  # (outputs,): the score where no rule fires
    points: np.ndarray  # (rules, outputs)
    starts: np.ndarray
    variables: np.ndarray  # (conditions,)
    bounds: np.ndarray  # (conditions, 2)
    or_missing: np.ndarray
    level_starts: np.ndarray
    levels: np.ndarray
    covered: np.ndarray  # (rules, classes): the share of all training rows that are covered and of each class
    held_out: np.ndarray  # (rules,): held-out precision, or -1
    forest_use: np.ndarray  # (variables,): the share of the rules before reduction that use each

    def __post_init__(self) -> None:
        self._store(np.float64, intercept=1, points=2, bounds=2, covered=2, held_out=1, forest_use=1)
        self._store(np.int64, starts=1, variables=1, or_missing=1, level_starts=1, levels=1)
        n_rules, n, outputs = len(self.points), len(self.variables), len(self.intercept)
        shapes = (self.points.shape[1], self.covered.shape, len(self.held_out), self.bounds.shape, len(self.or_missing))
        if not outputs or shapes != (outputs, (n_rules, max(outputs, 2)), n_rules, (n, 2), n):
            raise ValueError("the rules' arrays do not match")
        if not (_divides(self.starts, n_rules, n, 1) and _divides(self.level_starts, n, len(self.levels), 0)):
            raise ValueError("the conditions do not match the rules")
        if np.any((self.variables < 0) | (self.variables >= self.n_variables)) or np.any(self.levels < 0):
            raise ValueError("a condition names an unknown variable or level")

    @classmethod
    def from_rules(
        cls,
        rules: Sequence[Sequence[Condition]],
        intercept: np.ndarray,
        points: np.ndarray,
        covered: np.ndarray,
        forest_use: np.ndarray,
    ) -> Self:
        conditions = [condition for rule in rules for condition in rule]
        return cls(
            intercept=intercept,
            points=points,
            starts=np.cumsum([0, *map(len, rules)]),
            variables=np.array([condition.variable for condition in conditions], np.int64),
            bounds=np.reshape([(c.low, c.high) for c in conditions], (-1, 2)).astype(np.float64).clip(-OPEN, OPEN),
            or_missing=np.array([condition.or_missing for condition in conditions], np.int64),
            level_starts=np.cumsum([0, *(len(condition.levels) for condition in conditions)]),
            levels=np.array([level for condition in conditions for level in condition.levels], np.int64),
            covered=covered,
            held_out=np.full(len(rules), -1.0),
            forest_use=forest_use,
        )

    @property
    def n_variables(self) -> int:
        return len(self.forest_use)

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        bounds = np.where(np.abs(self.bounds) < OPEN, self.bounds, np.copysign(np.inf, self.bounds)).tolist()
        levels = [tuple(self.levels[start:end].tolist()) for start, end in pairwise(self.level_starts)]
        conditions = [
            Condition(variable, low, high, own, bool(or_missing))
            for variable, (low, high), own, or_missing in zip(
                self.variables.tolist(), bounds, levels, self.or_missing, strict=True
            )
        ]
        support = self.covered.sum(axis=1)
        return tuple(
            Rule(
                conditions=tuple(conditions[self.starts[rule] : self.starts[rule + 1]]),
                points=tuple(self.points[rule].tolist()),
                favours=favours,
                support=float(support[rule]),
                precision=float(self.covered[rule, favours] / support[rule]) if support[rule] > 1e-100 else np.nan,
                held_out_precision=float(self.held_out[rule]) if self.held_out[rule] >= 0 else np.nan,
            )
            for rule, favours in enumerate(favoured(self.points).tolist())
        )

    @property
    def used_variables(self) -> np.ndarray:
        return np.unique(self.variables)

    @property
    def use(self) -> np.ndarray:
        """The share of the rules that use each variable."""
        return np.bincount(self.variables, minlength=self.n_variables) / max(len(self.points), 1)

    def fired(self, matrix: np.ndarray) -> np.ndarray:
        """Whether each rule fires on each row: shape (rows, rules)."""
        fired = np.empty((len(matrix), len(self.rules)), bool, order="F")
        for number, rule in enumerate(self.rules):
            fired[:, number] = all_hold(rule.conditions, matrix)
        return fired

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        if matrix.ndim != 2 or matrix.shape[1] != self.n_variables:
            raise ValueError(f"Expected a matrix of {self.n_variables} columns, not one of shape {matrix.shape}.")
        scores = np.tile(self.intercept, (len(matrix), 1))
        for rule, points in zip(self.rules, self.points, strict=True):
            scores += all_hold(rule.conditions, matrix)[:, None] * points
        return scores.round(10)  # points that cancel on paper cancel here too

    def rescaled(self, slope: float, shift: float | np.ndarray) -> Self:
        return replace(self, intercept=slope * self.intercept + shift, points=slope * self.points)

    def fits(self, schema: Schema) -> bool:
        """Whether every level that a condition names is one of the schema's."""
        n_levels = np.array([len(variable.levels) for variable in schema.variables])[self.variables]
        return bool(np.all(self.levels < np.repeat(n_levels, np.diff(self.level_starts))))

    def fired_numbers(self, matrix: np.ndarray) -> list[str]:
        """For each row, such as "Rules 1, 4, 9"."""
        numbers = np.arange(1, len(self.points) + 1).astype(str).astype(object)
        fired = (numbers[row] for row in self.fired(matrix))
        return [f"Rule{'s' * (len(own) > 1)} {', '.join(own)}" if len(own) else NO_RULE for own in fired]

    def reasons(self, schema: Schema, row: np.ndarray) -> tuple[tuple[str, ...], tuple[str, ...], np.ndarray]:
        """The rules that fire on one row: their words, the row's values for them, and points (rules, outputs)."""
        fired, wording = np.flatnonzero(self.fired(row[None])[0]), Wording.of(schema)
        if not len(fired):
            return (NO_RULE,), ("",), np.zeros((1, len(self.intercept)))
        rules = [self.rules[number].conditions for number in fired]
        return (
            tuple(f"Rule {number + 1}: {wording.rule(rule)}" for number, rule in zip(fired, rules, strict=True)),
            tuple(
                ", ".join(shown_value(schema.variables[c.variable], row[c.variable]) for c in rule) for rule in rules
            ),
            self.points[fired],
        )


def rules_of(model: "Model") -> RuleScorer:
    if not isinstance(model.scorer, RuleScorer):
        raise PlanError(f"The model {model.name!r} is not a rule set. Fit one with --model rules.")
    return model.scorer


def favoured(points: np.ndarray) -> np.ndarray:
    """The class that each row of (rules, outputs) speaks for."""
    return (points[:, 0] > 0).astype(np.intp) if points.shape[1] == 1 else points.argmax(axis=1)


def _divides(starts: np.ndarray, n_parts: int, total: int, fewest: int) -> bool:
    if len(starts) != n_parts + 1 or starts[0] != 0 or starts[-1] != total:
        return False
    return bool(np.all((starts >= 0) & (starts <= total)) and np.all(np.diff(starts) >= fewest))
