"""Scorers: what an estimator hands over after learning. They are plain arrays, so they outlive any library.

A scorer reads a float64 matrix of shape (rows, variables): numbers as measured, categories as level codes, and NaN
for missing. Its scores have shape (rows, outputs): one column of log-odds for a binary outcome, one column in the
outcome's units for a continuous one, and one column for each class otherwise.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from riskglass.data.schema import Task


@dataclass(frozen=True, eq=False)
class Scorer(ABC):
    """Every field is a numeric array. `__post_init__` raises ValueError where they do not fit together."""

    kind: ClassVar[str]  # its name in the model file
    # Its error over the spread of its refits. Refits cannot show a bias that they all share.
    error_to_spread: ClassVar[float] = 1.0

    @property
    @abstractmethod
    def n_variables(self) -> int: ...

    @abstractmethod
    def scores(self, matrix: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def rescaled(self, slope: float, shift: float | np.ndarray) -> Self:
        """The scorer whose scores are `slope * scores + shift`, for recalibration."""

    def _store(self, dtype: type, *names: str, **dimensions: int) -> None:
        """Keep these fields as contiguous, finite arrays of `dtype`. Those given by keyword have so many axes.

        Kernels do not check bounds or types, and the arrays may come from a file.
        """
        for name in (*names, *dimensions):
            array = np.asarray(getattr(self, name))
            if array.dtype.kind != np.dtype(dtype).kind or array.ndim != dimensions.get(name, array.ndim or 1):
                raise ValueError(f"{name} has the wrong shape or type")
            with np.errstate(over="ignore"):
                array = np.ascontiguousarray(array, dtype)
            if not np.isfinite(array).all():
                raise ValueError(f"{name} is not finite")
            object.__setattr__(self, name, array)

    def arrays(self) -> dict[str, np.ndarray]:
        """The keyword arguments that build this scorer again."""
        return {field.name: getattr(self, field.name) for field in fields(self)}


@dataclass(frozen=True, eq=False)
class AdditiveScorer(Scorer):
    """An intercept of shape (outputs,) plus one contribution for each term, centred on the training rows."""

    intercept: np.ndarray

    @cached_property
    def terms(self) -> list[tuple[int, ...]]:
        """The matrix columns of each term. Unless a scorer says otherwise, it has one main effect for each."""
        return [(variable,) for variable in range(self.n_variables)]

    @abstractmethod
    def term_scores(self, term: int, values: np.ndarray) -> np.ndarray:
        """One term's contribution, (rows, outputs), at `values` of shape (rows, the term's variables)."""

    def contributions(self, matrix: np.ndarray) -> np.ndarray:
        """Shape (rows, terms, outputs). With the intercept they sum to the scores."""
        contributions = np.empty((len(matrix), len(self.terms), len(self.intercept)))
        for term, variables in enumerate(self.terms):
            contributions[:, term] = self.term_scores(term, matrix[:, variables])
        return contributions

    def importances(self, matrix: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Each term's mean absolute contribution over the rows of `matrix` and the outputs."""
        sizes = (np.abs(self.term_scores(term, matrix[:, columns])) for term, columns in enumerate(self.terms))
        return np.array([np.average(size.mean(axis=1), weights=weights) for size in sizes])


def to_predictions(scores: np.ndarray, task: Task) -> np.ndarray:
    """Risks of shape (rows,) if binary, risks of shape (rows, classes) if multiclass, or values of shape (rows,)."""
    if task == "continuous":
        return scores[..., 0]
    if task == "binary":
        return 1 / (1 + np.exp(-np.maximum(scores[..., 0], -700)))
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
