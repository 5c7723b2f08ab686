"""What the forest, XGBoost and the support vector machine share."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from riskglass.estimators.base import ScorerEstimator
from riskglass.estimators.comparators.calibration import generator
from riskglass.estimators.training import TrainingSet
from riskglass.model.scorers.calibrated import CalibratedScorer


class Comparator(ScorerEstimator):
    """A library's model, fitted to a standardised outcome or to one column of 0 and 1 for each output."""

    random_state: int | np.random.RandomState | None

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """`groups` names each row's patient, whose rows then stay together in the inner folds."""
        self._check_settings()
        training = self._training_set(X, y, sample_weight, groups)
        targets, centre, spread = training.loss.encode(training.y, training.weights)
        scorer = self._learn(training, targets, generator(self.random_state))
        self.scorer_ = scorer.rescaled(spread, centre)
        return self

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _learn(self, training: TrainingSet, targets: np.ndarray, rng: np.random.Generator) -> CalibratedScorer:
        raise NotImplementedError
