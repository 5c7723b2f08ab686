"""A support vector machine with a radial kernel, from scikit-learn's libsvm."""

from typing import Literal

import numpy as np
from sklearn.svm import SVC, SVR

from riskglass.estimators.base import ScorerClassifier, ScorerRegressor
from riskglass.estimators.calibration import fit_calibrated
from riskglass.estimators.comparator import Comparator, check_number
from riskglass.estimators.frames import Layout
from riskglass.estimators.training import TrainingSet
from riskglass.model.calibrated import CalibratedScorer
from riskglass.model.support_vectors import IS_MISSING, NUMBER, SupportVectorScorer, spread_out


class _SupportVectors(Comparator):
    def __init__(
        self,
        cost: float = 1.0,
        gamma: float | Literal["auto"] = "auto",
        max_rows: int = 5_000,
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.cost = cost
        self.gamma = gamma
        self.max_rows = max_rows
        self.random_state = random_state

    def _check_settings(self) -> None:
        check_number("cost", self.cost, 1e-6, 1e6)
        check_number("gamma", self.gamma, 1e-9, 1e6, auto=True)
        check_number("max_rows", self.max_rows, 100, 10**7)

    def _learn(self, training: TrainingSet, targets: np.ndarray, rng: np.random.Generator) -> CalibratedScorer:
        design = _design(training, self.layout_)
        columns = spread_out(training.matrix, **design)
        gamma = 1 / training.matrix.shape[1] if self.gamma == "auto" else float(self.gamma)
        machine = SVR if training.task == "continuous" else SVC

        def grow(kept: np.ndarray) -> SupportVectorScorer:
            rows = _at_most(self.max_rows, np.flatnonzero(kept), training, rng)
            self.machines_ = [
                machine(C=self.cost, gamma=gamma).fit(columns[rows], target[rows], training.weights[rows])
                for target in targets.T
            ]
            coefficients = np.zeros((len(rows), targets.shape[1]))
            for output, fitted in enumerate(self.machines_):
                coefficients[fitted.support_, output] = fitted.dual_coef_[0]
            used = coefficients.any(axis=1)
            return SupportVectorScorer(
                slope=np.ones(1),
                shift=np.zeros(targets.shape[1]),
                width=np.array([training.matrix.shape[1]]),
                gamma=np.array([gamma]),
                vectors=columns[rows[used]],
                coefficients=coefficients[used],
                base=np.array([fitted.intercept_[0] for fitted in self.machines_]),
                **design,
            )

        return fit_calibrated(grow, training, rng)


class SVMClassifier(ScorerClassifier, _SupportVectors):
    """A support vector machine, calibrated in inner folds. Of several classes, each is set against the rest.

    Numbers are standardised and categories one-hot coded. A missing value takes the mean, and has an indicator.
    The fitted model holds patients' rows.

    Parameters
    ----------
    cost : float
        libsvm's C.
    gamma : "auto" or float
        The kernel is exp(-gamma * squared distance). "auto" is 1 over the number of variables.
    max_rows : int
        A larger table is sampled down to about this many rows, as the time grows with their square or more.
    random_state : int, RandomState or None

    Attributes
    ----------
    scorer_ : SupportVectorScorer
    machines_ : list
        scikit-learn's model for each output.
    """


class SVMRegressor(ScorerRegressor, _SupportVectors):
    """As `SVMClassifier`, for a continuous outcome. Errors under a tenth of its standard deviation cost nothing."""


def _design(training: TrainingSet, layout: Layout) -> dict[str, np.ndarray]:
    """The arguments of `spread_out`. Columns of 0 and 1 are not scaled, or a rare level would be far from all."""
    pairs = []
    for variable, (kind, names) in enumerate(zip(layout.kinds, layout.levels, strict=True)):
        pairs += [(variable, level) for level in (range(len(names)) if kind == "nominal" and names else [NUMBER])]
        pairs += [(variable, IS_MISSING)] if np.isnan(training.matrix[:, variable]).any() else []
    variables, levels = np.array(pairs).T
    values = training.matrix[:, variables]
    weights = training.weights[:, None] * (~np.isnan(values) | (levels == IS_MISSING))
    values = np.where(levels == NUMBER, values, np.where(levels == IS_MISSING, np.isnan(values), values == levels))
    values, totals = np.nan_to_num(values), np.maximum(weights.sum(axis=0), 1e-300)
    centres = (weights * values).sum(axis=0) / totals
    spreads = np.sqrt((weights * (values - centres) ** 2).sum(axis=0) / totals)
    varies = (levels == NUMBER) & (spreads > np.maximum(1e-12 * np.abs(centres), 1e-100))
    return {"variables": variables, "levels": levels, "centres": centres, "spreads": np.where(varies, spreads, 1.0)}


def _at_most(n_rows: int, rows: np.ndarray, training: TrainingSet, rng: np.random.Generator) -> np.ndarray:
    """The same share of each class, so that none is lost."""
    if len(rows) <= n_rows:
        return rows
    classes = np.zeros(len(rows)) if training.task == "continuous" else training.y[rows]
    parts = [rng.permutation(rows[classes == code]) for code in np.unique(classes)]
    return np.concatenate([part[: -(-len(part) * n_rows // len(rows))] for part in parts])
