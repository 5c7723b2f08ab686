"""Growing one tree: choosing each test by gain ratio, and sharing out the rows that lack a value."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.estimators.c50.branching import NO_ROUTES, count_patients, share_out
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

    def on(self, columns: np.ndarray) -> tuple[np.ndarray, float, np.ndarray]:
        """The column, threshold and routes, as the kernels take them."""
        return columns[self.variable], self.threshold, NO_ROUTES if self.routes is None else self.routes


@dataclass(eq=False)
class Node:
    counts: np.ndarray  # the training weight of each class
    question: Question | None = None
    children: list["Node"] = field(default_factory=list)

    @property
    def weight(self) -> float:
        return sum(self.counts.tolist())  # for a few classes, several times as fast as NumPy

    @property
    def leaf_errors(self) -> float:
        counts = self.counts.tolist()
        return sum(counts) - max(counts)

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

    Given each row's patient in `patients`, every branch holds enough of them that it describes none. The numbers
    must then be rounded up to the allowed cuts.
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
        test, room, n_rows = question.on(self.columns), np.empty(question.n_branches), len(cases.rows)
        for branch in range(len(room)):
            rows, weights = np.empty(n_rows, np.intp), np.empty(n_rows)
            n_taken = share_out(*test, *cases, branch, room, rows, weights)
            yield Cases(rows[:n_taken], weights[:n_taken])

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
        values = self._cut_columns.take(cases.rows, axis=1)
        ordered, least = (values, values.argsort(axis=1)), self.min_cases
        question = self._choose(cases, weight, ordered, least)
        while question and self.patients is not None:
            # A row that was shared among branches counts as that part of a patient.
            parts, counts = cases.weights / self._whole_weights[cases.rows], np.zeros(question.n_branches)
            count_patients(*question.on(self.columns), cases.rows, parts, self.patients, self._by_patient, counts)
            large = counts >= FEWEST_PATIENTS - ROUNDING
            if np.count_nonzero(large) >= 2:
                if question.routes is None:
                    return question
                renumbered = np.append(np.where(large, np.cumsum(large) - 1, -1), -1)
                return replace(question, routes=renumbered[question.routes])
            least *= 1.5
            question = self._choose(cases, weight, ordered, least) if 2 * least <= weight else None
        return question

    def _choose(
        self, cases: Cases, weight: float, ordered: tuple[np.ndarray, np.ndarray], least: float
    ) -> Question | None:
        """`ordered` has the values of the variables that are cut, and the order that sorts each."""
        y, found, room = self.y[cases.rows], np.zeros((len(self._cut_variables), 3)), np.empty((2, self.n_classes))
        best_cuts(*ordered, y, cases.weights, self._measured, least, room[0], room[1], found)
        tests, grouped = dict(zip(self._cut_variables, found.tolist(), strict=True)), {}
        for variable in self._grouped_variables:
            gain, split, grouped[variable] = self._group(variable, cases, y, weight, least)
            tests[variable] = [gain, split, 0.0]
        best, best_ratio, best_gain = None, 0.0, 0.0
        for variable in self._competitors(tests, weight):
            gain, split, threshold = tests[variable]
            ratio = gain / split
            if ratio <= 0.999 * best_ratio:
                continue
            question = grouped.get(variable) or Question(variable, threshold)
            if ratio > best_ratio + ROUNDING or (
                best and (question.n_branches, ROUNDING - gain) < (best.n_branches, -best_gain)
            ):
                best, best_ratio, best_gain = question, ratio, gain
        return best

    def _competitors(self, tests: dict[int, list[float]], weight: float) -> list[int]:
        """Gain ratio favours lopsided tests of little gain, so only those of at least average gain compete."""
        gains = {variable: test[0] for variable, test in tests.items() if test[0] > ROUNDING}
        if not gains:
            return []
        large = min(max(len(self.y) / self.n_classes / 500 - 1, 0), 1)
        floor = (1 - large) * sum(gains.values()) / len(gains) + large * 0.9 * math.log2(len(gains)) / weight
        return sorted(variable for variable, gain in gains.items() if gain >= 0.999 * floor)

    def _group(
        self, variable: int, cases: Cases, y: np.ndarray, weight: float, least: float
    ) -> tuple[float, float, Question]:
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
        gain, split = best_grouping(table, weight, least, penalties, best.copy(), best)
        routes = np.full(n_levels, -1)
        routes[seen] = np.unique(best, return_inverse=True)[1][start]
        return gain, split, Question(variable, routes=routes)

    @cached_property
    def _cut_variables(self) -> list[int]:
        return np.flatnonzero(~self.grouped).tolist()

    @cached_property
    def _grouped_variables(self) -> list[int]:
        return np.flatnonzero(self.grouped).tolist()

    @cached_property
    def _cut_columns(self) -> np.ndarray:
        return self.columns[~self.grouped] if self.grouped.any() else self.columns

    @cached_property
    def _whole_weights(self) -> np.ndarray:
        return np.broadcast_to(self.whole_weights, self.y.shape)

    @cached_property
    def _by_patient(self) -> np.ndarray:
        return np.zeros(0 if self.patients is None else self.patients.max() + 1)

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
