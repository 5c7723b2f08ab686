"""Binary trees as plain arrays: those of gradient boosting, whose leaves add up, and those of a forest, which vote."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from riskglass.model.scorers.base import FEW_ROWS, MAX_VARIABLES, row_blocks, sum_in_order
from riskglass.model.scorers.calibrated import CalibratedScorer

MAX_DEPTH = 64
LEAF = -1
_CELLS_AT_ONCE = 2**20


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
    def tests(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The variable and the level of each column that the trees test, and each node's column."""
        span = MAX_VARIABLES + 1
        keys, of_node = np.unique(np.maximum(self.variables, 0) * span + self.levels + 1, return_inverse=True)
        return keys // span, keys % span - 1, of_node.astype(np.uint32)

    def tested_columns(self, matrix: np.ndarray) -> np.ndarray:
        variables, levels, _ = self.tests
        values = np.asarray(matrix, np.float64).take(variables, axis=1)
        return values if (levels < 0).all() else np.where((levels < 0) | np.isnan(values), values, values == levels)

    def raw_scores(self, matrix: np.ndarray) -> np.ndarray:
        self._check_width(matrix)
        if len(matrix) <= FEW_ROWS:
            return sum_in_order(self.base, self._leaf_values(matrix))
        from riskglass.model.scorers.tree_walk import add_leaves

        scores, arrays = (
            np.tile(self.base, (len(matrix), 1)),
            (self.tests[2], self.thresholds, self._steps, self.values),
        )
        for rows in row_blocks(len(matrix), len(self.tests[0]), _CELLS_AT_ONCE):
            columns = np.ascontiguousarray(self.tested_columns(matrix[rows]))
            add_leaves(columns, self.starts, self._depths, *arrays, scores[rows])
        return scores

    def _leaf_values(self, matrix: np.ndarray) -> np.ndarray:
        """Shape (rows, trees, outputs). Each row goes down all the trees in step."""
        leaves = np.empty((len(matrix), len(self._depths)), np.intp)
        deepest_first, n_as_deep = self._by_depth
        for row, columns in enumerate(self.tested_columns(matrix)):
            nodes, has_gaps = self.starts[deepest_first], np.isnan(columns).any()
            for count in n_as_deep:
                going = nodes[:count]
                values = columns.take(self.tests[2].take(going))
                ways = 3 * going + (values >= self.thresholds.take(going))
                going[:] = self._steps.take(ways + 2 * np.isnan(values) if has_gaps else ways)
            leaves[row, deepest_first] = nodes
        return self.values.take(leaves, axis=0)

    @cached_property
    def _steps(self) -> np.ndarray:
        """Each node's three next nodes. A leaf leads to itself, so every row can take as many steps as any other."""
        in_all = self.children + np.repeat(self.starts[:-1], np.diff(self.starts))[:, None]
        stay = np.where((self.variables == LEAF)[:, None], np.arange(len(self.variables))[:, None], in_all)
        return stay.astype(np.uint32).ravel()

    @cached_property
    def _depths(self) -> np.ndarray:
        """Of each tree, or -1 for one with a node that its root does not reach within the limit."""
        depths, reached, next_nodes = np.full(len(self.variables), -1), self.starts[:-1], self._steps.reshape(-1, 3)
        for depth in range(MAX_DEPTH + 1):
            depths[reached] = depth
            reached = next_nodes[reached[self.variables[reached] != LEAF], :2].ravel()
            if not len(reached):
                break
        least, most = (extreme.reduceat(depths, self.starts[:-1]) for extreme in (np.minimum, np.maximum))
        return np.where(least < 0, -1, most)

    @cached_property
    def _by_depth(self) -> tuple[np.ndarray, list[int]]:
        """The trees from the deepest, and how many of them go on at each step."""
        counts = [int((self._depths > depth).sum()) for depth in range(self._depths.max())]
        return np.argsort(-self._depths, kind="stable"), counts

    def _check_branches(self) -> None:
        """Every node is reached once from its own root, in few steps. The kernel and shap's C code rely on that."""
        forks = self.variables != LEAF
        own, sizes = self.children[forks], np.repeat(np.diff(self.starts), np.diff(self.starts))[forks]
        if ((own <= 0) | (own >= sizes[:, None])).any() or ((own[:, 2] != own[:, 0]) & (own[:, 2] != own[:, 1])).any():
            raise ValueError("a branch leaves its tree")
        if np.bincount(self._steps.reshape(-1, 3)[forks, :2].ravel()).max(initial=0) > 1:
            raise ValueError("two branches meet")
        if self._depths.min() < 0:
            raise ValueError("a tree is too deep, or has loose nodes")


@dataclass(frozen=True, eq=False)
class VotingTreeScorer(TreeScorer):
    """A forest of classes: the leaves add up to each class's share of the vote."""

    kind: ClassVar[str] = "voting-trees"
    votes: ClassVar[bool] = True
