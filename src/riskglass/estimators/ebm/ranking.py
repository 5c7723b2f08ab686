"""Ranking pairs of variables by their best four-quadrant split of the residuals (FAST; Lou et al. 2013).

Each bag ranks on its own training rows. Were the pairs chosen on all rows, the luckiest of thousands would look
good on the held-out rows too.
"""

from collections.abc import Sequence

import numpy as np

from riskglass.estimators.ebm.bags import IN_BAG, Bags, Term
from riskglass.estimators.ebm.lanes import larger, load, spread, store, zero_lanes
from riskglass.kernel import kernel

_BINS = 8
_MOST_ROWS = 100_000


def pair_gains(bags: Bags, pairs: Sequence[Term]) -> np.ndarray:
    """Shape (pairs, 8): for each bag, a chi-squared for the interaction that the present model leaves unexplained."""
    grid, rows, listed = bags.grid, slice(_MOST_ROWS), np.array(pairs, np.int64).reshape(-1, 2)
    coarse, runs = grid.axes.merged(_BINS, grid.axes.nominal)
    complete = coarse.counts[coarse.starts[:-1]] == 0  # such a variable needs no bin for missing
    runs = np.maximum(runs - complete[grid.axes.owner], 0).astype(np.uint8)
    n_bins = np.diff(coarse.starts) - complete
    bins = np.zeros(grid.bins[:, rows].shape, np.uint8)
    for variable in np.unique(listed):
        bins[variable] = runs[grid.axes.of(variable)].take(grid.bins[variable, rows])
    derivatives, scratch = zero_lanes(len(bins.T), 2), zero_lanes(int(n_bins[listed].max()) ** 2, 2)
    in_bag, best = IN_BAG[bags.rows.folds[rows]], zero_lanes(len(listed))
    for output in range(len(bags.rows.targets)):
        gradient, hessian = (derivative * in_bag for derivative in bags.derivatives(output, rows))
        derivatives[:, 0], derivatives[:, 1], gains = gradient, hessian, zero_lanes(len(listed))
        quadrant_gains(derivatives, bins, n_bins, listed, gains, scratch)
        dispersion = (gradient * gradient).sum(axis=0) / (hessian.sum(axis=0) + 1e-9)
        best = np.maximum(best, gains / (dispersion + 1e-9))
    return best


@kernel
def quadrant_gains(
    derivatives: np.ndarray,
    bins: np.ndarray,
    n_bins: np.ndarray,
    pairs: np.ndarray,
    gains: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Set each pair's largest gain from the contrast between diagonal quadrants, to which main effects add nothing.

    `derivatives` is (rows, 2, 8) and `sums` is (cells, 2, 8), with the gradient before the Hessian.
    """
    for pair in range(len(pairs)):
        down, across = bins[pairs[pair, 0]], bins[pairs[pair, 1]]
        height, width = n_bins[pairs[pair, 0]], 2 * n_bins[pairs[pair, 1]]
        for place in range(height * width):
            store(sums, place, 0)
        for row in range(len(down)):
            place = down[np.uint64(row)] * width + 2 * across[np.uint64(row)]
            store(sums, place, load(sums, place) + load(derivatives, 2 * row))
            store(sums, place + 1, load(sums, place + 1) + load(derivatives, 2 * row + 1))
        for i in range(height):  # running sums along each line of the table, then down it
            for place in range(i * width + 2, (i + 1) * width):
                store(sums, place, load(sums, place) + load(sums, place - 2))
        for place in range(width, height * width):
            store(sums, place, load(sums, place) + load(sums, place - width))
        best, bottom, right = spread(0), (height - 1) * width, width - 2
        for top in range(0, bottom, width):
            for left in range(0, right, 2):
                g0, h0 = load(sums, top + left), load(sums, top + left + 1)
                g1, h1 = load(sums, top + right) - g0, load(sums, top + right + 1) - h0
                g2, h2 = load(sums, bottom + left) - g0, load(sums, bottom + left + 1) - h0
                g3, h3 = load(sums, bottom + right) - g0 - g1 - g2, load(sums, bottom + right + 1) - h0 - h1 - h2
                v0, v1, v2, v3 = 1 / (1 + h0), 1 / (1 + h1), 1 / (1 + h2), 1 / (1 + h3)  # the 1 calms thin quadrants
                contrast = g0 * v0 - g1 * v1 - g2 * v2 + g3 * v3
                best = larger(best, contrast * contrast / (v0 + v1 + v2 + v3))
        store(gains, pair, best)
