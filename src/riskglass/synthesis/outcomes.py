"""How each kind of outcome is simulated, and how a model that is trained on the simulated rows is judged."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np

from riskglass.data.cohort import Cohort
from riskglass.data.schema import Task
from riskglass.synthesis.margins import n_patients

MOST_BANDS, PATIENTS_IN_BAND = 5, 200


class SimulatedOutcome(ABC):
    """Rows are drawn within strata. What a stratum does not tell of the outcome is drawn with the predictors."""

    measure: ClassVar[str]  # by which a model is judged

    @abstractmethod
    def split(self, cohort: Cohort) -> tuple[np.ndarray, list[np.ndarray]]:
        """Each row's stratum, and the columns of numbers that are drawn with the predictors."""

    @abstractmethod
    def join(self, strata: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The outcome of simulated rows: the inverse of `split`, with `columns` of shape (rows, columns)."""

    @abstractmethod
    def regression(self) -> Any:
        """The estimator that is trained on simulated and on real rows. Importing it is slow, so that waits."""

    @abstractmethod
    def predictions(self, model: Any, cohort: Cohort) -> np.ndarray:
        """As the measures take them."""


class Classes(SimulatedOutcome):
    measure = "auc"

    def split(self, cohort: Cohort) -> tuple[np.ndarray, list[np.ndarray]]:
        return cohort.outcome, []

    def join(self, strata: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return strata

    def regression(self) -> Any:
        from riskglass.estimators.linear.regression import PenalisedClassifier

        return PenalisedClassifier()

    def predictions(self, model: Any, cohort: Cohort) -> np.ndarray:
        risks = np.zeros((len(cohort), len(cohort.schema.outcome.levels)))  # the model may not have met every class
        risks[:, model.classes_] = model.predict_proba(cohort.predictors)
        return risks


class TwoClasses(Classes):
    def predictions(self, model: Any, cohort: Cohort) -> np.ndarray:
        return super().predictions(model, cohort)[:, 1]


class Measurement(SimulatedOutcome):
    measure = "r2"

    def split(self, cohort: Cohort) -> tuple[np.ndarray, list[np.ndarray]]:
        return _bands(cohort.outcome, cohort.patients), [cohort.outcome]

    def join(self, strata: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return columns[:, 0]

    def regression(self) -> Any:
        from riskglass.estimators.linear.regression import PenalisedRegressor

        return PenalisedRegressor()

    def predictions(self, model: Any, cohort: Cohort) -> np.ndarray:
        return model.predict(cohort.predictors)


SIMULATED_OUTCOMES: dict[Task, SimulatedOutcome] = {
    "binary": TwoClasses(),
    "multiclass": Classes(),
    "continuous": Measurement(),
}


def _bands(outcome: np.ndarray, patients: np.ndarray) -> np.ndarray:
    """Bands stand in for classes, and let the variables bear on a continuous outcome in more than a straight line."""
    for n_bands in range(min(n_patients(patients) // PATIENTS_IN_BAND, MOST_BANDS), 1, -1):
        bands = np.searchsorted(np.quantile(outcome, np.arange(1, n_bands) / n_bands), outcome)
        if min(n_patients(patients[bands == band]) for band in np.unique(bands)) >= PATIENTS_IN_BAND / 4:
            return bands
    return np.zeros(len(outcome), np.intp)
