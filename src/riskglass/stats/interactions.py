"""What any model does with its variables, found by predicting for altered copies of some rows.

`predict` takes a matrix of (rows, variables) and gives (rows,) or (rows, outputs). Variables are its columns.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

Predict = Callable[[np.ndarray], np.ndarray]

_MOST_CELLS = 1 << 21  # in one call of `predict`


@dataclass(frozen=True, eq=False)
class FriedmanH:
    """Tables of (variables, variables). A pair is off the diagonal, and on it is a variable with all the others.

    `h_squared` is the share of the joint effect's variance that the separate effects leave over. It can be large for
    weak variables, so `size` has that remainder's root mean square, in the units of the predictions.
    """

    h_squared: np.ndarray
    size: np.ndarray


def partial_dependence(predict: Predict, matrix: np.ndarray, variables: Sequence[int], grid: np.ndarray) -> np.ndarray:
    """The mean prediction, (points, outputs), with every row's `variables` set to each row of `grid` in turn."""
    return _altered(predict, matrix, variables, grid[:, None, :]).mean(axis=1)


def friedman_h(predict: Predict, matrix: np.ndarray, variables: Sequence[int]) -> FriedmanH:
    """Friedman and Popescu (2008). It costs the square of the rows in predictions, for each variable and pair."""
    own = _centred(predict(matrix).reshape(len(matrix), -1))
    remainders, wholes = np.zeros((2, len(variables), len(variables)))
    alone = []
    for place, variable in enumerate(variables):
        # Row j with row i's value: the mean over j is the variable's dependence, and that over i is the others'.
        crossed = _altered(predict, matrix, [variable], matrix[:, None, [variable]])
        alone.append(_centred(crossed.mean(axis=1)))
        remainders[place, place] = np.mean((own - alone[place] - _centred(crossed.mean(axis=0))) ** 2)
        wholes[place, place] = np.mean(own**2)
    for a, b in combinations(range(len(variables)), 2):
        pair = [variables[a], variables[b]]
        joint = _centred(partial_dependence(predict, matrix, pair, matrix[:, pair]))
        remainders[a, b] = remainders[b, a] = np.mean((joint - alone[a] - alone[b]) ** 2)
        wholes[a, b] = wholes[b, a] = np.mean(joint**2)
    remainders[remainders <= 1e-20 * np.mean(own**2)] = 0  # rounding, which a pair without effect would magnify
    return FriedmanH(remainders / np.where(wholes > 0, wholes, np.inf), np.sqrt(remainders))


def shuffled_predictions(
    predict: Predict, matrix: np.ndarray, variables: Sequence[int], first: np.ndarray, second: np.ndarray
) -> np.ndarray:
    """Predictions for `interactions_by_performance`: (shuffles, repeats, rows, outputs).

    `first` and `second` are (repeats, rows), and each of their rows is a permutation. The shuffles are each variable
    by `first`, each variable by `second`, then each pair with its earlier variable by `first`.
    """
    shuffles = [{variable: order} for order in (first, second) for variable in variables]
    shuffles += [{a: first, b: second} for a, b in combinations(variables, 2)]
    values = [np.stack([matrix[order, column] for column, order in own.items()], axis=-1) for own in shuffles]
    return np.array([_altered(predict, matrix, list(own), new) for own, new in zip(shuffles, values, strict=True)])


def interactions_by_performance(losses: np.ndarray, n_variables: int, classification: bool) -> np.ndarray:
    """Oh's (2019) table for each repeat: (repeats, variables, variables). The diagonal has each variable's own loss.

    `losses` is (shuffles, repeats): the fall in accuracy, or the rise in RMSE, of each of `shuffled_predictions`. A
    positive cell is read as synergy. As in the source, its sign is reversed between the two kinds of outcome.
    """
    by_first, by_second, both = np.split(losses, [n_variables, 2 * n_variables])
    table, (a, b) = np.zeros((losses.shape[1], n_variables, n_variables)), np.triu_indices(n_variables, 1)
    table[:, a, b] = table[:, b, a] = ((by_first[a] + by_second[b] - both) * (1 if classification else -1)).T
    table[:, range(n_variables), range(n_variables)] = by_first.T
    return table


def _altered(predict: Predict, matrix: np.ndarray, variables: Sequence[int], values: np.ndarray) -> np.ndarray:
    """Shape (copies, rows, outputs). `values` is (copies, rows or 1, variables), and replaces those columns."""
    step, parts = max(1, _MOST_CELLS // matrix.size), []
    for start in range(0, len(values), step):
        some = values[start : start + step]
        copies = np.repeat(matrix[None], len(some), axis=0)
        copies[:, :, list(variables)] = some
        parts.append(predict(copies.reshape(-1, matrix.shape[1])).reshape(len(some), len(matrix), -1))
    return np.concatenate(parts)


def _centred(values: np.ndarray) -> np.ndarray:
    return values - values.mean(axis=0)
