"""The kernel that takes many rows down the trees of a `TreeScorer`."""

import numpy as np

from riskglass.kernel import kernel

_BLOCK = 256  # rows


@kernel
def add_leaves(
    columns: np.ndarray,
    starts: np.ndarray,
    depths: np.ndarray,
    tested: np.ndarray,
    thresholds: np.ndarray,
    next_nodes: np.ndarray,
    values: np.ndarray,
    scores: np.ndarray,
) -> None:
    """A block of rows goes down one tree in step and without a branch, so that their look-ups overlap."""
    nodes = np.empty(_BLOCK, np.uint32)
    for first in range(0, len(columns), _BLOCK):
        block = columns[first : first + _BLOCK]
        for tree in range(len(depths)):
            nodes[:] = starts[tree]
            for _ in range(depths[tree]):
                for row in range(np.uint64(len(block))):
                    node = nodes[row]
                    value = block[row, tested[node]]
                    way = np.uint64(value >= thresholds[node]) + np.uint64(2) * np.uint64(value != value)
                    nodes[row] = next_nodes[np.uint64(3) * node + way]
            for output in range(values.shape[1]):
                totals = scores[first:, output]
                for row in range(np.uint64(len(block))):
                    totals[row] += values[nodes[row], output]
