"""A table as tree libraries take it, and their trees as a scorer in the table's own units.

A library is given bin numbers, never measurements. So each threshold is one of the cuts that single out
no patient, and the library's single precision cannot move a value across it.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from riskglass.estimators.ebm.grids import bin_edges
from riskglass.estimators.frames import Layout
from riskglass.model.scorers.tables import bin_values
from riskglass.model.scorers.trees import LEAF, TreeScorer

MOST_BINS = 255
_BEYOND = 1e100  # the threshold of a split that only parts the missing from the known


class Tree(NamedTuple):
    """One of a library's trees. A row goes left if its bin number is `last_left` or less. A leaf's `left` is -1."""

    columns: np.ndarray
    last_left: np.ndarray
    left: np.ndarray
    right: np.ndarray
    missing_left: np.ndarray
    covers: np.ndarray
    values: np.ndarray  # (nodes, outputs)


class TreeDesign:
    """One column for a number or an ordered category, and one for each level of an unordered one of three or more."""

    def __init__(self, matrix: np.ndarray, patients: np.ndarray, layout: Layout) -> None:
        self.edges = bin_edges(matrix, patients, layout, min(int(8 * np.sqrt(len(matrix))), MOST_BINS))
        columns = [
            (variable, level)
            for variable, (kind, levels) in enumerate(zip(layout.kinds, layout.levels, strict=True))
            for level in (range(len(levels)) if kind == "nominal" and len(levels) > 2 else [-1])
        ]
        self.variables, self.levels = np.array(columns).T

    def columns(self, matrix: np.ndarray) -> np.ndarray:
        """Bin numbers from 0, or 1 and 0 for a level, with NaN for missing."""
        bins = np.ascontiguousarray(bin_values(matrix, self.edges)[self.variables].T, np.float32) - 1
        columns = np.where(self.levels < 0, bins, bins == self.levels)
        columns[bins < 0] = np.nan
        return columns

    def scorer(self, kind: type[TreeScorer], trees: Sequence[Tree], base: np.ndarray) -> TreeScorer:
        nodes = Tree(*map(np.concatenate, zip(*trees, strict=True)))
        fork = nodes.left >= 0
        columns = np.where(fork, nodes.columns, 0)
        variables, levels = self.variables[columns], np.where(fork, self.levels[columns], -1)
        children = np.column_stack([nodes.left, nodes.right, np.where(nodes.missing_left, nodes.left, nodes.right)])
        return kind(
            slope=np.ones(1),
            shift=np.zeros(len(base)),
            width=np.array([len(self.edges)]),
            base=base,
            starts=np.cumsum([0, *(len(tree.left) for tree in trees)]),
            variables=np.where(fork, variables, LEAF),
            levels=levels,
            thresholds=np.where(fork, self._thresholds(variables, levels, nodes.last_left), 0.0),
            children=np.where(fork[:, None], children, 0),
            covers=np.maximum(nodes.covers, 1e-30),
            values=np.where(fork[:, None], 0.0, nodes.values),
        )

    def _thresholds(self, variables: np.ndarray, levels: np.ndarray, last_left: np.ndarray) -> np.ndarray:
        padded = [np.concatenate([[-_BEYOND], edges, [_BEYOND]]) for edges in self.edges]
        sizes = np.array([len(own) for own in padded])
        places = np.clip(last_left + 1, 0, sizes[variables] - 1).astype(np.intp)
        edges = np.concatenate(padded)[(np.cumsum(sizes) - sizes)[variables] + places]
        return np.where(levels < 0, edges, np.clip(last_left, -1, 1) + 0.5)
