"""Shapley values, by the best method that a scorer allows. No patient's row serves as their background."""

from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from riskglass.errors import RiskglassError
from riskglass.messages import Message, Remedy
from riskglass.model.explain.coalitions import MOST_FOR_EXACT, coalitions, product_shapley
from riskglass.model.reference import Reference
from riskglass.model.scorers.base import Scorer, row_blocks
from riskglass.model.scorers.calibrated import CalibratedScorer
from riskglass.model.scorers.support_vectors import SupportVectorScorer
from riskglass.model.scorers.trees import LEAF, TreeScorer

MOST_VARIABLES = 2000  # for coalitions, whose time grows with the square of the variables or more
_CELLS_AT_ONCE = 2**18
_NEGLIGIBLE = 60  # a factor is kept above exp(-60), as it is divided by
_TREE_EXPLAINERS: WeakKeyDictionary[TreeScorer, Any] = WeakKeyDictionary()


def shapley_values(
    scorer: Scorer, matrix: np.ndarray, reference: Reference | None
) -> tuple[np.ndarray, np.ndarray, str]:
    """The baseline (outputs,) and values (rows, variables, outputs) before any calibration, and how they were got."""
    if isinstance(scorer, TreeScorer):
        return *_of_trees(scorer, matrix), "exact Shapley values of the trees"
    if reference is not None and reference.background:
        background, shares = np.array(reference.background, np.float64), np.array(reference.background_shares)
        shares, against = shares / shares.sum(), "typical patients"
    else:
        background, shares, against = np.full((1, scorer.n_variables), np.nan), np.ones(1), "nothing recorded"
    baseline = shares @ _own_scores(scorer, background)
    if isinstance(scorer, SupportVectorScorer):
        return baseline, _of_vectors(scorer, matrix, background, shares), f"exact Shapley values against {against}"
    method = f"{'exact' if len(scorer.used_variables) <= MOST_FOR_EXACT else 'sampled'} Shapley values"
    return baseline, _of_any(scorer, matrix, background, shares), f"{method} against {against}"


def _own_scores(scorer: Scorer, matrix: np.ndarray) -> np.ndarray:
    return scorer.raw_scores(matrix) if isinstance(scorer, CalibratedScorer) else scorer.scores(matrix)


def _of_trees(scorer: TreeScorer, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if scorer not in _TREE_EXPLAINERS:
        _TREE_EXPLAINERS[scorer] = _tree_explainer(scorer)
    (explainer, baseline), columns, variables = _TREE_EXPLAINERS[scorer], scorer.tested_columns(matrix), scorer.tests[0]
    contributions = np.zeros((len(matrix), scorer.n_variables, len(baseline)))
    if len(matrix):
        by_column = explainer.shap_values(np.ascontiguousarray(columns), check_additivity=False)
        # The levels of a category were columns of their own.
        np.add.at(contributions.swapaxes(0, 1), variables, by_column.reshape(*columns.shape, -1).swapaxes(0, 1))
    return baseline, contributions


def _tree_explainer(scorer: TreeScorer) -> tuple[Any, np.ndarray]:
    """shap's explainer and its baseline."""
    import shap

    leaf = scorer.variables == LEAF
    left, right, missing = np.where(leaf[:, None], -1, scorer.children).T
    nodes = {
        "children_left": left,
        "children_right": right,
        "children_default": missing,
        "features": np.where(leaf, -1, scorer.tests[2].astype(np.int32)),
        "thresholds": np.nextafter(scorer.thresholds, -np.inf),  # shap goes left on the threshold
        "values": scorer.values.astype(np.float64),
        "node_sample_weight": scorer.covers.astype(np.float64),
    }
    explainer = shap.TreeExplainer({"trees": [{key: own[tree] for key, own in nodes.items()} for tree in scorer.trees]})
    return explainer, scorer.base + np.ravel(explainer.expected_value)


def _of_vectors(
    scorer: SupportVectorScorer, matrix: np.ndarray, background: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    """The radial kernel is a product with a factor for each variable, so no coalition need be scored."""
    order = np.argsort(scorer.variables, kind="stable")
    players, firsts = np.unique(scorer.variables[order], return_index=True)
    rows, typical = (scorer.columns.of(part)[:, order, None] for part in (matrix, background))

    def factors(vectors: np.ndarray, columns: np.ndarray) -> np.ndarray:
        squares = (vectors - columns) ** 2
        squares = np.add.reduceat(squares, firsts) if len(firsts) < len(order) else squares
        return np.exp(np.maximum(-scorer.gamma * squares, -_NEGLIGIBLE))

    contributions = np.zeros((len(matrix), scorer.n_variables, scorer.n_outputs))
    for block in row_blocks(len(scorer.vectors), len(order) * len(typical)):
        vectors = scorer.vectors[block].T[order]
        absent = np.hstack([factors(vectors, columns) for columns in typical])
        worths = np.vstack([share * scorer.coefficients[block] for share in shares])
        for place, columns in enumerate(rows):
            present = np.tile(factors(vectors, columns), len(typical))
            contributions[place, players] += product_shapley(present, absent) @ worths
    return contributions


def _of_any(scorer: Scorer, matrix: np.ndarray, background: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A variable that the scorer ignores gets exactly 0."""
    players, contributions = scorer.used_variables, np.zeros((len(matrix), scorer.n_variables, scorer.n_outputs))
    if len(players) > MOST_VARIABLES:
        raise RiskglassError(
            Message(
                f"This model uses {len(players):,} variables, and its Shapley values take {MOST_VARIABLES:,} at most. "
                "Give ",
                Remedy("selection.keep"),
                ", or use the model 'ebm', 'regression', 'forest' or 'xgboost'.",
            )
        )
    members, weights = coalitions(len(players))
    for part in row_blocks(len(members), background.size, _CELLS_AT_ONCE):
        present = np.zeros((len(members[part]), 1, scorer.n_variables), bool)
        present[:, 0, players] = members[part]
        for place, row in enumerate(matrix):
            scores = _own_scores(scorer, np.where(present, row, background).reshape(-1, len(row)))
            contributions[place, players] += weights[:, part] @ (shares @ scores.reshape(len(present), len(shares), -1))
    return contributions
