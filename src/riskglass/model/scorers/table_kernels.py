"""Kernels that find each value's bin and add up table entries. Bin 0 holds the missing values.

A value on an edge belongs to the bin above it: bins are [low, high).
"""

from typing import Any, Literal

import numpy as np
from numba import types

from riskglass.kernel import inner_kernel, typed_kernel

_BLOCK = 256  # rows searched in step, so that their memory look-ups overlap


def _array(dtype: Any, dimensions: int, layout: Literal["A", "C"] = "C") -> Any:
    return types.Array(dtype, dimensions, layout, readonly=True)


_MATRIX, _FLOATS, _INTEGERS = _array(types.float64, 2, "A"), _array(types.float64, 1), _array(types.int64, 1)


@inner_kernel
def _search_block(matrix: np.ndarray, first: int, edges: np.ndarray, edge_starts: np.ndarray, bins: np.ndarray) -> None:
    """Fill `bins`, of shape (variables, block), for the rows from `first` on: a binary search without branches."""
    n_rows = np.uint64(min(_BLOCK, matrix.shape[0] - first))
    values = np.empty(_BLOCK)
    for variable in range(matrix.shape[1]):
        own = edges[edge_starts[variable] : edge_starts[variable + 1]]
        below = bins[variable]
        for row in range(n_rows):
            values[row] = matrix[np.uint64(first) + row, variable]
            below[row] = 0
        remaining = len(own) + 1
        while remaining > 1:
            half = np.uint32(remaining // 2)
            probes = own[half - 1 :]
            for row in range(n_rows):
                below[row] += half * np.uint32(probes[below[row]] <= values[row])
            remaining -= remaining // 2
        for row in range(n_rows):
            below[row] += np.uint32(values[row] == values[row])


@typed_kernel(_MATRIX, _FLOATS, _INTEGERS, types.uint16[:, ::1])
def find_bins(matrix: np.ndarray, edges: np.ndarray, edge_starts: np.ndarray, bins: np.ndarray) -> None:
    """Fill `bins`, of shape (variables, rows)."""
    block = np.empty((matrix.shape[1], _BLOCK), np.uint32)
    for first in range(0, matrix.shape[0], _BLOCK):
        _search_block(matrix, first, edges, edge_starts, block)
        for variable in range(matrix.shape[1]):
            for row in range(min(_BLOCK, matrix.shape[0] - first)):
                bins[variable, first + row] = block[variable, row]


@typed_kernel(
    _MATRIX, _FLOATS, _INTEGERS, _INTEGERS, _array(types.int64, 2), _INTEGERS, _array(types.float64, 2), _FLOATS
)
def sum_tables(
    matrix: np.ndarray,
    edges: np.ndarray,
    edge_starts: np.ndarray,
    pair_bins: np.ndarray,
    term_variables: np.ndarray,
    term_starts: np.ndarray,
    values: np.ndarray,
    intercept: np.ndarray,
) -> np.ndarray:
    """Scores of shape (outputs, rows). The arrays are those of a `TableScorer`."""
    scores = np.empty((len(intercept), matrix.shape[0]))
    block = np.empty((matrix.shape[1], _BLOCK), np.uint32)
    for first in range(0, matrix.shape[0], _BLOCK):
        _search_block(matrix, first, edges, edge_starts, block)
        n_rows = np.uint64(min(_BLOCK, matrix.shape[0] - first))
        for output in range(len(intercept)):
            total = scores[output, first:]
            for row in range(n_rows):
                total[row] = intercept[output]
            for term in range(len(term_variables)):
                a, b = term_variables[term, 0], term_variables[term, 1]
                table, bins_a, bins_b = values[term_starts[term] :, output], block[a], block[b]
                if b < 0:
                    for row in range(n_rows):
                        total[row] += table[bins_a[row]]
                    continue
                coarse_a = pair_bins[edge_starts[a] + 2 * a :]
                coarse_b = pair_bins[edge_starts[b] + 2 * b : edge_starts[b + 1] + 2 * b + 2]
                width = coarse_b[-1] + 1
                for row in range(n_rows):
                    total[row] += table[np.uint64(coarse_a[bins_a[row]] * width + coarse_b[bins_b[row]])]
    return scores
