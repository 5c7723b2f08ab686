"""C5.0's trees as plain arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from riskglass.model.scorers.base import MAX_VARIABLES
from riskglass.model.scorers.c50_walk import Committee
from riskglass.model.scorers.calibrated import CalibratedScorer


class Branch(NamedTuple):
    """One line of a printed tree. The root of a tree that is a single leaf has no condition."""

    depth: int
    condition: str
    counts: np.ndarray | None  # the training weight of each class, if the branch ends in a leaf


@dataclass(frozen=True, eq=False)
class C50Scorer(CalibratedScorer):
    """Nodes are in breadth-first order, starting with the roots, so the counts of children say where each is.

    A node with no routes sends `value <= threshold` to its first child. One with routes has a child for each level, or
    -1. A missing value, or a level without a child, goes to every child in proportion to its training weight.
    """

    kind: ClassVar[str] = "c50"
    votes: ClassVar[bool] = True

    width: np.ndarray  # (1,): the number of variables
    variables: np.ndarray  # (nodes,): -1 at a leaf
    thresholds: np.ndarray  # (nodes,)
    n_children: np.ndarray  # (nodes,)
    n_routes: np.ndarray  # (nodes,)
    routes: np.ndarray  # those of all nodes, end to end
    counts: np.ndarray  # (nodes, classes)
    priors: np.ndarray  # (classes,)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(np.int64, "width", "variables", "n_children", "n_routes", "routes")
        self._store(np.float64, "thresholds", "counts", "priors")
        if self.counts.ndim != 2 or self.routes.ndim != 1:
            raise ValueError("the trees' arrays are of the wrong kind")
        n_nodes, n_classes = self.counts.shape
        by_node = (self.variables, self.thresholds, self.n_children, self.n_routes)
        shapes = [array.shape for array in (self.width, self.priors, self.shift, *by_node)]
        if n_classes < 2 or shapes != [(1,), (n_classes,), (n_classes if n_classes > 2 else 1,), *[(n_nodes,)] * 4]:
            raise ValueError("the trees' arrays do not fit together")
        inner = self.variables >= 0
        if not (
            0 < self.n_variables <= MAX_VARIABLES
            and (self.variables < self.n_variables).all()
            and ((self.n_routes >= 0) & (self.n_routes <= len(self.routes) * inner)).all()
            and np.where(self.n_routes > 0, self.n_children >= 2, self.n_children == 2 * inner).all()
            and (self.n_children <= n_nodes).all()
            and self.n_trees > 0
            and self.n_routes.sum() == len(self.routes)
            and (self._first_child > np.arange(n_nodes)).all()
            and ((self.routes >= -1) & (self.routes < np.repeat(self.n_children, self.n_routes))).all()
        ):
            raise ValueError("the nodes do not form trees")
        if not ((self.counts >= 0).all() and (self.priors > 0).all()):
            raise ValueError("the trees have impossible weights")

    @property
    def n_variables(self) -> int:
        return int(self.width[0])

    @property
    def n_trees(self) -> int:
        return len(self.variables) - int(self.n_children.sum())

    @property
    def used_variables(self) -> np.ndarray:
        return np.unique(self.variables[self.variables >= 0])

    def raw_scores(self, matrix: np.ndarray) -> np.ndarray:
        return self.committee.probabilities(matrix)[:, -self.n_outputs :]

    def uncalibrated(self, matrix: np.ndarray) -> np.ndarray:
        return self.committee.log_odds(matrix)

    def branches(self, root: int, names: Sequence[str], levels: Sequence[Sequence[Any]]) -> Iterator[Branch]:
        """One tree in reading order. `levels` has a tuple for each variable, which is empty for a number."""
        waiting = [(root, -1, "")]
        while waiting:
            node, depth, condition = waiting.pop()
            variable = self.variables[node]
            if condition or variable < 0:
                yield Branch(max(depth, 0), condition, self.counts[node] if variable < 0 else None)
            for branch in reversed(range(self.n_children[node])):
                condition = f"{names[variable]} {self._answer(node, branch, levels[variable])}"
                waiting.append((self._first_child[node] + branch, depth + 1, condition))

    def _answer(self, node: int, branch: int, levels: Sequence[Any]) -> str:
        if not levels:
            return f"{'>' if branch else '≤'} {np.format_float_positional(self.thresholds[node], trim='-')}"
        codes = np.arange(len(levels))
        branches = self.committee.branches(np.full(len(codes), node), codes)
        taken = [str(levels[code]) for code in codes[branches == branch]]
        return f"= {taken[0]}" if len(taken) == 1 else f"in {{{', '.join(taken)}}}"

    @cached_property
    def _first_child(self) -> np.ndarray:
        return self.n_trees + np.cumsum(self.n_children) - self.n_children

    @cached_property
    def committee(self) -> Committee:
        n_trees, weights = self.n_trees, self.counts.sum(axis=1)
        parents, of_children = np.repeat(np.arange(len(weights)), self.n_children), weights[n_trees:] + 1e-100
        return Committee(
            roots=np.arange(n_trees),
            priors=self.priors,
            variables=self.variables,
            thresholds=self.thresholds,
            n_children=self.n_children,
            first_child=self._first_child,
            n_routes=self.n_routes,
            routes=self.routes,
            first_route=np.cumsum(self.n_routes) - self.n_routes,
            shares=np.append(np.ones(n_trees), of_children / np.bincount(parents, of_children)[parents]),
            leaf_values=np.column_stack([self.counts / np.maximum(weights, 1e-100)[:, None], weights]),
        )
