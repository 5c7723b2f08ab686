"""An exact search for the nearest points, by Euclidean distance.

A matrix product quickly rules out most points. The rest are measured one by one, because the product's rounding would
break ties, and so make one patient's prediction depend on who else is in the table.
"""

import numpy as np

from riskglass.kernel import kernel
from riskglass.model.scorers.base import row_blocks

_POINTS_AT_ONCE, _PRODUCTS_AT_ONCE = 512, 2**16  # so that the products stay in the cache
_RUN = 64  # points that are ruled out together, in vector instructions
_ROUNDING = 1e-9  # of the squared lengths: far more than a product can be wrong by


def nearest(points: np.ndarray, squares: np.ndarray, queries: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` nearest points to each query, in the points' order. The earlier wins a tie.

    `squares` are the points' squared lengths.
    """
    queries, size = np.ascontiguousarray(queries), max(_POINTS_AT_ONCE, count)
    found, least = np.zeros((len(queries), count), np.int64), np.full((len(queries), count), np.inf)
    own_squares = np.vecdot(queries, queries)
    slack = _ROUNDING * (squares.max() + own_squares)
    for rows in row_blocks(len(queries), size, _PRODUCTS_AT_ONCE):
        block, shifts = queries[rows], slack[rows] - own_squares[rows]
        doubled = -2 * block
        for first in range(0, len(points), size):
            products = doubled @ points[first : first + size].T
            if first == 0:
                limits = np.partition(products + squares[:size], count - 1)[:, count - 1] + slack[rows]
            _keep_nearest(points, squares, first, block, products, limits, shifts, found[rows], least[rows])
    return np.sort(found, axis=1)


@kernel
def _keep_nearest(
    points: np.ndarray,
    squares: np.ndarray,
    first: int,
    queries: np.ndarray,
    products: np.ndarray,
    limits: np.ndarray,
    shifts: np.ndarray,
    found: np.ndarray,
    least: np.ndarray,
) -> None:
    """Bring the points from `first` into each query's `found` and their squared distances, `least`, nearest first.

    A point's square plus its product is its squared distance, less the query's square. `limits` are on that scale,
    and `shifts` take a squared distance to it, with room for rounding.
    """
    last = found.shape[1] - 1
    for query in range(len(queries)):
        for start in range(0, products.shape[1], _RUN):
            run_squares, run_products = squares[first + start :], products[query, start : start + _RUN]
            limit, n_near = limits[query], 0
            for point in range(len(run_products)):
                n_near += run_squares[point] + run_products[point] <= limit
            if n_near == 0:
                continue
            for point in range(len(run_products)):
                if run_squares[point] + run_products[point] > limit:
                    continue
                distance, candidate = 0.0, first + start + point
                for column in range(points.shape[1]):
                    distance += (points[candidate, column] - queries[query, column]) ** 2
                if distance < least[query, last]:
                    place = last
                    while place and least[query, place - 1] > distance:
                        least[query, place], found[query, place] = least[query, place - 1], found[query, place - 1]
                        place -= 1
                    least[query, place], found[query, place] = distance, candidate
                    limit = min(limit, least[query, last] + shifts[query])
            limits[query] = limit
