"""XGBoost on Cox's partial likelihood, with one set of trees for each cause."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from riskglass.estimators.comparators.boosting import OBJECTIVES, Boosting, Run, trees_of
from riskglass.estimators.comparators.calibration import MOST_STRETCH, SLOPES, generator
from riskglass.estimators.comparators.tree_design import Tree, TreeDesign
from riskglass.estimators.linear.regression_solver import Axes, solve
from riskglass.estimators.survival import ScorerSurvival
from riskglass.estimators.training import TrainingSet
from riskglass.model.scorers.trees import TreeScorer

_SLOPE_PRECISION = 1e-10, 30  # the solver's tolerance and most steps


class XGBoostSurvival(ScorerSurvival, Boosting):
    """Gradient-boosted trees on each cause's log hazard ratio. The parameters are as for `XGBoostClassifier`, and

    Parameters
    ----------
    horizons, n_causes
        As for `PenalisedSurvival`.

    Attributes
    ----------
    n_rounds_ : int
        For the event of interest.
    scorer_ : TreeScorer
    baseline_ : BaselineHazard
    """

    def __init__(
        self,
        preset: str = "standard",
        n_rounds: int | Literal["auto"] = "auto",
        learning_rate: float | None = None,
        max_depth: int | None = None,
        gamma: float | None = None,
        subsample: float | None = None,
        colsample_bytree: float | None = None,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = -1,
        horizons: Sequence[float] = (),
        n_causes: int | None = None,
    ) -> None:
        super().__init__(
            preset, n_rounds, learning_rate, max_depth, gamma, subsample, colsample_bytree, random_state, n_jobs
        )
        self.horizons = horizons
        self.n_causes = n_causes

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """`y` has a status and a time. `groups` names each row's patient, whose rows stay together in inner folds."""
        self._check_settings()
        training, rng = self._training_set(X, y, sample_weight, groups), generator(self.random_state)
        self.design_ = TreeDesign(training.matrix, training.patients, self.layout_)
        training = training.in_order_of_time()
        columns, outputs = self.design_.columns(training.matrix), np.eye(self.n_causes_)
        self.n_rounds_, trees = 0, []
        for cause in training.causes_to_learn():
            targets = training.loss.encode(training.outcome_of(cause), training.weights)[0]
            final, folds, held_out = self._boost(_CoxRun, training, columns, targets, rng)
            factors = _calibration_slope(training, targets, folds, held_out) * outputs[cause - 1]
            trees += [tree._replace(values=tree.values * factors) for tree in trees_of(final.booster, 1)]
            if cause == 1:
                self.n_rounds_ = final.n_rounds
        scorer = self.design_.scorer(TreeScorer, trees or [_empty_tree(self.n_causes_)], np.zeros(self.n_causes_))
        scores = scorer.scores(training.matrix)
        means = np.average(scores, axis=0, weights=training.weights)
        self.scorer_, self.baseline_ = (
            scorer.rescaled(1.0, -means),
            self._sorted_outcomes(training).baseline(scores - means),
        )
        return self


class _CoxRun(Run):
    """With our own derivatives, for rows in order of time.

    XGBoost's leave the weights out of the risk sets. Its second derivative has no bound, so one patient could
    fill a leaf.
    """

    def __init__(
        self, training: TrainingSet, columns: np.ndarray, targets: np.ndarray, kept: np.ndarray, settings: dict
    ) -> None:
        super().__init__(training, columns, targets, kept, settings)
        self._loss, self._targets = training.loss, np.ascontiguousarray(targets[kept].T)[:, None]
        self._weights = self.rows.get_weight().astype(np.float64)[None]

    def _add_round(self, number: int) -> None:
        scores = self.booster.predict(self.rows, output_margin=True, training=True).astype(np.float64)
        residuals = self._loss.negative_gradient(self._targets, self._loss.fitted(scores[None, None]), self._weights)
        expected = self._weights * np.sign(self._targets[0]) - residuals[0]
        hessian = np.clip(expected, 0, OBJECTIVES[self._loss.task].curvature * self._weights)
        self.booster.boost(self.rows, number, grad=-residuals.ravel(), hess=hessian.ravel())


def _calibration_slope(
    training: TrainingSet, targets: np.ndarray, folds: list[np.ndarray], held_out: list[np.ndarray]
) -> float:
    """The coefficient of the held-out scores in a Cox model."""
    if not folds:
        return 1.0
    rows = np.concatenate([np.flatnonzero(fold) for fold in folds])
    scores = np.concatenate([own[:, 0] - own.mean() for own in held_out])[np.argsort(rows)]
    rows.sort()
    shares = training.weights[rows] / training.weights[rows].sum()
    axes = Axes.of(scores[None], np.ones(1), shares)
    coefficients, _ = solve(training.loss, axes, targets[rows].T[:, None], shares[None], np.zeros(1), *_SLOPE_PRECISION)
    return float(np.clip(axes.loadings[0] @ coefficients[0, 0, 1:], SLOPES[0], MOST_STRETCH))


def _empty_tree(n_outputs: int) -> Tree:
    """One leaf that adds nothing, where no cause has enough patients to learn from."""
    zero, leaf = np.zeros(1, int), np.full(1, -1)
    return Tree(zero, zero, leaf, leaf, zero, np.ones(1), np.zeros((1, n_outputs)))
