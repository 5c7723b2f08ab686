"""Edits to a model's tables. Each gives a new scorer with the same mean score on the training rows."""

import numpy as np
from scipy.optimize import isotonic_regression

from riskglass.model.scorers.tables import TableScorer


def without_term(scorer: TableScorer, term: int) -> TableScorer:
    """Terms are centred, so the intercept stays as it is."""
    tables = {variables: scorer.grid(index) for index, variables in enumerate(scorer.terms) if index != term}
    return scorer.with_tables(scorer.intercept, tables)


def with_monotone_shape(scorer: TableScorer, term: int, direction: int, weights: np.ndarray) -> TableScorer:
    """Replace a main effect by the nearest monotone one, given the weight of each bin. Missing keeps its effect."""
    tables = {variables: scorer.grid(index) for index, variables in enumerate(scorer.terms)}
    shape = tables[scorer.terms[term]] = scorer.grid(term).copy()
    shape[1:, 0] = isotonic_regression(shape[1:, 0], weights=weights[1:] + 1e-12, increasing=direction > 0).x
    return scorer.with_tables(scorer.intercept, tables)
