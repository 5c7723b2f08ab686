"""From boosted tables to the finished model: averaged, purified and centred. None of it changes a prediction."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from riskglass.estimators.ebm.bags import Tables, Target, Term
from riskglass.estimators.ebm.grids import Grid
from riskglass.model.tables import TableScorer


def average(boosted: Sequence[Tables], shares: np.ndarray) -> Tables:
    """The mean over bags and styles, as (cells, outputs)."""
    totals: Tables = {}
    for tables, share in zip(boosted, shares, strict=True):
        for term, table in tables.items():
            totals[term] = totals.get(term, 0) + share * table.astype(np.float64)
    return {term: total.sum(axis=2).T / total.shape[2] for term, total in totals.items()}


def purify(table: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Split a pair's table, (height, width, outputs), into an effect of each variable and a pure interaction.

    Each line of the interaction has a weighted mean of zero (Lengerich et al. 2020).
    """
    height = len(weights)
    normal = np.diag(np.concatenate([weights.sum(axis=1), weights.sum(axis=0)]) * (1 + 1e-10) + 1e-10)
    normal[:height, height:], normal[height:, :height] = weights, weights.T
    weighted = weights[..., None] * table
    effects = np.linalg.solve(normal, np.concatenate([weighted.sum(axis=1), weighted.sum(axis=0)]))
    down, across = effects[:height], effects[height:]
    return down, across, table - down[:, None] - across


def assemble(
    grid: Grid, target: Target, tables: Tables, pairs: Collection[Term], monotone: Mapping[int, int]
) -> tuple[TableScorer, Tables]:
    """The scorer of the main effects and `pairs`, and the weight of the training rows in each term's cells.

    Any other pair in `tables` leaves only its main effects behind.
    """
    weights = {}
    for term in tables:
        shape = grid.shape(term)
        weights[term] = np.bincount(grid.cells(term), target.weights, np.prod(shape)).reshape(shape)
    final: Tables = {term: table * target.unit for term, table in tables.items() if len(term) == 1}
    pure: Tables = {}
    for pair in (term for term in tables if len(term) == 2):
        *effects, pure[pair] = purify(tables[pair].reshape(*weights[pair].shape, -1) * target.unit, weights[pair])
        for axis, variable in enumerate(pair):
            final[variable,] += effects[axis][grid.pair_bins[grid.axes.of(variable)]]
            np.moveaxis(pure[pair], axis, 0)[_never_seen(grid, variable, weights[pair].sum(axis=1 - axis))] = 0
    intercept = target.intercept.copy()
    for (variable,), table in final.items():
        if variable in monotone:  # the kernels hold this in single precision only
            table[1:] = monotone[variable] * np.maximum.accumulate(monotone[variable] * table[1:])
        mean = (weights[variable,][:, None] * table).sum(axis=0) / len(target.weights)
        intercept += mean
        table -= mean
        table[_never_seen(grid, variable, weights[variable,])] = 0
    final |= {pair: pure[pair] for pair in pairs}
    if len(intercept) > 1:  # adding the same to every class changes no risk
        final = {term: table - table.mean(axis=-1, keepdims=True) for term, table in final.items()}
    scorer = TableScorer.from_tables(intercept, grid.edges, [grid.pair_bins], final)
    return scorer, {term: weights[term] for term in final}


def _never_seen(grid: Grid, variable: int, weights: np.ndarray) -> np.ndarray:
    """The empty bins that have no neighbours to learn from. They contribute as the average patient does."""
    empty = weights == 0
    empty[1:] &= grid.axes.nominal[variable]
    return empty
