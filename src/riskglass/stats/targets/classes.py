"""Outcomes that are classes: an event and its absence, or several with no order."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from riskglass.stats.estimate import Estimate
from riskglass.stats.measures import calibration, discrimination, losses
from riskglass.stats.measures.classification import AT_THRESHOLD, accuracies, accuracy_measures, measures_at
from riskglass.stats.measures.decisions import net_benefit_measure
from riskglass.stats.measures.influence import Measure
from riskglass.stats.sample import Sample
from riskglass.stats.splitting import n_distinct
from riskglass.stats.targets.base import Target, check_risks, class_codes

_SCORES = {"brier": losses.BRIER, "scaled_brier": losses.EXPLAINED_SHARE, "log_loss": losses.LOG_LOSS}


class ClassTarget(Target):
    @property
    def class_sizes(self) -> np.ndarray:
        return np.bincount(self.values, minlength=self.n_classes)

    def patients_by_class(self, patients: np.ndarray) -> list[int]:
        return [n_distinct(patients[self.values == code]) for code in range(self.n_classes)]

    @classmethod
    def checked(cls, y: ArrayLike, predictions: ArrayLike, risks: bool) -> tuple[Self, np.ndarray]:
        outcome, predicted = cls._arrays(y, predictions)
        n_classes = predicted.shape[-1] if "classes" in cls.prediction_axes else 2
        codes = class_codes(outcome, n_classes)
        if risks:
            check_risks(predicted)
        return cls(codes, n_classes), predicted


class BinaryTarget(ClassTarget):
    task = "binary"

    @property
    def n_events(self) -> int:
        return int(self.class_sizes[1])

    def shortage(self, patients_by_class: list[int], fewest: int) -> str:
        without, with_event = patients_by_class
        return f"too few patients {'with' if with_event < without else 'without'} the event (fewer than {fewest})"

    def too_few(self, patients_by_class: list[int], fewest: int) -> str:
        if min(patients_by_class) >= fewest:
            return ""
        return f"fewer than {fewest} patients {'with' if patients_by_class[1] < fewest else 'without'} the event"

    @classmethod
    def measures(cls) -> dict[str, Measure]:
        return {
            "auc": discrimination.LOGIT_AUC,
            "auc_pr": discrimination.AVERAGE_PRECISION,
            **_SCORES,
            "calibration_intercept": calibration.INTERCEPT,
            "calibration_slope": calibration.SLOPE,
            "observed_expected": calibration.OBSERVED_EXPECTED,
        }

    @classmethod
    def decision_measures(cls, threshold: float | None) -> dict[str, Measure]:
        if threshold is None:
            return {}
        return accuracy_measures(lambda risk: risk >= threshold) | {"net_benefit": net_benefit_measure(threshold)}

    @classmethod
    def performance(cls, sample: Sample, threshold: float | None, level: float) -> dict[str, Estimate]:
        calibrated = calibration.calibration_of(sample, level)
        results = {name: cls.measures()[name].estimate(sample, level) for name in ("auc", "auc_pr")}
        results |= {name: getattr(calibrated, name) for name in _SCORES}
        results |= {"calibration_intercept": calibrated.intercept, "calibration_slope": calibrated.slope}
        results |= {"observed_expected": calibrated.observed_expected, "ici": calibrated.ici}
        observed = calibrated.brier.estimate is not None
        results["auc_pr_chance"] = Estimate(float(sample.weights @ sample.y)) if observed else calibrated.brier
        if threshold is not None:
            decided = measures_at(sample, threshold, level)
            results |= {name: getattr(decided, name) for name in AT_THRESHOLD}
            results["net_benefit"] = net_benefit_measure(threshold).estimate(sample, level)
        return results

    @classmethod
    def _wrong_shapes(cls, outcome: np.ndarray, predictions: np.ndarray) -> str:
        message = super()._wrong_shapes(outcome, predictions)
        if predictions.shape == (outcome.size, 2):
            message += " Of predict_proba's two columns, give the event's: [:, 1]."
        return message


class MulticlassTarget(ClassTarget):
    task = "multiclass"
    prediction_axes = ("rows", "classes")

    def shortage(self, patients_by_class: list[int], fewest: int) -> str:
        return f"too few patients in one of the classes (fewer than {fewest})"

    def too_few(self, patients_by_class: list[int], fewest: int) -> str:
        n_large = sum(size >= fewest for size in patients_by_class)
        return "" if n_large >= 2 else f"fewer than two classes with {fewest} patients"

    @classmethod
    def measures(cls) -> dict[str, Measure]:
        return {"auc": discrimination.MACRO_AUC, **_SCORES}

    @classmethod
    def decision_measures(cls, threshold: float | None) -> dict[str, Measure]:
        return accuracy_measures(lambda risks: risks.argmax(axis=1))

    @classmethod
    def performance(cls, sample: Sample, threshold: float | None, level: float) -> dict[str, Estimate]:
        results = super().performance(sample, threshold, level)
        if results["brier"].estimate is None:
            return results | dict.fromkeys(("accuracy", "balanced_accuracy"), results["brier"])
        accuracy, balanced, _ = accuracies(sample, sample.predictions.argmax(axis=2), level)
        return results | {"accuracy": accuracy, "balanced_accuracy": balanced}
