"""C5.0's trees as plain arrays."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from riskglass.model.calibrated import CalibratedScorer

_MOST_PATHS = 1 << 22  # followed at once: a row with missing values may reach every leaf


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

    sizes: np.ndarray  # the number of variables, and of trees
    variables: np.ndarray  # (nodes,): -1 at a leaf
    thresholds: np.ndarray  # (nodes,)
    n_children: np.ndarray  # (nodes,)
    n_routes: np.ndarray  # (nodes,)
    routes: np.ndarray  # those of all nodes, end to end
    counts: np.ndarray  # (nodes, classes)
    priors: np.ndarray  # (classes,)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(np.int64, "sizes", "variables", "n_children", "n_routes", "routes")
        self._store(np.float64, "thresholds", "counts", "priors")
        if self.counts.ndim != 2 or self.routes.ndim != 1:
            raise ValueError("the trees' arrays are of the wrong kind")
        n_nodes, n_classes = self.counts.shape
        by_node = (self.variables, self.thresholds, self.n_children, self.n_routes)
        shapes = [array.shape for array in (self.sizes, self.priors, self.shift, *by_node)]
        if n_classes < 2 or shapes != [(2,), (n_classes,), (n_classes if n_classes > 2 else 1,), *[(n_nodes,)] * 4]:
            raise ValueError("the trees' arrays do not fit together")
        inner = self.variables >= 0
        if not (
            0 < self.n_trees <= n_nodes
            and 0 < self.n_variables < 1 << 24
            and (self.variables < self.n_variables).all()
            and ((self.n_routes >= 0) & (self.n_routes <= len(self.routes) * inner)).all()
            and np.where(self.n_routes > 0, self.n_children >= 2, self.n_children == 2 * inner).all()
            and (self.n_children <= n_nodes).all()
            and (self.n_trees + self.n_children.sum(), self.n_routes.sum()) == (n_nodes, len(self.routes))
            and (self._first_child > np.arange(n_nodes)).all()
            and ((self.routes >= -1) & (self.routes < np.repeat(self.n_children, self.n_routes))).all()
        ):
            raise ValueError("the nodes do not form trees")
        if not ((self.counts >= 0).all() and (self.priors > 0).all()):
            raise ValueError("the trees have impossible weights")

    @property
    def n_variables(self) -> int:
        return int(self.sizes[0])

    @property
    def n_trees(self) -> int:
        return int(self.sizes[1])

    @property
    def used_variables(self) -> np.ndarray:
        return np.unique(self.variables[self.variables >= 0])

    def raw_scores(self, matrix: np.ndarray) -> np.ndarray:
        return self._probabilities(matrix)[:, -len(self.shift) :]

    def uncalibrated(self, matrix: np.ndarray) -> np.ndarray:
        """No probability here is 0 or 1, so the log-odds need no softening."""
        logs = np.log(np.maximum(self._probabilities(matrix), 1e-300))
        return logs[:, 1:] - logs[:, :1] if len(self.priors) == 2 else logs

    def _probabilities(self, matrix: np.ndarray) -> np.ndarray:
        if self.n_trees == 1:
            return self._tree(0, matrix)[1]
        # One more vote, shared by all the classes, keeps a unanimous committee's log-odds finite.
        support = self.tally(matrix) + 1 / len(self.priors)
        return support / support.sum(axis=1, keepdims=True)

    def tally(self, matrix: np.ndarray) -> np.ndarray:
        """Shape (rows, classes). Each tree votes for its class, with its probability of that class."""
        votes, rows = np.zeros((len(matrix), len(self.priors))), np.arange(len(matrix))
        for root in range(self.n_trees):
            chosen, probabilities = self._tree(root, matrix)
            votes[rows, chosen] += probabilities[rows, chosen]
        return votes

    def _tree(self, root: int, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """One tree's class for each row, and its probabilities: the leaves' shares, drawn towards the priors."""
        step = max(1, _MOST_PATHS // len(self.variables))
        reached = [self._reach(root, matrix[start : start + step]) for start in range(0, max(len(matrix), 1), step)]
        shares, weights = np.hsplit(np.concatenate(reached), [-1])
        return shares.argmax(axis=1), (weights * shares + self.priors) / (weights + 1)

    def _reach(self, root: int, matrix: np.ndarray) -> np.ndarray:
        """The mean of `_leaf_values` over the leaves that each row reaches."""
        rows, nodes, fractions = np.arange(len(matrix)), np.full(len(matrix), root), np.ones(len(matrix))
        ended = []
        while (inner := self.variables[nodes] >= 0).any():
            ended.append((rows[~inner], nodes[~inner], fractions[~inner]))
            rows, nodes, fractions = rows[inner], nodes[inner], fractions[inner]
            branches = self._branches(nodes, matrix[rows, self.variables[nodes]])
            copies = np.where(branches < 0, self.n_children[nodes], 1)
            nodes = self._first_child[nodes] + np.maximum(branches, 0)
            if (branches < 0).any():
                rows, nodes, fractions, shared = (np.repeat(a, copies) for a in (rows, nodes, fractions, branches < 0))
                nodes += np.arange(len(nodes)) - np.repeat(np.cumsum(copies) - copies, copies)
                fractions[shared] *= self._shares[nodes[shared]]
        rows, nodes, fractions = map(np.concatenate, zip(*ended, (rows, nodes, fractions), strict=True))
        return np.column_stack([np.bincount(rows, fractions * part[nodes], len(matrix)) for part in self._leaf_values])

    def _branches(self, nodes: np.ndarray, values: np.ndarray) -> np.ndarray:
        n_routes = self.n_routes[nodes]
        branches = np.where(np.isnan(values) | (n_routes > 0), -1, values > self.thresholds[nodes])
        routed = (values >= 0) & (values < n_routes)
        branches[routed] = self.routes[self._first_route[nodes[routed]] + values[routed].astype(np.intp)]
        return branches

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
        taken = [str(levels[code]) for code in codes[self._branches(np.full(len(codes), node), codes) == branch]]
        return f"= {taken[0]}" if len(taken) == 1 else f"in {{{', '.join(taken)}}}"

    @cached_property
    def _first_child(self) -> np.ndarray:
        return self.n_trees + np.cumsum(self.n_children) - self.n_children

    @cached_property
    def _first_route(self) -> np.ndarray:
        return np.cumsum(self.n_routes) - self.n_routes

    @cached_property
    def _shares(self) -> np.ndarray:
        """Each node's part of the weight of its parent's children."""
        parents = np.repeat(np.arange(len(self.variables)), self.n_children)
        weights = self.counts[self.n_trees :].sum(axis=1) + 1e-100
        return np.append(np.ones(self.n_trees), weights / np.bincount(parents, weights)[parents])

    @cached_property
    def _leaf_values(self) -> np.ndarray:
        """Shape (classes + 1, nodes): each class's share of a node, then the node's weight."""
        weights = self.counts.sum(axis=1)
        return np.vstack([self.counts.T / np.maximum(weights, 1e-100), weights])
