"""A support vector machine with a radial kernel, from scikit-learn's libsvm."""

from typing import Literal

import numpy as np
from sklearn.svm import SVC, SVR

from riskglass.estimators.base import ScorerClassifier, ScorerRegressor
from riskglass.estimators.comparators.base import Comparator
from riskglass.estimators.comparators.calibration import calibrate, needed_folds
from riskglass.estimators.settings import check_number
from riskglass.estimators.standardising import learn_columns
from riskglass.estimators.threads import threaded_map
from riskglass.estimators.training import TrainingSet
from riskglass.model.scorers.calibrated import CalibratedScorer
from riskglass.model.scorers.support_vectors import SupportVectorScorer


class _SupportVectors(Comparator):
    _machine: type[SVC | SVR]

    def __init__(
        self,
        cost: float = 1.0,
        gamma: float | Literal["auto"] = "auto",
        max_rows: int = 5_000,
        random_state: int | np.random.RandomState | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.cost = cost
        self.gamma = gamma
        self.max_rows = max_rows
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _check_settings(self) -> None:
        check_number("cost", self.cost, 1e-6, 1e6)
        check_number("gamma", self.gamma, 1e-9, 1e6, auto=True)
        check_number("max_rows", self.max_rows, 100, 10**7)

    def _learn(self, training: TrainingSet, targets: np.ndarray, rng: np.random.Generator) -> CalibratedScorer:
        design = learn_columns(training, self.layout_, indicator_scale=1.0)
        columns = design.of(training.matrix)
        gamma = 1 / training.matrix.shape[1] if self.gamma == "auto" else float(self.gamma)
        folds = needed_folds(training, rng) if training.loss.link.gives_risks else []
        masks = [*(~fold for fold in folds), np.ones(len(columns), bool)]
        samples = [_at_most(self.max_rows, np.flatnonzero(kept), training, rng) for kept in masks]

        def fit_machines(rows: np.ndarray) -> list[SVC | SVR]:
            return [
                self._machine(C=self.cost, gamma=gamma).fit(columns[rows], target[rows], training.weights[rows])
                for target in targets.T
            ]

        def as_scorer(rows: np.ndarray, machines: list[SVC | SVR]) -> SupportVectorScorer:
            coefficients = np.zeros((len(rows), targets.shape[1]))
            for output, fitted in enumerate(machines):
                coefficients[fitted.support_, output] = fitted.dual_coef_[0]
            used = coefficients.any(axis=1)
            return SupportVectorScorer(
                slope=np.ones(1),
                shift=np.zeros(targets.shape[1]),
                width=np.array([training.matrix.shape[1]]),
                gamma=np.array([gamma]),
                vectors=columns[rows[used]],
                coefficients=coefficients[used],
                base=np.array([fitted.intercept_[0] for fitted in machines]),
                **design._asdict(),
            )

        with threaded_map(self.n_jobs, len(columns)) as each:
            fitted = list(each(fit_machines, samples))
        self.machines_ = fitted[-1]
        *inner, final = map(as_scorer, samples, fitted)
        held_out = [scorer.uncalibrated(training.matrix[fold]) for scorer, fold in zip(inner, folds, strict=True)]
        return calibrate(final, training, folds, held_out)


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
    n_jobs : int or None
        Threads, as in joblib. The result does not depend on it.

    Attributes
    ----------
    scorer_ : SupportVectorScorer
    machines_ : list
        scikit-learn's model for each output.
    """

    _machine = SVC


class SVMRegressor(ScorerRegressor, _SupportVectors):
    """As `SVMClassifier`, for a continuous outcome. Errors under a tenth of its standard deviation cost nothing."""

    _machine = SVR


def _at_most(n_rows: int, rows: np.ndarray, training: TrainingSet, rng: np.random.Generator) -> np.ndarray:
    """The same share of each class, so that none is lost."""
    if len(rows) <= n_rows:
        return rows
    classes = training.classes[rows]
    parts = [rng.permutation(rows[classes == code]) for code in np.unique(classes)]
    return np.concatenate([part[: -(-len(part) * n_rows // len(rows))] for part in parts])
