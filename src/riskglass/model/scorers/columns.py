"""The standardised columns in which the support vector machine and local regression measure distances."""

from typing import NamedTuple

import numpy as np

NUMBER, MISSING = -1, -2  # in `levels`, for the columns that are no level's indicator
FARTHEST = 1e12  # in SDs; an absurd value then gives an extreme score, never NaN


class Columns(NamedTuple):
    """Column c describes `variables[c]` as `levels[c]` says, less `centres[c]` and over `scales[c]`."""

    variables: np.ndarray
    levels: np.ndarray
    centres: np.ndarray
    scales: np.ndarray

    def check(self, n_variables: int, n_columns: int) -> None:
        if not n_columns or any(array.shape != (n_columns,) for array in self):
            raise ValueError("the columns do not match in length")
        if self.variables.min() < 0 or self.variables.max() >= n_variables or self.scales.min() < 1e-100:
            raise ValueError("a column's variable or scale is out of range")

    def of(self, matrix: np.ndarray) -> np.ndarray:
        """Shape (rows, columns). What is unknown takes the centre."""
        with np.errstate(over="ignore"):
            columns = np.subtract(expand(matrix, self.variables, self.levels), self.centres, order="C")
            columns /= self.scales
        columns[np.isnan(columns)] = 0
        return columns.clip(-FARTHEST, FARTHEST, out=columns)


def expand(matrix: np.ndarray, variables: np.ndarray, levels: np.ndarray) -> np.ndarray:
    """Shape (rows, columns): numbers as they are, and indicators of levels and of missing. NaN is unknown."""
    values = matrix[:, variables]
    if (levels == NUMBER).all():
        return values
    absent = np.isnan(values)
    return np.where(levels == MISSING, absent, np.where((levels == NUMBER) | absent, values, values == levels))
