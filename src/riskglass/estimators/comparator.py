"""What the forest, XGBoost and the support vector machine share."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from riskglass.errors import PlanError
from riskglass.estimators.base import ScorerEstimator
from riskglass.estimators.calibration import generator
from riskglass.estimators.training import TrainingSet
from riskglass.model.calibrated import CalibratedScorer


class Comparator(ScorerEstimator):
    """A library's model, fitted to a standardised outcome or to one column of 0 and 1 for each output."""

    random_state: int | np.random.RandomState | None

    def fit(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None, groups: ArrayLike | None = None
    ) -> Self:
        """`groups` names each row's patient, whose rows then stay together in the inner folds."""
        self._check_settings()
        training = self._training_set(X, y, sample_weight, groups)
        values, centre, spread = training.y[:, None], 0.0, 1.0
        if training.task == "multiclass":
            values = (values == np.arange(training.n_outputs)).astype(float)
        elif training.task == "continuous":
            centre = float(np.average(training.y, weights=training.weights))
            spread = float(np.sqrt(np.average((training.y - centre) ** 2, weights=training.weights))) or 1.0
        scorer = self._learn(training, (values - centre) / spread, generator(self.random_state))
        self.scorer_ = scorer.rescaled(spread, centre)
        return self

    def _check_settings(self) -> None:
        raise NotImplementedError

    def _learn(self, training: TrainingSet, targets: np.ndarray, rng: np.random.Generator) -> CalibratedScorer:
        raise NotImplementedError


def check_number(name: str, value: Any, low: float, high: float, auto: bool = False) -> None:
    """Limits that are both whole ask for a whole number."""
    whole = isinstance(low, int) and isinstance(high, int)
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (auto and value == "auto") and not (is_number and low <= value <= high):
        wanted = f"{'a whole number' if whole else 'a number'} from {low:g} to {high:g}"
        raise PlanError(f"{name} must be {wanted}{' or ' + repr('auto') if auto else ''}, not {value!r}.")
