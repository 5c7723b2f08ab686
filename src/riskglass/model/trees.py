"""Binary trees as plain arrays: those of gradient boosting, whose leaves add up, and those of a forest, which vote."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from riskglass.kernel import kernel
from riskglass.model.calibrated import CalibratedScorer

MAX_DEPTH = 64
MAX_VARIABLES = 10**7
LEAF = -1


@dataclass(frozen=True, eq=False)
class TreeScorer(CalibratedScorer):
    """The raw score is `base` plus the value of the leaf that a row reaches in each tree.

    Attributes
    ----------
    width : int array of shape (1,)
        The number of variables.
    starts : int array of shape (trees + 1,)
        Tree t has the nodes `starts[t]:starts[t + 1]`, of which the first is its root.
    variables, levels, thresholds : arrays of shape (nodes,)
        A row goes left if its value is below the threshold, so one on the threshold goes right. Where `levels` is
        not -1, the value tested is 1 for that level and 0 for any other. A leaf's variable is -1.
    children : int array of shape (nodes, 3)
        The next node for left, right and missing, counted within the tree.
    covers : array of shape (nodes,)
        The training weight that reached each node, which is the background of the Shapley values.
    values : float32 array of shape (nodes, outputs)
    """

    kind: ClassVar[str] = "trees"

    width: np.ndarray
    base: np.ndarray
    starts: np.ndarray
    variables: np.ndarray
    levels: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    covers: np.ndarray
    values: np.ndarray

    def __post_init__(self) -> None:
        super().__post_init__()
        self._store(np.int64, "width", "starts", "variables", "levels", "children")
        self._store(np.float64, "base", "thresholds")
        self._store(np.float32, "covers", "values")
        n_nodes, outputs = self.variables.size, len(self.shift)
        if not (
            self.width.shape == (1,)
            and 0 < self.width[0] <= MAX_VARIABLES
            and self.base.shape == (outputs,)
            and self.variables.shape == self.levels.shape == self.thresholds.shape == self.covers.shape == (n_nodes,)
            and self.children.shape == (n_nodes, 3)
            and self.values.shape == (n_nodes, outputs)
            and self.starts.ndim == 1
            and len(self.starts) > 1
            and (self.starts[0], self.starts[-1]) == (0, n_nodes)
            and (self.starts[1:] > self.starts[:-1]).all()
            and ((self.variables >= LEAF) & (self.variables < self.width[0]) & (self.covers > 0)).all()
            and ((self.levels >= -1) & (self.levels < MAX_VARIABLES)).all()
        ):
            raise ValueError("its trees' arrays do not fit together")
        self._check_branches()

    @property
    def n_variables(self) -> int:
        return int(self.width[0])

    @property
    def trees(self) -> list[slice]:
        return [slice(first, end) for first, end in pairwise(self.starts.tolist())]

    @cached_property
    def _next_nodes(self) -> np.ndarray:
        return np.ascontiguousarray(self.children + np.repeat(self.starts[:-1], np.diff(self.starts))[:, None])

    def raw_scores(self, matrix: np.ndarray) -> np.ndarray:
        if matrix.ndim != 2 or matrix.shape[1] != self.n_variables:
            raise ValueError(f"The trees take {self.n_variables} variables, not a matrix of shape {matrix.shape}.")
        scores = np.tile(self.base, (len(matrix), 1))
        if len(matrix):
            nodes = (self.starts, self.variables, self.levels, self.thresholds, self._next_nodes, self.values)
            _add_leaves(np.require(matrix, np.float64, "CW"), *(np.require(a, None, "CW") for a in nodes), scores)
        return scores

    def _check_branches(self) -> None:
        """Every node is reached once from its own root, in few steps. The kernel and shap's C code rely on that."""
        forks = self.variables != LEAF
        own, sizes = self.children[forks], np.repeat(np.diff(self.starts), np.diff(self.starts))[forks]
        if ((own <= 0) | (own >= sizes[:, None])).any() or ((own[:, 2] != own[:, 0]) & (own[:, 2] != own[:, 1])).any():
            raise ValueError("a branch leaves its tree")
        reached, n_reached = self.starts[:-1], 0
        if np.bincount(self._next_nodes[forks, :2].ravel()).max(initial=0) > 1:
            raise ValueError("two branches meet")
        for _ in range(MAX_DEPTH + 1):
            n_reached += len(reached)
            reached = self._next_nodes[reached[forks[reached]], :2].ravel()
        if n_reached != len(forks):
            raise ValueError("a tree is too deep, or has loose nodes")


@dataclass(frozen=True, eq=False)
class VotingTreeScorer(TreeScorer):
    """A forest of classes: the leaves add up to each class's share of the vote."""

    kind: ClassVar[str] = "voting-trees"
    votes: ClassVar[bool] = True


@kernel
def _add_leaves(
    matrix: np.ndarray,
    starts: np.ndarray,
    variables: np.ndarray,
    levels: np.ndarray,
    thresholds: np.ndarray,
    next_nodes: np.ndarray,
    values: np.ndarray,
    scores: np.ndarray,
) -> None:
    for first in range(0, len(matrix), 512):  # a block of rows and one tree stay in the processor's cache
        for root in starts[:-1]:
            for row in range(first, min(first + 512, len(matrix))):
                node = np.uint64(root)
                while variables[node] != LEAF:
                    value = matrix[row, np.uint64(variables[node])]
                    tested = value if levels[node] < 0 else 1.0 * (value == levels[node])
                    node = np.uint64(next_nodes[node, 2 if value != value else int(tested >= thresholds[node])])
                for output in range(values.shape[1]):
                    scores[row, output] += values[node, output]
