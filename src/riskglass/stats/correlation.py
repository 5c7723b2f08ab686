"""The filter for correlated variables."""

import numpy as np

FEWEST_PAIRS = 10  # a few rows correlate by chance


def uncorrelated(matrix: np.ndarray, limit: float) -> np.ndarray:
    """A mask of the columns to keep: each is dropped if its |r| with an earlier kept one is above `limit`.

    Pearson's r is taken over the rows that have both values, if there are ten or more. The outcome plays no part.
    """
    known = ~np.isnan(matrix)
    centred = np.where(known, matrix - np.nansum(matrix, axis=0) / np.maximum(known.sum(axis=0), 1), 0).T
    counted, squared, kept = known.T.astype(float), centred**2, np.ones(matrix.shape[1], bool)
    for column in range(len(kept)):
        if not kept[column]:
            continue
        later = slice(column + 1, None)
        n, own_sum, own_squares = np.array([counted[column], centred[column], squared[column]]) @ counted[later].T
        sums, products = np.array([counted[column], centred[column]]) @ centred[later].T
        spreads = (n * own_squares - own_sum**2) * (n * (squared[later] @ counted[column]) - sums**2)
        # Rounding leaves a constant column a trace of spread, which is no evidence of anything.
        varies = spreads > 1e-12 * n**2 * own_squares * (squared[later] @ counted[column])
        kept[later] &= ~((n >= FEWEST_PAIRS) & varies & ((n * products - own_sum * sums) ** 2 > limit**2 * spreads))
    return kept
