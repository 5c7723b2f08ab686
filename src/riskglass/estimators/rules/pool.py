"""Many rules at once, as arrays: read off trees, simplified without loss, and matched against rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from riskglass.estimators.rules.kernels import cover

_BLOCK_CELLS = 2**22


@dataclass(frozen=True, eq=False)
class Pool:
    """Each rule is a row of `variables` with a mask of bins for each, and -1 in both beyond its last condition."""

    variables: np.ndarray
    masks: np.ndarray

    def __len__(self) -> int:
        return len(self.variables)

    def __getitem__(self, rules: Any) -> "Pool":
        return Pool(self.variables[rules], self.masks[rules])

    def __add__(self, other: "Pool") -> "Pool":
        return Pool(np.vstack([self.variables, other.variables]), np.vstack([self.masks, other.masks]))

    @property
    def lengths(self) -> np.ndarray:
        return (self.variables >= 0).sum(axis=1)

    def over_variables(self, values: np.ndarray) -> np.ndarray:
        """For each rule, the sum of `values` over the variables that it uses."""
        return np.append(values, 0)[self.variables].sum(axis=1)

    def holds(self, bins: np.ndarray) -> np.ndarray:
        """Whether each rule fires on each row: shape (rules, rows)."""
        holds = np.ones((len(self), bins.shape[1]), np.uint8)
        cover(bins, self.variables, self.masks, holds)
        return holds.view(bool)

    def coverage(self, bins: np.ndarray) -> np.ndarray:
        """`holds` as bit sets: shape (rules, words)."""
        n_rows = bins.shape[1]
        bits, step = np.zeros((len(self), -(-n_rows // 64) * 8), np.uint8), max(_BLOCK_CELLS // n_rows, 1)
        for first in range(0, len(self), step):
            holds = self[first : first + step].holds(bins)
            bits[first : first + step, : -(-n_rows // 8)] = np.packbits(holds, axis=1, bitorder="little")
        return bits.view(np.int64)


def extract(trees: list[np.ndarray], seen: np.ndarray, max_conditions: int) -> tuple[Pool, np.ndarray]:
    """The distinct paths of at most `max_conditions` variables, and in how many trees each is a leaf.

    Bounds on one variable merge into one condition, which changes no prediction. A path that would need one more
    variable ends there, and counts as a leaf. `seen` is each variable's mask of the bins that training had.
    """
    sizes = [len(tree) for tree in trees]
    nodes = np.cumsum([0, *sizes[:-1]])
    variable, mask, child = np.concatenate(trees)[:, :3].T
    child = child + np.repeat(nodes, sizes)
    paths = Pool(*np.full((2, len(nodes), min(max_conditions, len(seen))), -1))
    found, ends = [], []
    while len(nodes):
        fits = (paths.variables == variable[nodes, None]) | (paths.variables < 0)
        goes_on = (variable[nodes] >= 0) & fits.any(axis=1)
        found.append(np.hstack([paths.variables, paths.masks]))
        ends.append(~goes_on)
        parents = np.tile(np.flatnonzero(goes_on), 2)
        right, split = np.arange(len(parents)) >= len(parents) // 2, nodes[parents]
        paths, slots = paths[parents], (np.arange(len(parents)), fits.argmax(axis=1)[parents])
        paths.variables[slots] = variable[split]
        paths.masks[slots] &= np.where(right, ~mask[split], mask[split]) & seen[variable[split]]
        nodes = child[split] + right
    return _merged(np.vstack(found)[len(trees) :], np.concatenate(ends)[len(trees) :])


def _merged(paths: np.ndarray, ends: np.ndarray) -> tuple[Pool, np.ndarray]:
    variables, masks = np.hsplit(paths, 2)
    order = np.argsort(variables.astype(np.uint64), axis=1, kind="stable")  # so that -1 comes last
    variables, masks = (np.take_along_axis(part, order, axis=1) for part in (variables, masks))
    keys = np.ascontiguousarray(np.hstack([variables, masks])).view(f"V{8 * paths.shape[1]}").ravel()
    _, first, copies = np.unique(keys, return_index=True, return_inverse=True)
    return Pool(variables[first], masks[first]), np.bincount(copies, ends, len(first))
