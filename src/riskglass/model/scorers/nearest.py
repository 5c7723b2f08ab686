"""An exact search for the nearest points, whose answer does not depend on the route that it takes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from riskglass.model.scorers.base import FEW_ROWS, row_blocks

_MOST_COLUMNS_FOR_A_TREE = 12
_FEWEST_COLUMNS_FOR_PRODUCTS = 48
_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class Search:
    """Among `points`, of shape (points, columns), by Euclidean distance."""

    points: np.ndarray

    def nearest(self, queries: np.ndarray, count: int) -> np.ndarray:
        """The places of the `count` nearest points to each query, in the points' order. The earlier wins a tie.

        The quick routes round in their own ways. Where that could change who is a neighbour, the distances are
        measured again, so that one patient's prediction never depends on who else is in the table.
        """
        n_points, n_columns = self.points.shape
        if count == n_points:
            return np.tile(np.arange(count), (len(queries), 1))
        # A tree prunes only while the points far outnumber the corners of their space.
        if len(queries) > FEW_ROWS and n_columns <= _MOST_COLUMNS_FOR_A_TREE and n_points >= 200 << n_columns:
            found, is_clear = self._by_tree(queries, count)
        elif len(queries) <= FEW_ROWS or n_columns >= _FEWEST_COLUMNS_FOR_PRODUCTS:
            blocks = [
                self._by_products(queries[rows], count) for rows in row_blocks(len(queries), n_points, _CELLS_AT_ONCE)
            ]
            found, is_clear = map(np.concatenate, zip(*blocks, strict=True))
        else:
            found, is_clear = np.empty((len(queries), count), np.intp), np.zeros(len(queries), bool)
        if not is_clear.all():
            found[~is_clear] = self._by_measuring(queries[~is_clear], count)
        return np.sort(found, axis=1)

    def _by_tree(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        distances, found = self._tree.query(queries, count + 1)
        return found[:, :-1], distances[:, -1] > distances[:, -2] * (1 + 1e-9)

    def _by_products(self, queries: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        remoteness = self._half_lengths - queries @ self.points.T  # half the squared distance, less the query's part
        found = np.argpartition(remoteness, count, axis=1)[:, : count + 1]
        least = np.take_along_axis(remoteness, found, axis=1)
        rounding = 1e-9 * (self._half_lengths.max() + np.vecdot(queries, queries))
        return found[:, :-1], least[:, -1] > least[:, :-1].max(axis=1) + rounding

    def _by_measuring(self, queries: np.ndarray, count: int) -> np.ndarray:
        if len(queries) > FEW_ROWS:
            from riskglass.model.scorers.scanning import scan

            return scan(queries, self.points, count)
        distances = np.zeros((len(queries), len(self.points)))
        for own, theirs in zip(queries.T, self.points.T, strict=True):  # in the kernel's order
            distances += (theirs - own[:, None]) ** 2
        return np.argsort(distances, axis=1, kind="stable")[:, :count]

    @cached_property
    def _half_lengths(self) -> np.ndarray:
        return np.vecdot(self.points, self.points) / 2

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(self.points, leafsize=32)
