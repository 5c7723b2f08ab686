"""Growing one tree: choosing each test by gain ratio, and sharing out the rows that lack a value."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.estimators.c50.gains import ROUNDING, best_cuts, best_grouping

DEEPEST = 150  # keeps the recursion within Python's limit
MOST_GROUPS = 32  # levels beyond this many are first joined to those of like outcome, as merging takes cubic time


class Cases(NamedTuple):
    """The rows at a node. A row that lacked a value on the way has part of its weight."""

    rows: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True, eq=False)
class Question:
    """`value <= threshold` leads to the first of two branches, or else `routes` has each level's branch, or -1."""

    variable: int
    threshold: float = 0.0
    routes: np.ndarray | None = None

    @property
    def n_branches(self) -> int:
        return 2 if self.routes is None else int(self.routes.max()) + 1

    def branches(self, values: np.ndarray) -> np.ndarray:
        """Each value's branch, or -1 where it has none."""
        missing = np.isnan(values)
        if self.routes is None:
            return np.where(missing, -1, values > self.threshold)
        return np.where(missing, -1, self.routes[np.where(missing, 0, values).astype(np.intp)])


@dataclass(eq=False)
class Node:
    counts: np.ndarray  # the training weight of each class
    question: Question | None = None
    children: list["Node"] = field(default_factory=list)

    @property
    def weight(self) -> float:
        return float(self.counts.sum())

    @property
    def leaf_errors(self) -> float:
        return self.weight - float(self.counts.max())

    def leaves(self) -> list["Node"]:
        found, waiting = [], [self]
        while waiting:
            node = waiting.pop()
            waiting += node.children
            found += [] if node.children else [node]
        return found

    def collapse(self) -> None:
        self.question, self.children = None, []


@dataclass(frozen=True, eq=False)
class Grower:
    """`columns` is (variables, rows). `n_levels` is 0 for a number, and `grouped` marks unordered categories.

    Given each row's patient in `patients`, every branch holds enough of them that it describes none.
    """

    columns: np.ndarray
    y: np.ndarray
    n_classes: int
    n_levels: np.ndarray
    grouped: np.ndarray
    min_cases: float
    patients: np.ndarray | None = None
    leaves_per_row: float = np.inf
    whole_weights: np.ndarray | float = 1.0  # of the rows at the root

    def counts(self, cases: Cases) -> np.ndarray:
        return np.bincount(self.y[cases.rows], cases.weights, self.n_classes)

    def divide(self, question: Question, cases: Cases) -> Iterator[Cases]:
        """A row without a value goes down every branch, in proportion to the weight of the rows that have one."""
        branches = question.branches(self.columns[question.variable, cases.rows])
        known = np.bincount(branches + 1, cases.weights, question.n_branches + 1)[1:]
        unknown = branches < 0
        for branch, share in enumerate(known / (known.sum() or 1)):
            taken = (branches == branch) | unknown if share else branches == branch
            yield Cases(cases.rows[taken], np.where(unknown, share * cases.weights, cases.weights)[taken])

    def grow(self, cases: Cases, depth: int = 0) -> tuple[Node, float]:
        """The subtree for these rows, and its errors on them."""
        node = Node(self.counts(cases))
        weight, errors = node.weight, node.leaf_errors
        too_small = weight < 2 * self.min_cases - ROUNDING or self.leaves_per_row * weight < 1.5
        if errors <= 0.001 * weight or too_small or depth >= DEEPEST or not (question := self._ask(cases, weight)):
            return node, errors
        grown = [self.grow(part, depth + 1) for part in self.divide(question, cases)]
        errors_below = sum(below for _, below in grown)
        if errors_below >= 0.999 * errors:
            return node, errors
        node.question, node.children = question, [child for child, _ in grown]
        return node, errors_below

    def _ask(self, cases: Cases, weight: float) -> Question | None:
        """The best test. While it would set a few patients apart, its branches must hold more and more rows."""
        question, least = self._choose(cases, weight), self.min_cases
        while question and self.patients is not None:
            branches = question.branches(self.columns[question.variable, cases.rows])
            # A row that was shared among branches counts as that part of a patient.
            parts = cases.weights / np.broadcast_to(self.whole_weights, self.y.shape)[cases.rows]
            patients = np.unique(self.patients[cases.rows], return_inverse=True)[1]
            presence = np.zeros((question.n_branches + 1, patients.max() + 1))
            np.maximum.at(presence, (branches + 1, patients), parts)
            large = presence[1:].sum(axis=1) >= FEWEST_PATIENTS - ROUNDING
            if large.sum() >= 2:
                if question.routes is None:
                    return question
                renumbered = np.append(np.where(large, np.cumsum(large) - 1, -1), -1)
                return replace(question, routes=renumbered[question.routes])
            least *= 1.5
            question = replace(self, min_cases=least)._choose(cases, weight) if 2 * least <= weight else None
        return question

    def _choose(self, cases: Cases, weight: float) -> Question | None:
        y, cut = self.y[cases.rows], self._cut_variables
        values = np.ascontiguousarray(self.columns[cut[:, None], cases.rows])
        found, cuts = np.zeros((len(self.columns), 3)), np.zeros((len(cut), 3))
        room = np.empty((2, self.n_classes))
        best_cuts(values, values.argsort(axis=1), y, cases.weights, self._measured, self.min_cases, *room, cuts)
        found[cut] = cuts
        grouped = {}
        for variable in np.flatnonzero(self.grouped).tolist():
            *found[variable, :2], grouped[variable] = self._group(variable, cases, y, weight)
        best, best_ratio, best_gain = None, 0.0, 0.0
        for variable in self._competitors(found[:, 0], weight).tolist():
            gain, split, threshold = found[variable].tolist()
            question, ratio = grouped.get(variable) or Question(variable, threshold), gain / split
            tied = best and ratio > 0.999 * best_ratio
            if ratio > best_ratio + ROUNDING or (
                best and tied and (question.n_branches, ROUNDING - gain) < (best.n_branches, -best_gain)
            ):
                best, best_ratio, best_gain = question, ratio, gain
        return best

    def _competitors(self, gains: np.ndarray, weight: float) -> np.ndarray:
        """Gain ratio favours lopsided tests of little gain, so only those of at least average gain compete."""
        positive = gains > ROUNDING
        if not positive.any():
            return np.flatnonzero(positive)
        large = min(max(len(self.y) / self.n_classes / 500 - 1, 0), 1)
        floor = (1 - large) * gains[positive].mean() + large * 0.9 * np.log2(positive.sum()) / weight
        return np.flatnonzero(positive & (gains >= 0.999 * floor))

    def _group(self, variable: int, cases: Cases, y: np.ndarray, weight: float) -> tuple[float, float, Question]:
        codes, n_levels = self.columns[variable, cases.rows], self.n_levels[variable]
        known = ~np.isnan(codes)
        cells = codes[known].astype(np.intp) * self.n_classes + y[known]
        table = np.bincount(cells, cases.weights[known], n_levels * self.n_classes).reshape(n_levels, -1)
        seen = np.flatnonzero(table.any(axis=1))
        table, start = table[seen].astype(np.float64), np.arange(len(seen))
        if len(seen) > MOST_GROUPS:
            ranks = np.argsort(table[:, table.sum(axis=0).argmax()] / table.sum(axis=1), kind="stable").argsort()
            start = ranks * MOST_GROUPS // len(seen)
            table = np.column_stack([np.bincount(start, column) for column in table.T])
        best, penalties = np.arange(len(table)), _bits_to_name_grouping(len(seen))
        gain, split = best_grouping(table, weight, self.min_cases, penalties, best.copy(), best)
        routes = np.full(n_levels, -1)
        routes[seen] = np.unique(best, return_inverse=True)[1][start]
        return gain, split, Question(variable, routes=routes)

    @cached_property
    def _cut_variables(self) -> np.ndarray:
        return np.flatnonzero(~self.grouped)

    @cached_property
    def _measured(self) -> np.ndarray:
        return self.n_levels[self._cut_variables] == 0


@cache
def _bits_to_name_grouping(n_levels: int) -> np.ndarray:
    """Log2 of the ways to put the levels into 0, 1, 2, ... groups, which are Stirling numbers of the second kind."""
    bits = np.append(0.0, np.full(MOST_GROUPS, -np.inf))
    for _ in range(n_levels):
        bits = np.append(-np.inf, np.logaddexp2(bits[1:] + np.log2(np.arange(1, MOST_GROUPS + 1)), bits[:-1]))
    return bits
