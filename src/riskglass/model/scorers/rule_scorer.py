"""The scorer of a rule set: a starting score, plus the points of every rule that fires."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from riskglass.data.schema import Schema
from riskglass.errors import PlanError
from riskglass.messages import Message, Remedy
from riskglass.model.scorers.base import FEW_ROWS, Scorer, sum_in_order
from riskglass.model.scorers.rules import NO_RULE, Condition, Rule, all_hold

if TYPE_CHECKING:
    from riskglass.model.model import Model

OPEN = 1e100  # a bound that is not there: the model file holds no infinity
_DECIMALS = 10  # of a score, so that points that cancel on paper cancel here too


@dataclass(frozen=True, eq=False)
class RuleScorer(Scorer):
    """Rule r has the conditions `starts[r]` to `starts[r + 1]`, and condition c the levels from `level_starts[c]`.

    The last three arrays describe the rules and play no part in a score.
    """

    kind: ClassVar[str] = "rules"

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

    @property
    def n_outputs(self) -> int:
        return len(self.intercept)

    @cached_property
    def _ranges(self) -> np.ndarray:
        return np.where(np.abs(self.bounds) < OPEN, self.bounds, np.copysign(np.inf, self.bounds))

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        bounds = self._ranges.tolist()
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
        if len(matrix) <= FEW_ROWS:
            return np.logical_and.reduceat(self._conditions_met(matrix), self.starts[:-1], axis=1)
        fired = np.empty((len(matrix), len(self.rules)), bool, order="F")
        for number, rule in enumerate(self.rules):
            fired[:, number] = all_hold(rule.conditions, matrix)
        return fired

    def _conditions_met(self, matrix: np.ndarray) -> np.ndarray:
        """`Condition.holds` for all the conditions at once: shape (rows, conditions)."""
        values, n_levels = matrix.take(self.variables, axis=1), np.diff(self.level_starts)
        met = (self._ranges[:, 0] < values) & (values <= self._ranges[:, 1]) & (n_levels == 0)
        owners = np.repeat(np.arange(len(n_levels)), n_levels)
        rows, listed = np.nonzero(values[:, owners] == self.levels)
        met[rows, owners[listed]] = True
        return met | (np.isnan(values) & (self.or_missing != 0))

    def scores(self, matrix: np.ndarray) -> np.ndarray:
        self._check_width(matrix)
        if len(matrix) <= FEW_ROWS:
            return sum_in_order(self.intercept, self.fired(matrix)[..., None] * self.points).round(_DECIMALS)
        scores = np.tile(self.intercept, (len(matrix), 1))
        for rule, points in zip(self.rules, self.points, strict=True):
            scores += all_hold(rule.conditions, matrix)[:, None] * points
        return scores.round(_DECIMALS)

    def rescaled(self, slope: float, shift: float | np.ndarray) -> Self:
        return replace(self, intercept=slope * self.intercept + shift, points=slope * self.points)

    def fits(self, schema: Schema) -> bool:
        """Every level that a condition names must also be one of the schema's."""
        if not super().fits(schema):
            return False
        n_levels = np.array([len(variable.levels) for variable in schema.variables])[self.variables]
        return bool(np.all(self.levels < np.repeat(n_levels, np.diff(self.level_starts))))

    def surely_fired(self, matrix: np.ndarray, unknown: np.ndarray) -> np.ndarray:
        """As `fired`, less the rules that ask about a value that is not known."""
        in_doubt = np.logical_or.reduceat(unknown[:, self.variables], self.starts[:-1], axis=1)
        return self.fired(matrix) & ~in_doubt

    def fired_numbers(self, matrix: np.ndarray, unknown: np.ndarray) -> list[str]:
        """For each row, such as "Rules 1, 4, 9"."""
        numbers = np.arange(1, len(self.points) + 1).astype(str).astype(object)
        fired = (numbers[row] for row in self.surely_fired(matrix, unknown))
        return [f"Rule{'s' * (len(own) > 1)} {', '.join(own)}" if len(own) else NO_RULE for own in fired]


def rules_of(model: "Model") -> RuleScorer:
    if not isinstance(model.scorer, RuleScorer):
        raise PlanError(
            Message(f"The model {model.name!r} is not a rule set. Fit one with ", Remedy("models", ["rules"]), ".")
        )
    return model.scorer


def favoured(points: np.ndarray) -> np.ndarray:
    """The class that each row of (rules, outputs) speaks for."""
    return (points[:, 0] > 0).astype(np.intp) if points.shape[1] == 1 else points.argmax(axis=1)


def _divides(starts: np.ndarray, n_parts: int, total: int, fewest: int) -> bool:
    if len(starts) != n_parts + 1 or starts[0] != 0 or starts[-1] != total:
        return False
    return bool(np.all((starts >= 0) & (starts <= total)) and np.all(np.diff(starts) >= fewest))
