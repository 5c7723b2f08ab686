"""Shapley values through shap, which is imported on first use. No patient's row serves as their background."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import numpy as np

from riskglass.errors import RiskglassError
from riskglass.model.calibrated import CalibratedScorer
from riskglass.model.reference import Reference
from riskglass.model.scorer import Scorer
from riskglass.model.trees import LEAF, TreeScorer

MOST_FOR_EXACT = 10  # variables, whose every subset is then scored
MOST_VARIABLES = 2000  # the time grows with their cube
_CELLS_AT_ONCE = 2**18
_SEEDING = threading.Lock()


def shapley_values(
    scorer: Scorer, matrix: np.ndarray, reference: Reference | None
) -> tuple[np.ndarray, np.ndarray, str]:
    """The baseline (outputs,) and values (rows, variables, outputs) before any calibration, and how they were got.

    A scorer that ignores some variables can list the others as `used_variables`, and the ignored then get exactly 0.
    """
    if isinstance(scorer, TreeScorer):
        return *_of_trees(scorer, matrix), "exact Shapley values of the trees"
    players = np.asarray(getattr(scorer, "used_variables", range(scorer.n_variables)), np.intp)
    if len(players) > MOST_VARIABLES:
        raise RiskglassError(
            f"This model uses {len(players):,} variables, and Shapley values take {MOST_VARIABLES:,} at most. "
            "Add [selection] to the plan, or use the model 'ebm', 'regression', 'forest' or 'xgboost'."
        )
    if reference is not None and reference.background:
        background, shares = np.array(reference.background, np.float64), np.array(reference.background_shares)
        against = "typical patients"
    else:
        background, shares, against = np.full((1, scorer.n_variables), np.nan), np.ones(1), "nothing recorded"
    method = f"{'exact' if len(players) <= MOST_FOR_EXACT else 'sampled'} Shapley values against {against}"
    return *_of_any(scorer, matrix, players, background, shares / shares.sum()), method


def _of_trees(scorer: TreeScorer, matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    (explainer, baseline), columns, variables = _tree_explainer(scorer), scorer.tested_columns(matrix), scorer.tests[0]
    contributions = np.zeros((len(matrix), scorer.n_variables, len(baseline)))
    if len(matrix):
        by_column = explainer.shap_values(np.ascontiguousarray(columns), check_additivity=False)
        # The levels of a category were columns of their own.
        np.add.at(contributions.swapaxes(0, 1), variables, by_column.reshape(*columns.shape, -1).swapaxes(0, 1))
    return baseline, contributions


@lru_cache(maxsize=4)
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


def _of_any(
    scorer: Scorer, matrix: np.ndarray, players: np.ndarray, background: np.ndarray, shares: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    import shap

    score = scorer.raw_scores if isinstance(scorer, CalibratedScorer) else scorer.scores
    baseline = shares @ score(background)
    contributions = np.zeros((len(matrix), scorer.n_variables, len(baseline)))
    # shap sees only which variables are present. Given values, it would take those within 1e-8 for equal.
    nobody, everybody = np.zeros((1, len(players))), np.ones(len(players))
    n_subsets = 2**MOST_FOR_EXACT if len(players) <= MOST_FOR_EXACT else 2 * len(players) + 700

    def mean_scores(present: np.ndarray, row: np.ndarray) -> np.ndarray:
        masks = np.zeros((len(present), 1, len(row)), bool)
        masks[:, 0, players] = present
        chunks = np.array_split(masks, min(len(masks), len(masks) * background.size // _CELLS_AT_ONCE + 1))
        scores = np.concatenate([score(np.where(chunk, row, background).reshape(-1, len(row))) for chunk in chunks])
        return shares @ scores.reshape(len(present), len(shares), -1)

    for place, row in enumerate(matrix if len(players) else ()):
        explainer = shap.KernelExplainer(lambda present, row=row: mean_scores(present, row), nobody)
        with _seeded():
            values = explainer.shap_values(everybody, nsamples=n_subsets, l1_reg=False, silent=True)
        contributions[place, players] = values.reshape(len(players), -1)
    return baseline, contributions


@contextmanager
def _seeded() -> Iterator[None]:
    """shap draws from NumPy's global generator. A patient must get the same reasons each time."""
    with _SEEDING:
        state = np.random.get_state()  # noqa: NPY002
        np.random.seed(0)  # noqa: NPY002
        try:
            yield
        finally:
            np.random.set_state(state)  # noqa: NPY002
