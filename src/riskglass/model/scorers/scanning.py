"""The kernel that finds nearest points by measuring the distance to every one."""

import numpy as np

from riskglass.kernel import kernel

_TILE = 128  # points whose distances are summed at a time, so that they stay in the cache


@kernel
def scan(queries: np.ndarray, points: np.ndarray, count: int) -> np.ndarray:
    """The `count` nearest points to each query, nearest first, and the earlier on a tie.

    Differences are squared as they are. A matrix product would let rounding break ties, and so make one patient's
    prediction depend on who else is in the table.
    """
    found = np.zeros((len(queries), count), np.int64)
    least = np.full((len(queries), count), np.inf)
    tile, distances = np.zeros((points.shape[1], _TILE)), np.empty(_TILE)
    for first in range(0, len(points), _TILE):
        size = min(_TILE, len(points) - first)
        for column in range(points.shape[1]):
            for point in range(size):
                tile[column, point] = points[first + point, column]
        for query in range(len(queries)):
            for point in range(_TILE):
                distances[point] = 0.0
            for column in range(points.shape[1]):
                value = queries[query, column]
                for point in range(_TILE):
                    distances[point] += (tile[column, point] - value) ** 2
            bound = least[query, count - 1]
            for point in range(size):
                if distances[point] < bound:
                    place = count - 1
                    while place and least[query, place - 1] > distances[point]:
                        least[query, place], found[query, place] = least[query, place - 1], found[query, place - 1]
                        place -= 1
                    least[query, place], found[query, place] = distances[point], first + point
                    bound = least[query, count - 1]
    return found
